// Package peek copies values out of another Go process.
//
// The caller declares a Go type with the fields it wants, and the process's
// debug information says where they lie. Only those fields are read, by a plan
// made once for each pair of types. Delve's own evaluator builds a description
// of every field it passes, which is too slow for a stopped scheduler's pods.
//
// A field matches by name, or by name with a lower-case first letter, or by
// its `peek` tag. Either side may have a pointer where the other has none.
package peek

import (
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// Rules adapt decoding to types that the caller did not declare for it.
type Rules struct {
	// Lenient reports whether the process may lack fields of a struct, as
	// another version of a library does.
	Lenient func(reflect.Type) bool
	// Omit lists the fields that are never read.
	Omit        map[reflect.Type][]string
	Conversions []Conversion
}

// Conversion makes one type out of another that is easier to read.
type Conversion struct {
	from, to reflect.Type
	convert  func(from reflect.Value) (reflect.Value, error)
}

// Via returns the conversion that reads every T as an M.
func Via[M, T any](convert func(M) (T, error)) Conversion {
	return Conversion{reflect.TypeFor[M](), reflect.TypeFor[T](), func(from reflect.Value) (reflect.Value, error) {
		to, err := convert(from.Interface().(M))
		return reflect.ValueOf(&to).Elem(), err
	}}
}

// TypeAt returns the type whose run-time descriptor lies at an address.
type TypeAt func(address uint64) (godwarf.Type, error)

// Decoder reads a stopped 64-bit little-endian process. It is not safe for
// concurrent use.
type Decoder struct {
	memory pages
	typeAt TypeAt
	rules  Rules
	plans  map[pair]plan
	// shared keeps what the process shares shared, and reads it once.
	shared map[object]reflect.Value
}

// A plan decodes the bytes of one value into an addressable one.
type plan func(raw []byte, into reflect.Value) error

type pair struct {
	from godwarf.Type
	into reflect.Type
}

type object struct {
	address uint64
	as      reflect.Type
}

// NewDecoder returns a decoder of the given memory.
func NewDecoder(memory io.ReaderAt, typeAt TypeAt, rules Rules) *Decoder {
	return &Decoder{
		memory: pages{source: memory, cached: map[uint64][]byte{}},
		typeAt: typeAt,
		rules:  rules,
		plans:  map[pair]plan{},
		shared: map[object]reflect.Value{},
	}
}

// Forget drops what was read. Call it whenever the process has run.
func (d *Decoder) Forget() {
	d.memory.cached = map[uint64][]byte{}
	d.shared = map[object]reflect.Value{}
}

// Check reports why values of one type cannot be decoded into the other. It
// reads no memory.
func (d *Decoder) Check(from godwarf.Type, into reflect.Type) error {
	_, err := d.plan(from, into)
	return err
}

// Decode decodes raw, the bytes of a value of type from.
func (d *Decoder) Decode(from godwarf.Type, raw []byte, into reflect.Value) error {
	decode, err := d.plan(from, into.Type())
	if err != nil {
		return err
	}
	return decode(raw, into)
}

func (d *Decoder) plan(from godwarf.Type, into reflect.Type) (plan, error) {
	key := pair{from, into}
	if made, begun := d.plans[key]; made != nil {
		return made, nil
	} else if begun {
		// Only a recursive type could follow a cycle of pointers for ever.
		return nil, fmt.Errorf("%s is recursive", into)
	}
	d.plans[key] = nil
	made, err := d.makePlan(Underlying(from), into)
	if err != nil {
		delete(d.plans, key)
		return nil, err
	}
	if _, pointer := Underlying(from).(*godwarf.PtrType); pointer && into.Kind() == reflect.Pointer && into.Elem().Kind() == reflect.Struct {
		made = d.once(made)
	}
	d.plans[key] = made
	return made, nil
}

func (d *Decoder) makePlan(from godwarf.Type, into reflect.Type) (plan, error) {
	for _, conversion := range d.rules.Conversions {
		if conversion.to == into {
			return d.converting(from, conversion)
		}
	}
	switch into {
	case reflect.TypeFor[Value]():
		return d.lazy(from), nil
	case reflect.TypeFor[Code]():
		return d.code(from)
	case reflect.TypeFor[Len]():
		return d.length(from)
	}
	if pointer, ok := from.(*godwarf.PtrType); ok {
		return d.following(pointer, into)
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

func (d *Decoder) converting(from godwarf.Type, conversion Conversion) (plan, error) {
	decode, err := d.plan(from, conversion.from)
	return func(raw []byte, into reflect.Value) error {
		between := reflect.New(conversion.from).Elem()
		if err := decode(raw, between); err != nil {
			return err
		}
		converted, err := conversion.convert(between)
		into.Set(converted)
		return err
	}, err
}

func (d *Decoder) once(decode plan) plan {
	return func(raw []byte, into reflect.Value) error {
		key := object{word(raw, 0), into.Type()}
		if known, ok := d.shared[key]; ok {
			into.Set(known)
			return nil
		}
		if err := decode(raw, into); err != nil {
			return err
		}
		d.shared[key] = reflect.ValueOf(into.Interface())
		return nil
	}
}

// Underlying returns t without the names that stand for it.
func Underlying(t godwarf.Type) godwarf.Type {
	for {
		switch named := t.(type) {
		case *godwarf.TypedefType:
			t = named.Type
		case *godwarf.ParametricType:
			t = named.Type
		default:
			return t
		}
	}
}

var errImplausible = errors.New("implausible length: the value was being changed")

func mismatch(from godwarf.Type, into reflect.Type) error {
	return fmt.Errorf("is a %s, not a %s", from, into)
}
