package peek

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// A Go map is a directory of tables, a table is an array of groups, and a group
// is a control byte for each of its slots, then the slots. A small map is a
// lone group. The debug information describes all three for each map type.
const (
	groupSlots = 8
	slotUnused = 0x80
)

var errMapBusy = errors.New("the map was being changed")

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

// walker descends through type descriptions, and keeps the first failure.
type walker struct{ err error }

func (w *walker) field(of *godwarf.StructType, name string) *godwarf.StructField {
	for _, field := range of.Field {
		if field.Name == name {
			return field
		}
	}
	w.fail("field " + name)
	return &godwarf.StructField{}
}

// structure returns the struct behind t's pointers or in its array.
func (w *walker) structure(t godwarf.Type) *godwarf.StructType {
	switch t := Underlying(t).(type) {
	case *godwarf.StructType:
		return t
	case *godwarf.PtrType:
		return w.structure(t.Type)
	case *godwarf.ArrayType:
		return w.structure(t.Type)
	}
	w.fail("struct")
	return &godwarf.StructType{}
}

func (w *walker) array(field *godwarf.StructField) column {
	array, ok := Underlying(field.Type).(*godwarf.ArrayType)
	if !ok {
		w.fail("array")
		return column{}
	}
	return column{array.Type, field.ByteOffset, array.Type.Size()}
}

func (w *walker) fail(missing string) {
	if w.err == nil {
		w.err = fmt.Errorf("maps have an unknown layout, without the expected %s", missing)
	}
}

func layoutOf(m *godwarf.MapType) (*mapLayout, error) {
	var w walker
	l := &mapLayout{header: w.structure(m.Type)}
	directory := w.field(l.header, "dirPtr")
	l.directory, l.directorySize = directory.ByteOffset, w.field(l.header, "dirLen").ByteOffset
	l.used, l.writing = w.field(l.header, "used").ByteOffset, w.field(l.header, "writing").ByteOffset
	l.table = w.structure(directory.Type)
	groups := w.field(l.table, "groups")
	data := w.field(w.structure(groups.Type), "data")
	l.groups = groups.ByteOffset + data.ByteOffset
	l.groupMask = groups.ByteOffset + w.field(w.structure(groups.Type), "lengthMask").ByteOffset
	l.group = w.structure(data.Type)
	if len(l.group.Field) == 3 { // Keys and values lie in separate arrays.
		l.keys, l.values = w.array(w.field(l.group, "keys")), w.array(w.field(l.group, "elems"))
		return l, w.err
	}
	slots := w.field(l.group, "slots")
	slot := w.structure(slots.Type)
	key, value := w.field(slot, "key"), w.field(slot, "elem")
	l.keys = column{key.Type, slots.ByteOffset + key.ByteOffset, slot.ByteSize}
	l.values = column{value.Type, slots.ByteOffset + value.ByteOffset, slot.ByteSize}
	return l, w.err
}

// mapping decodes a map into a map, or into a slice of struct{Key; Value}.
func (d *Decoder) mapping(from *godwarf.MapType, into reflect.Type) (plan, error) {
	layout, err := layoutOf(from)
	if err != nil {
		return nil, err
	}
	var keyType, valueType reflect.Type
	switch {
	case into.Kind() == reflect.Map:
		keyType, valueType = into.Key(), into.Elem()
	case into.Kind() == reflect.Slice && into.Elem().Kind() == reflect.Struct && into.Elem().NumField() == 2:
		keyType, valueType = into.Elem().Field(0).Type, into.Elem().Field(1).Type
	default:
		return nil, mismatch(from, into)
	}
	decodeKey, keyErr := d.plan(layout.keys.typ, keyType)
	decodeValue, valueErr := d.plan(layout.values.typ, valueType)
	return func(raw []byte, into reflect.Value) error {
		if word(raw, 0) == 0 {
			return nil
		}
		if into.Kind() == reflect.Map {
			into.Set(reflect.MakeMap(into.Type()))
		}
		key, value := reflect.New(keyType).Elem(), reflect.New(valueType).Elem()
		return d.entries(layout, word(raw, 0), func(rawKey, rawValue []byte) error {
			key.SetZero()
			value.SetZero()
			if err := errors.Join(decodeKey(rawKey, key), decodeValue(rawValue, value)); err != nil {
				return err
			}
			addEntry(into, key, value)
			return nil
		})
	}, errors.Join(keyErr, valueErr)
}

func addEntry(to, key, value reflect.Value) {
	if to.Kind() == reflect.Map {
		to.SetMapIndex(key, value)
		return
	}
	entry := reflect.New(to.Type().Elem()).Elem()
	entry.Field(0).Set(key)
	entry.Field(1).Set(value)
	to.Set(reflect.Append(to, entry))
}

func (d *Decoder) entries(l *mapLayout, address uint64, visit func(key, value []byte) error) error {
	header, err := d.memory.read(address, 1, l.header.ByteSize)
	switch {
	case err != nil:
		return err
	case header[l.writing] != 0:
		return errMapBusy
	case word(header, l.used) == 0:
		return nil
	case word(header, l.directorySize) == 0:
		return d.groups(l, word(header, l.directory), 1, visit)
	}
	directory, err := d.memory.read(word(header, l.directory), word(header, l.directorySize), wordSize)
	if err != nil {
		return err
	}
	for at := int64(0); at < int64(len(directory)); at += wordSize {
		if at > 0 && word(directory, at) == word(directory, at-wordSize) {
			continue // A table that has not split fills several places.
		}
		table, err := d.memory.read(word(directory, at), 1, l.table.ByteSize)
		if err != nil {
			return err
		}
		if err := d.groups(l, word(table, l.groups), word(table, l.groupMask)+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) groups(l *mapLayout, address, count uint64, visit func(key, value []byte) error) error {
	groups, err := d.memory.read(address, count, l.group.ByteSize)
	if err != nil {
		return err
	}
	for ; len(groups) > 0; groups = groups[l.group.ByteSize:] {
		for slot, control := range groups[:groupSlots] {
			if control&slotUnused != 0 {
				continue
			}
			if err := visit(l.keys.at(groups, slot), l.values.at(groups, slot)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Decoder) length(from godwarf.Type) (plan, error) {
	m, ok := from.(*godwarf.MapType)
	if !ok {
		return nil, fmt.Errorf("is a %s, not a map", from)
	}
	layout, err := layoutOf(m)
	return func(raw []byte, into reflect.Value) error {
		if word(raw, 0) == 0 {
			return nil
		}
		header, err := d.memory.read(word(raw, 0), 1, layout.header.ByteSize)
		if err == nil {
			into.SetInt(int64(word(header, layout.used)))
		}
		return err
	}, err
}
