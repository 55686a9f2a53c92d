package peek

import (
	"fmt"
	"reflect"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// Value is a value of any type that is decoded only when [As] asks. In place
// of an interface it stands for what the interface holds. It may be kept while
// the process runs if it is a pointer to something that the process keeps on
// its heap, where nothing moves.
type Value struct {
	decoder *Decoder
	typ     godwarf.Type
	// raw is a string so that a Value can be the key of a map.
	raw string
}

// Undescribed stands for a type that the debug information omits, as Go 1.25's
// does if no variable has it. Such a value is an error only once it is decoded.
var Undescribed godwarf.Type = &godwarf.UnspecifiedType{
	BasicType: godwarf.BasicType{CommonType: godwarf.CommonType{Name: "undescribed type"}},
}

// Code is the address at which a function value's code begins, or 0.
type Code uint64

// Len is the number of a map's entries.
type Len int

// As decodes v. A nil v gives the zero T.
func As[T any](v Value) (decoded T) {
	v.Into(&decoded)
	return decoded
}

// Into decodes v into what pointer points to.
func (v Value) Into(pointer any) {
	if v.typ != nil {
		v.decoder.Decode(v.typ, []byte(v.raw), reflect.ValueOf(pointer).Elem())
	}
}

// Type returns the name of v's type with its package's path, or "" if v is a
// nil interface.
func (v Value) Type() string {
	if v.typ == nil {
		return ""
	}
	return v.typ.Common().Name
}

// PointerName returns what [Value.Type] is for a pointer of this type.
func PointerName(pointer any) string {
	pointee := reflect.TypeOf(pointer).Elem()
	return "*" + pointee.PkgPath() + "." + pointee.Name()
}

// Address returns the pointer that v is, or 0.
func (v Value) Address() uint64 {
	if v.typ == nil || !pointerShaped(v.typ) {
		return 0
	}
	return word([]byte(v.raw), 0)
}

// maxNesting is deeper than any configuration, and ends a cycle.
const maxNesting = 16

// Plain decodes what a YAML or JSON parser leaves in an empty interface.
func (v Value) Plain() any { return v.plain(maxNesting) }

func (v Value) plain(depth int) any {
	if depth == 0 {
		Fail("nested more than %d deep", maxNesting)
	}
	switch Underlying(v.typ).(type) {
	case nil:
	case *godwarf.StringType:
		return As[string](v)
	case *godwarf.BoolType:
		return As[bool](v)
	case *godwarf.IntType:
		return As[int64](v)
	case *godwarf.UintType:
		return As[uint64](v)
	case *godwarf.FloatType:
		return As[float64](v)
	case *godwarf.SliceType:
		list := []any{}
		for _, element := range As[[]Value](v) {
			list = append(list, element.plain(depth-1))
		}
		return list
	case *godwarf.MapType:
		entries := map[string]any{}
		for key, value := range As[map[Value]Value](v) {
			entries[fmt.Sprint(key.plain(depth-1))] = value.plain(depth - 1)
		}
		return entries
	default:
		Fail("a %s is not plain data", v.Type())
	}
	return nil
}

func (d *Decoder) lazy(from godwarf.Type) plan {
	return func(raw []byte, into reflect.Value) {
		value := Value{d, from, string(raw[:from.Size()])}
		if boxed, ok := from.(*godwarf.InterfaceType); ok {
			value = d.unbox(boxed, raw)
		}
		into.Set(reflect.ValueOf(value))
	}
}

// unbox returns what an interface holds. Its first word leads to the type:
// at once if it has no methods, else through the second word of a table.
func (d *Decoder) unbox(from *godwarf.InterfaceType, raw []byte) Value {
	descriptor := word(raw, 0)
	if descriptor == 0 {
		return Value{}
	}
	if layout, ok := Underlying(from.Type).(*godwarf.StructType); ok && layout.Field[0].Name == "tab" {
		descriptor = word(d.memory.read(descriptor, 2, wordSize), wordSize)
	}
	held := d.typeAt(descriptor)
	if pointerShaped(held) {
		return Value{d, held, string(raw[wordSize : 2*wordSize])}
	}
	return Value{d, held, string(d.memory.read(word(raw, wordSize), 1, held.Size()))}
}

// pointerShaped reports whether an interface holds t itself, not its address.
func pointerShaped(t godwarf.Type) bool {
	switch t := Underlying(t).(type) {
	case *godwarf.PtrType, *godwarf.MapType, *godwarf.ChanType, *godwarf.FuncType:
		return true
	case *godwarf.StructType:
		return len(t.Field) == 1 && pointerShaped(t.Field[0].Type)
	case *godwarf.ArrayType:
		return t.Count == 1 && pointerShaped(t.Type)
	}
	return false
}

// code reads a function value, which points to a closure that begins with the address.
func (d *Decoder) code(from godwarf.Type) plan {
	_, ok := from.(*godwarf.FuncType)
	expect(ok, from, "function")
	return d.pointee(wordSize, func(closure []byte, into reflect.Value) { into.SetUint(word(closure, 0)) })
}
