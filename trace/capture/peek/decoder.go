// Package peek copies values out of another Go process.
//
// The caller declares a Go type with the fields it wants, and the process's
// debug information says where they lie. Only those fields are read, by a plan
// made once for each pair of types. Delve's own evaluator builds a description
// of every field it passes, which is too slow for a stopped scheduler's pods.
//
// A field matches by name, or by name with a lower-case first letter, or by
// its `peek` tag. Either side may have a pointer where the other has none.
//
// Any read can fail, and nothing that follows one that failed can be trusted.
// So all reading is done under [Try], which the first failure ends.
package peek

import (
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// failure is the panic with which [Fail] unwinds to [Try].
type failure struct{ err error }

// Try runs read, and returns the failure that ended it, if one did.
func Try(read func()) (err error) {
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case failure:
			err = raised.err
		default:
			panic(raised)
		}
	}()
	read()
	return nil
}

// Fail ends the nearest [Try] with an error, formatted as by [fmt.Errorf].
func Fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Within runs read, and puts the name of what it reads before its failure.
func Within(name string, read func()) {
	if err := Try(read); err != nil {
		Fail("%s: %w", name, err)
	}
}

// Rules adapt decoding to types that the caller did not declare for it. Those
// for Kubernetes' own types always hold.
type Rules struct {
	// Whole reports whether a struct must have every exported field that the
	// process's has, since its meaning may rest on any of them.
	Whole       func(reflect.Type) bool
	Conversions []Conversion
}

// Conversion makes one type out of another that is easier to read.
type Conversion struct {
	from, to reflect.Type
	convert  func(decode plan) plan
}

// Via returns the conversion that reads every T as an M.
func Via[M, T any](convert func(M) T) Conversion {
	return Conversion{reflect.TypeFor[M](), reflect.TypeFor[T](), func(decode plan) plan {
		return func(raw []byte, into reflect.Value) {
			var between M
			decode(raw, reflect.ValueOf(&between).Elem())
			*into.Addr().Interface().(*T) = convert(between)
		}
	}}
}

// Decoder reads a stopped 64-bit little-endian process. It is not safe for
// concurrent use.
type Decoder struct {
	memory pages
	// typeAt returns the type whose run-time descriptor lies at an address.
	typeAt func(address uint64) godwarf.Type
	rules  Rules
	// plans holds nil for one that is being made.
	plans map[typePair]plan
	// shared holds the structs that were read through pointers, so that each is read once.
	shared map[object]reflect.Value
}

// A plan decodes the bytes of one value into an addressable one.
type plan func(raw []byte, into reflect.Value)

type typePair struct {
	from godwarf.Type
	into reflect.Type
}

type object struct {
	address uint64
	as      reflect.Type
}

// NewDecoder returns a decoder of the given memory.
func NewDecoder(memory io.ReaderAt, typeAt func(address uint64) godwarf.Type, rules Rules) *Decoder {
	rules.Conversions = append(slices.Clip(rules.Conversions), Via(instant.time), Via(quantity.quantity))
	d := &Decoder{memory: pages{source: memory}, typeAt: typeAt, rules: rules, plans: map[typePair]plan{}}
	d.Forget()
	return d
}

// Forget drops what was read. Call it whenever the process has run.
func (d *Decoder) Forget() {
	d.memory.cached = map[uint64][]byte{}
	d.shared = map[object]reflect.Value{}
}

// Check fails if values of one type cannot be decoded into the other. It reads no memory.
func (d *Decoder) Check(from godwarf.Type, into reflect.Type) { d.plan(from, into) }

// Decode decodes raw, the bytes of a value of type from.
func (d *Decoder) Decode(from godwarf.Type, raw []byte, into reflect.Value) {
	d.plan(from, into.Type())(raw, into)
}

func (d *Decoder) plan(from godwarf.Type, into reflect.Type) plan {
	key := typePair{from, into}
	made, begun := d.plans[key]
	if made != nil {
		return made
	}
	if begun {
		// Only a recursive type could follow a cycle of pointers for ever.
		Fail("%s is recursive", into)
	}
	d.plans[key] = nil
	defer func() {
		if made == nil {
			delete(d.plans, key)
		}
	}()
	made = d.makePlan(Underlying(from), into)
	if _, pointer := Underlying(from).(*godwarf.PtrType); pointer && into.Kind() == reflect.Pointer && into.Elem().Kind() == reflect.Struct {
		made = d.once(made)
	}
	d.plans[key] = made
	return made
}

func (d *Decoder) makePlan(from godwarf.Type, into reflect.Type) plan {
	for _, conversion := range d.rules.Conversions {
		if conversion.to == into {
			return conversion.convert(d.plan(from, conversion.from))
		}
	}
	switch into {
	case reflect.TypeFor[Value]():
		return d.lazy(from)
	case reflect.TypeFor[Code]():
		return d.code(from)
	case reflect.TypeFor[Len]():
		return d.length(from)
	}
	if pointer, ok := from.(*godwarf.PtrType); ok {
		return d.pointee(pointer.Type.Size(), d.plan(pointer.Type, into))
	}
	if into.Kind() == reflect.Pointer {
		return d.allocating(from, into)
	}
	switch from := from.(type) {
	case *godwarf.StringType:
		return d.text(from, into)
	case *godwarf.SliceType:
		return d.slice(from, into)
	case *godwarf.MapType:
		return d.mapping(from, into)
	case *godwarf.StructType:
		return d.structure(from, into)
	}
	return number(from, into)
}

// Underlying returns t without the names that stand for it.
func Underlying(t godwarf.Type) godwarf.Type {
	switch named := t.(type) {
	case *godwarf.TypedefType:
		return Underlying(named.Type)
	case *godwarf.ParametricType:
		return Underlying(named.Type)
	}
	return t
}

// expect fails unless from suits into.
func expect(suits bool, from godwarf.Type, into any) {
	if !suits {
		Fail("is a %s, not a %s", from, into)
	}
}
