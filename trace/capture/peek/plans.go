package peek

import (
	"go/token"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// pointee returns the plan that decodes the size bytes behind a pointer. It
// leaves the destination alone if the pointer is nil.
func (d *Decoder) pointee(size int64, decode plan) plan {
	return func(raw []byte, into reflect.Value) {
		if address := word(raw, 0); address != 0 {
			decode(d.memory.read(address, 1, size), into)
		}
	}
}

func (d *Decoder) once(decode plan) plan {
	return func(raw []byte, into reflect.Value) {
		key := object{word(raw, 0), into.Type()}
		if known, ok := d.shared[key]; ok {
			into.Set(known)
			return
		}
		decode(raw, into)
		d.shared[key] = reflect.ValueOf(into.Interface())
	}
}

func (d *Decoder) allocating(from godwarf.Type, into reflect.Type) plan {
	decode := d.plan(from, into.Elem())
	return func(raw []byte, into reflect.Value) {
		into.Set(reflect.New(into.Type().Elem()))
		decode(raw, into.Elem())
	}
}

func (d *Decoder) text(from *godwarf.StringType, into reflect.Type) plan {
	expect(into.Kind() == reflect.String, from, into)
	return func(raw []byte, into reflect.Value) {
		into.SetString(string(d.memory.read(word(raw, 0), word(raw, wordSize), 1)))
	}
}

func (d *Decoder) slice(from *godwarf.SliceType, into reflect.Type) plan {
	expect(into.Kind() == reflect.Slice, from, into)
	decode, size := d.plan(from.ElemType, into.Elem()), from.ElemType.Size()
	return func(raw []byte, into reflect.Value) {
		address, length := word(raw, 0), word(raw, wordSize)
		if address == 0 {
			return
		}
		elements := d.memory.read(address, length, size)
		into.Set(reflect.MakeSlice(into.Type(), int(length), int(length)))
		for i := range int(length) {
			decode(elements[int64(i)*size:], into.Index(i))
		}
	}
}

func (d *Decoder) structure(from *godwarf.StructType, into reflect.Type) plan {
	expect(into.Kind() == reflect.Struct, from, into)
	type fieldPlan struct {
		index  int
		offset int64
		decode plan
	}
	var fields []fieldPlan
	for wanted := range into.Fields() {
		if !wanted.IsExported() || slices.Contains(neverRead[into], wanted.Name) {
			continue
		}
		switch at := slices.IndexFunc(from.Field, func(f *godwarf.StructField) bool { return Matches(wanted, f.Name) }); {
		case at >= 0:
			held := from.Field[at]
			Within(held.Name, func() {
				fields = append(fields, fieldPlan{wanted.Index[0], held.ByteOffset, d.plan(held.Type, wanted.Type)})
			})
		case !isLenient(into):
			Fail("%s has no field %s", from.StructName, wanted.Name)
		}
	}
	for _, held := range from.Field {
		if _, known := into.FieldByName(held.Name); !known && token.IsExported(held.Name) && d.rules.Whole != nil && d.rules.Whole(into) {
			Fail("%s has the unknown field %s", from.StructName, held.Name)
		}
	}
	return func(raw []byte, into reflect.Value) {
		for _, field := range fields {
			field.decode(raw[field.offset:], into.Field(field.index))
		}
	}
}

// Matches reports whether a field stands for the process's field or
// parameter of the given name.
func Matches(field reflect.StructField, name string) bool {
	if tag, tagged := field.Tag.Lookup("peek"); tagged {
		return name == tag
	}
	return name == field.Name || name == strings.ToLower(field.Name[:1])+field.Name[1:]
}

// number decodes booleans and numbers into a type of their class that is at
// least as wide.
func number(from godwarf.Type, into reflect.Type) plan {
	size, zero := from.Size(), reflect.Zero(into)
	var suits bool
	var set func(bits uint64, into reflect.Value)
	switch from.(type) {
	case *godwarf.BoolType:
		suits, set = into.Kind() == reflect.Bool, func(bits uint64, into reflect.Value) { into.SetBool(bits != 0) }
	case *godwarf.IntType:
		unused := 64 - 8*size
		suits, set = zero.CanInt(), func(bits uint64, into reflect.Value) { into.SetInt(int64(bits) << unused >> unused) }
	case *godwarf.UintType:
		suits, set = zero.CanUint(), func(bits uint64, into reflect.Value) { into.SetUint(bits) }
	case *godwarf.FloatType:
		suits, set = zero.CanFloat(), func(bits uint64, into reflect.Value) { into.SetFloat(math.Float64frombits(bits)) }
		if size < wordSize {
			set = func(bits uint64, into reflect.Value) { into.SetFloat(float64(math.Float32frombits(uint32(bits)))) }
		}
	}
	expect(suits && int64(into.Size()) >= size, from, into)
	return func(raw []byte, into reflect.Value) {
		var bits [wordSize]byte
		copy(bits[:size], raw)
		set(word(bits[:], 0), into)
	}
}
