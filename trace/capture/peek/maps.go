package peek

import (
	"reflect"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// A Go map is a directory of tables, a table is an array of groups, and a group
// is a control byte for each of its slots, then the slots. A small map is a
// lone group. The debug information describes all three for each map type.
const (
	groupSlots = 8
	slotUnused = 0x80
)

type mapLayout struct {
	header, table, group                    *godwarf.StructType
	used, writing, directory, directorySize int64
	groups, groupMask                       int64
	keys, values                            column
}

// column places the keys, or the values, within a group.
type column struct {
	typ            godwarf.Type
	offset, stride int64
}

func (c column) at(group []byte, slot int) []byte { return group[c.offset+int64(slot)*c.stride:] }

const unknownLayout = "maps have an unknown layout, without the expected %s"

func fieldOf(of *godwarf.StructType, name string) *godwarf.StructField {
	at := slices.IndexFunc(of.Field, func(field *godwarf.StructField) bool { return field.Name == name })
	if at < 0 {
		Fail(unknownLayout, "field "+name)
	}
	return of.Field[at]
}

// structIn returns the struct behind t's pointers or in its array.
func structIn(t godwarf.Type) *godwarf.StructType {
	switch t := Underlying(t).(type) {
	case *godwarf.StructType:
		return t
	case *godwarf.PtrType:
		return structIn(t.Type)
	case *godwarf.ArrayType:
		return structIn(t.Type)
	}
	Fail(unknownLayout, "struct")
	return nil
}

func columnIn(field *godwarf.StructField) column {
	array, ok := Underlying(field.Type).(*godwarf.ArrayType)
	if !ok {
		Fail(unknownLayout, "array")
	}
	return column{array.Type, field.ByteOffset, array.Type.Size()}
}

func layoutOf(m *godwarf.MapType) *mapLayout {
	l := &mapLayout{header: structIn(m.Type)}
	directory := fieldOf(l.header, "dirPtr")
	l.directory, l.directorySize = directory.ByteOffset, fieldOf(l.header, "dirLen").ByteOffset
	l.used, l.writing = fieldOf(l.header, "used").ByteOffset, fieldOf(l.header, "writing").ByteOffset
	l.table = structIn(directory.Type)
	groups := fieldOf(l.table, "groups")
	data := fieldOf(structIn(groups.Type), "data")
	l.groups = groups.ByteOffset + data.ByteOffset
	l.groupMask = groups.ByteOffset + fieldOf(structIn(groups.Type), "lengthMask").ByteOffset
	l.group = structIn(data.Type)
	if len(l.group.Field) == 3 { // Keys and values lie in separate arrays.
		l.keys, l.values = columnIn(fieldOf(l.group, "keys")), columnIn(fieldOf(l.group, "elems"))
		return l
	}
	slots := fieldOf(l.group, "slots")
	slot := structIn(slots.Type)
	key, value := fieldOf(slot, "key"), fieldOf(slot, "elem")
	l.keys = column{key.Type, slots.ByteOffset + key.ByteOffset, slot.ByteSize}
	l.values = column{value.Type, slots.ByteOffset + value.ByteOffset, slot.ByteSize}
	return l
}

// mapping decodes a map into a map.
func (d *Decoder) mapping(from *godwarf.MapType, into reflect.Type) plan {
	expect(into.Kind() == reflect.Map, from, into)
	layout := layoutOf(from)
	decodeKey, decodeValue := d.plan(layout.keys.typ, into.Key()), d.plan(layout.values.typ, into.Elem())
	return d.pointee(layout.header.ByteSize, func(header []byte, into reflect.Value) {
		into.Set(reflect.MakeMap(into.Type()))
		key, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
		d.entries(layout, header, func(rawKey, rawValue []byte) {
			key.SetZero()
			value.SetZero()
			decodeKey(rawKey, key)
			decodeValue(rawValue, value)
			into.SetMapIndex(key, value)
		})
	})
}

func (d *Decoder) entries(l *mapLayout, header []byte, visit func(key, value []byte)) {
	switch {
	case header[l.writing] != 0:
		Fail("the map was being changed")
	case word(header, l.used) == 0:
	case word(header, l.directorySize) == 0:
		d.groups(l, word(header, l.directory), 1, visit)
	default:
		directory := d.memory.read(word(header, l.directory), word(header, l.directorySize), wordSize)
		for at := int64(0); at < int64(len(directory)); at += wordSize {
			// A table that has not split fills several places.
			if at == 0 || word(directory, at) != word(directory, at-wordSize) {
				table := d.memory.read(word(directory, at), 1, l.table.ByteSize)
				d.groups(l, word(table, l.groups), word(table, l.groupMask)+1, visit)
			}
		}
	}
}

func (d *Decoder) groups(l *mapLayout, address, count uint64, visit func(key, value []byte)) {
	for group := range slices.Chunk(d.memory.read(address, count, l.group.ByteSize), int(l.group.ByteSize)) {
		for slot, control := range group[:groupSlots] {
			if control&slotUnused == 0 {
				visit(l.keys.at(group, slot), l.values.at(group, slot))
			}
		}
	}
}

func (d *Decoder) length(from godwarf.Type) plan {
	m, ok := from.(*godwarf.MapType)
	expect(ok, from, "map")
	layout := layoutOf(m)
	return d.pointee(layout.header.ByteSize, func(header []byte, into reflect.Value) { into.SetInt(int64(word(header, layout.used))) })
}
