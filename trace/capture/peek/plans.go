package peek

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// following leaves the destination alone if the pointer is nil.
func (d *Decoder) following(from *godwarf.PtrType, into reflect.Type) (plan, error) {
	decode, err := d.plan(from.Type, into)
	size := from.Type.Size()
	return func(raw []byte, into reflect.Value) error {
		address := word(raw, 0)
		if address == 0 {
			return nil
		}
		pointee, err := d.memory.read(address, 1, size)
		if err != nil {
			return err
		}
		return decode(pointee, into)
	}, err
}

func (d *Decoder) allocating(from godwarf.Type, into reflect.Type) (plan, error) {
	decode, err := d.plan(from, into.Elem())
	return func(raw []byte, into reflect.Value) error {
		into.Set(reflect.New(into.Type().Elem()))
		return decode(raw, into.Elem())
	}, err
}

func (d *Decoder) text(from *godwarf.StringType, into reflect.Type) (plan, error) {
	if into.Kind() != reflect.String {
		return nil, mismatch(from, into)
	}
	return func(raw []byte, into reflect.Value) error {
		content, err := d.memory.read(word(raw, 0), word(raw, wordSize), 1)
		into.SetString(string(content))
		return err
	}, nil
}

func (d *Decoder) slice(from *godwarf.SliceType, into reflect.Type) (plan, error) {
	if into.Kind() != reflect.Slice {
		return nil, mismatch(from, into)
	}
	decode, err := d.plan(from.ElemType, into.Elem())
	size := from.ElemType.Size()
	return func(raw []byte, into reflect.Value) error {
		address, length := word(raw, 0), word(raw, wordSize)
		if address == 0 {
			return nil
		}
		elements, err := d.memory.read(address, length, size)
		if err != nil {
			return err
		}
		into.Set(reflect.MakeSlice(into.Type(), int(length), int(length)))
		for i := range int(length) {
			if err := decode(elements[int64(i)*size:], into.Index(i)); err != nil {
				return err
			}
		}
		return nil
	}, err
}

type fieldPlan struct {
	index  int
	offset int64
	decode plan
}

func (d *Decoder) structure(from *godwarf.StructType, into reflect.Type) (plan, error) {
	if into.Kind() != reflect.Struct {
		return nil, mismatch(from, into)
	}
	var fields []fieldPlan
	for i := range into.NumField() {
		wanted := into.Field(i)
		if !wanted.IsExported() || slices.Contains(d.rules.Omit[into], wanted.Name) {
			continue
		}
		at := slices.IndexFunc(from.Field, func(f *godwarf.StructField) bool { return Matches(wanted, f.Name) })
		if at < 0 {
			if d.rules.Lenient != nil && d.rules.Lenient(into) {
				continue
			}
			return nil, fmt.Errorf("%s has no field %s", from.StructName, wanted.Name)
		}
		decode, err := d.plan(from.Field[at].Type, wanted.Type)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", from.Field[at].Name, err)
		}
		fields = append(fields, fieldPlan{i, from.Field[at].ByteOffset, decode})
	}
	return func(raw []byte, into reflect.Value) error {
		for _, field := range fields {
			if err := field.decode(raw[field.offset:], into.Field(field.index)); err != nil {
				return err
			}
		}
		return nil
	}, nil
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
func number(from godwarf.Type, into reflect.Type) (plan, error) {
	size, zero := from.Size(), reflect.Zero(into)
	var set func(bits uint64, into reflect.Value)
	switch from.(type) {
	case *godwarf.BoolType:
		if into.Kind() == reflect.Bool {
			set = func(bits uint64, into reflect.Value) { into.SetBool(bits != 0) }
		}
	case *godwarf.IntType:
		if unused := 64 - 8*size; zero.CanInt() {
			set = func(bits uint64, into reflect.Value) { into.SetInt(int64(bits) << unused >> unused) }
		}
	case *godwarf.UintType:
		if zero.CanUint() {
			set = func(bits uint64, into reflect.Value) { into.SetUint(bits) }
		}
	case *godwarf.FloatType:
		if zero.CanFloat() && size == 8 {
			set = func(bits uint64, into reflect.Value) { into.SetFloat(math.Float64frombits(bits)) }
		} else if zero.CanFloat() {
			set = func(bits uint64, into reflect.Value) { into.SetFloat(float64(math.Float32frombits(uint32(bits)))) }
		}
	}
	if set == nil || int64(into.Size()) < size {
		return nil, mismatch(from, into)
	}
	return func(raw []byte, into reflect.Value) error {
		var bits [wordSize]byte
		copy(bits[:size], raw)
		set(word(bits[:], 0), into)
		return nil
	}, nil
}
