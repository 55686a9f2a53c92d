package query

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	corev1 "k8s.io/api/core/v1"
)

// Value is the result of an expression, apart from the session that gave it.
type Value struct {
	kind valueKind
	// scalar is a bool, an int64, a uint64, a float64, a string or nil.
	scalar any
	// keys is set for a mapping, and has one for each item.
	keys  []string
	items []Value

	// resource is set for an amount of one.
	resource corev1.ResourceName
	// note says why a value is unknown or absent, or what a list or a mapping leaves out.
	note string
	// open marks a mapping that may have more keys.
	open bool
	// counts marks a number that is left out where it is 0.
	counts bool
}

type valueKind uint8

const (
	scalarValue valueKind = iota
	listValue
	mappingValue
	unknownValue
	absentValue
)

var errTooLarge = mistake("the result has more than %d million values: narrow it", maxValues/1_000_000)

// valueFor turns what is not there into a value that says so, and passes on any other error.
func valueFor(err error) (Value, error) {
	switch {
	case errors.Is(err, ErrUnknown):
		// The value stands beside its name, so the reason is enough.
		what, why, _ := strings.Cut(err.Error(), ": ")
		return Value{kind: unknownValue, note: cmp.Or(why, what)}, nil
	case errors.Is(err, ErrAbsent):
		return Value{kind: absentValue}, nil
	}
	return Value{}, err
}

func (v *Value) put(key string, item Value) {
	if item.kind != absentValue {
		v.keys, v.items = append(v.keys, key), append(v.items, item)
	}
}

// count bounds the size of a result, and lets it be cancelled.
func (f *frame) count() error {
	const valuesBetweenChecks = 4096
	switch f.copied++; {
	case f.copied > maxValues:
		return errTooLarge
	case f.copied%valuesBetweenChecks == 0:
		return f.ctx.Err()
	}
	return nil
}

// copyOut reads all of a result.
func (f *frame) copyOut(result ref.Val) (Value, error) {
	if err := f.count(); err != nil {
		return Value{}, err
	}
	switch r := result.(type) {
	case *types.Err:
		return valueFor(f.explain(r))
	case *objectVal:
		return r.copyObject(false)
	case *mapVal:
		return r.copyMap()
	case *types.Optional:
		if !r.HasValue() {
			return Value{}, nil
		}
		return f.copyOut(r.GetValue())
	case traits.Iterable:
		return f.copyItems(r)
	case types.Null:
		return Value{}, nil
	case types.Timestamp:
		return Value{scalar: r.UTC().Format(time.RFC3339Nano)}, nil
	case types.Duration:
		return Value{scalar: r.String()}, nil
	case types.Bool, types.Int, types.Uint, types.Double, types.String:
		return Value{scalar: r.Value()}, nil
	}
	return Value{scalar: fmt.Sprint(result)}, nil
}

// copyItems reads a list or a map that CEL made.
func (f *frame) copyItems(all traits.Iterable) (Value, error) {
	var items []ref.Val
	for it := all.Iterator(); it.HasNext() == types.True; {
		items = append(items, it.Next())
	}
	copied := Value{kind: listValue}
	mapper, isMap := all.(traits.Mapper)
	if isMap {
		copied.kind = mappingValue
		slices.SortFunc(items, func(a, b ref.Val) int { return cmp.Compare(nameIn(a), nameIn(b)) })
	}
	for _, item := range items {
		if isMap {
			copied.keys, item = append(copied.keys, nameIn(item)), mapper.Get(item)
		}
		value, err := f.copyOut(item)
		if err != nil {
			return Value{}, err
		}
		copied.items = append(copied.items, value)
	}
	return copied, nil
}

// copy reads a part of an object as JSON has it, so that a quantity keeps its unit.
func (p part) copy(brief bool) (Value, error) {
	if !p.v.IsValid() {
		return Value{}, nil
	}
	switch form := p.shape.form(); {
	case form == objectForm:
		return p.copyObject(brief)
	case form == listForm:
		list, item := Value{kind: listValue, items: make([]Value, p.v.Len())}, p.shape.item()
		for i := range list.items {
			var err error
			if list.items[i], err = p.f.at(p.v.Index(i), item).copy(brief); err != nil {
				return Value{}, err
			}
		}
		return list, nil
	case form == timeForm, p.shape.t == quantityType:
		return p.asJSON().copy(brief)
	}
	return p.f.copyOut(p.toCEL())
}

func (p part) copyObject(brief bool) (Value, error) {
	object := Value{kind: mappingValue}
	for _, field := range typeInfoOf(p.shape.t).fields {
		if field.hidden || field.long && brief {
			continue
		}
		value, err := p.copyField(field, brief)
		if err != nil {
			return Value{}, err
		}
		if !field.inline || value.kind != mappingValue {
			object.put(field.name, value)
			continue
		}
		for i, key := range value.keys {
			if typeInfoOf(p.shape.t).named(key) == nil {
				object.put(key, value.items[i])
			}
		}
	}
	return object, p.f.count()
}

func (p part) copyField(field *field, brief bool) (Value, error) {
	if field.get == nil {
		if v := p.v.FieldByIndex(field.index); field.omitEmpty && isEmpty(v) || v.IsZero() && (field.omitZero || p.shape.drops(field)) {
			return Value{kind: absentValue}, nil
		}
	}
	inner, err := p.own(field)
	if err != nil {
		return valueFor(err)
	}
	if field.get != nil && field.omitEmpty && isEmpty(inner.v) {
		return Value{kind: absentValue}, nil
	}
	value, err := inner.copy(brief)
	value.counts = field.omitEmpty && inner.shape.form() == numberForm && field.t.Kind() != reflect.Pointer
	if p.shape.kept.IsValid() && slices.Contains(partlyKept, field.name) {
		value.note = partlyKeptNote
	}
	return value, err
}

// copyMap gives only the figures of the objects in a collection, which may be all the pods of a cluster.
func (m *mapVal) copyMap() (Value, error) {
	keys, partial := m.keys(m.f)
	if partial != nil && len(keys) == 0 {
		return valueFor(partial)
	}
	mapping := Value{kind: mappingValue, open: partial != nil}
	if partial != nil {
		mapping.note = partial.Error()
	}
	_, ofAmounts := m.keyed.(amounts)
	for _, key := range keys {
		var value Value
		entry, err := m.entry(key)
		if err == nil {
			value, err = entry.copy(m.v.Kind() != reflect.Map)
		} else {
			value, err = valueFor(err)
		}
		if err != nil {
			return Value{}, err
		}
		if ofAmounts {
			value.resource = corev1.ResourceName(key)
		}
		mapping.put(key, value)
	}
	return mapping, nil
}
