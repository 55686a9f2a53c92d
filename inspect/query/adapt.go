package query

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// part is a Go value that CEL reads piece by piece.
type part struct {
	f     *frame
	v     reflect.Value
	shape shape
}

// at returns the part for what v points to. Its value is invalid if that is nothing.
func (f *frame) at(v reflect.Value, s shape) part {
	f.read++
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.IsValid() && v.Type() != s.t {
		s = shapeOf(v.Type(), s.name)
	}
	return part{f, v, s}
}

// toCEL copies a scalar, and wraps anything else.
func (p part) toCEL() ref.Val {
	if !p.v.IsValid() {
		return types.WrapErr(absent("%s is not set", p.shape.name))
	}
	switch p.shape.form() {
	case objectForm:
		return &objectVal{p}
	case mapForm:
		return &mapVal{part: p, keyed: keyedOf(p.v, p.shape.name)}
	case listForm:
		items, item := make([]ref.Val, p.v.Len()), p.shape.item()
		for i := range items {
			items[i] = p.f.at(p.v.Index(i), item).toCEL()
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case timeForm:
		if moment := p.v.Interface().(interface{ UTC() time.Time }).UTC(); !moment.IsZero() {
			return types.Timestamp{Time: moment}
		}
		return p.f.at(reflect.Value{}, p.shape).toCEL()
	case anyForm:
		return p.asJSON().toCEL()
	case boolForm:
		return types.Bool(p.v.Bool())
	case textForm:
		return types.String(textOf(p.v))
	}
	return p.number()
}

func (p part) number() ref.Val {
	switch {
	case p.v.CanInt():
		return types.Int(p.v.Int())
	case p.v.CanUint() && p.v.Uint() <= math.MaxInt64:
		return types.Int(p.v.Uint())
	case p.v.CanUint():
		return types.Uint(p.v.Uint())
	case !p.v.CanFloat():
		quantity, _ := reflect.TypeAssert[resource.Quantity](p.v)
		return types.Double(quantity.AsFloat64Slow())
	case math.IsNaN(p.v.Float()):
		return types.WrapErr(unknown("%s is unknown: the session did not record it", p.shape.name))
	}
	return types.Double(p.v.Float())
}

func textOf(v reflect.Value) string {
	if v.Kind() == reflect.String {
		return v.String()
	}
	if stringer, ok := reflect.TypeAssert[fmt.Stringer](v); ok {
		return stringer.String()
	}
	text, _ := v.Interface().(encoding.TextMarshaler).MarshalText() // Those of enumerations never fail.
	return string(text)
}

// asJSON returns what a type with an encoding of its own, such as IntOrString, is in JSON.
func (p part) asJSON() part {
	var decoded any
	if encoded, err := json.Marshal(p.v.Interface()); err == nil {
		_ = json.Unmarshal(encoded, &decoded) // It was just encoded.
	}
	return p.f.at(reflect.ValueOf(decoded), shape{name: p.shape.name})
}

// own reads one of an object's own fields.
func (p part) own(field *field) (part, error) {
	if field.get != nil {
		v, err := field.get(p.f, p.v)
		return p.f.at(v, p.shape.of(field)), err
	}
	v := p.v.FieldByIndex(field.index)
	if v.IsZero() && (p.shape.drops(field) || p.f.predates(field.name)) {
		return part{}, p.shape.notKept(field.name)
	}
	return p.f.at(v, p.shape.of(field)), nil
}

// field reads a field by name, and reports whether JSON would have it.
func (p part) field(name string) (found part, set bool, err error) {
	info := typeInfoOf(p.shape.t)
	if field := info.named(name); field != nil {
		found, err = p.own(field)
		pointer := field.t.Kind() == reflect.Pointer
		return found, found.v.IsValid() && (pointer || !field.omitEmpty && !field.omitZero || !isEmpty(found.v) && !found.v.IsZero()), err
	}
	for _, field := range info.promoted {
		if field.t != detailType && !p.shape.of(field).has(name) {
			continue
		}
		inner, err := p.own(field)
		if field.t == detailType && (!inner.v.IsValid() || !inner.shape.has(name)) {
			break
		}
		if err != nil {
			return part{}, false, err
		}
		return inner.field(name)
	}
	return part{}, false, p.lacks(name)
}

func (p part) lacks(name string) error {
	switch t := p.shape.t; {
	case t == reflect.TypeFor[stepView](), slices.Contains(detailTypes, t):
		return absent("this step has no %s", name)
	// These hold only what is read of an object that has no Go type.
	case t.Name() == "", t == ownerType, t.PkgPath() == reflect.TypeFor[custom.Object]().PkgPath():
		return p.shape.notKept(name)
	}
	return p.shape.noField(name)
}

// ConvertToNative implements [ref.Val].
func (p part) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

// Value implements [ref.Val].
func (p part) Value() any { return p.v.Interface() }

func convert(v ref.Val, to ref.Type) ref.Val {
	switch to.TypeName() {
	case types.TypeType.TypeName():
		return v.Type().(ref.Val)
	case v.Type().TypeName():
		return v
	}
	return wrongType()
}

// objectVal has a fixed set of fields. As with a protobuf message, one that is
// not set reads as empty unless it is a pointer, and has() tells.
type objectVal struct{ part }

var objectType = types.NewObjectType("object", traits.IndexerType, traits.FieldTesterType)

func (o *objectVal) Type() ref.Type                    { return objectType }
func (o *objectVal) ConvertToType(to ref.Type) ref.Val { return convert(o, to) }

func (o *objectVal) Equal(other ref.Val) ref.Val {
	if _, ok := other.(*objectVal); !ok {
		return types.False
	}
	a, errA := o.f.copyOut(o)
	b, errB := o.f.copyOut(other)
	if err := errors.Join(errA, errB); err != nil {
		return types.WrapErr(err)
	}
	return types.Bool(reflect.DeepEqual(a, b))
}

func (o *objectVal) Get(name ref.Val) ref.Val {
	found, _, err := o.field(nameIn(name))
	if err != nil {
		return types.WrapErr(err)
	}
	return found.toCEL()
}

func (o *objectVal) IsSet(name ref.Val) ref.Val {
	_, set, err := o.field(nameIn(name))
	if err != nil && !errors.Is(err, ErrAbsent) {
		return types.WrapErr(err)
	}
	return types.Bool(set && err == nil)
}

// mapVal finds its entries when they are asked for.
type mapVal struct {
	part
	keyed
}

func (m *mapVal) Type() ref.Type                    { return types.MapType }
func (m *mapVal) ConvertToType(to ref.Type) ref.Val { return convert(m, to) }

func (m *mapVal) entry(key string) (part, error) {
	v, err := m.find(m.f, key)
	return m.f.at(v, shape{name: key}), err
}

func (m *mapVal) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return types.WrapErr(mistake("the keys of %s are names, not numbers", m.shape.name)), false
	}
	switch found, err := m.entry(string(name)); {
	case errors.Is(err, ErrAbsent):
		m.f.missedKey, m.f.missed = string(name), err
		return nil, false
	case err != nil:
		return types.WrapErr(err), false
	default:
		return found.toCEL(), true
	}
}

func (m *mapVal) Get(key ref.Val) ref.Val {
	if value, _ := m.Find(key); value != nil {
		return value
	}
	return types.WrapErr(m.f.missed)
}

func (m *mapVal) Contains(key ref.Val) ref.Val {
	value, found := m.Find(key)
	if !found && value != nil {
		return value
	}
	return types.Bool(found)
}

// all returns every key. If some are unknown, so is whatever counts or tests them.
func (m *mapVal) all() traits.Lister {
	keys, err := m.keys(m.f)
	if err != nil {
		m.f.spoilt = err
	}
	return types.NewStringList(types.DefaultTypeAdapter, keys)
}

func (m *mapVal) Iterator() traits.Iterator { return m.all().Iterator() }
func (m *mapVal) Size() ref.Val             { return m.all().Size() }

func (m *mapVal) Equal(other ref.Val) ref.Val {
	entries := map[ref.Val]ref.Val{}
	for keys := m.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		entries[key] = m.Get(key)
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, entries).Equal(other)
}

func nameIn(key ref.Val) string {
	if name, ok := key.(types.String); ok {
		return string(name)
	}
	return fmt.Sprint(key)
}
