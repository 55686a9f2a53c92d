package query

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// field is one of a struct, under its name in JSON, or one that is worked out when read.
type field struct {
	name string
	t    reflect.Type
	// A struct's field has an index, and any other a get.
	index []int
	get   func(f *frame, self reflect.Value) (reflect.Value, error)

	// omitEmpty and omitZero are as in JSON.
	omitEmpty, omitZero bool
	// The fields of a promoted one can be named without it. An inline one's are printed so too.
	promoted, inline bool
	// A hidden field is not printed, and an alias not suggested either. A long one is left out where many objects are printed.
	hidden, alias, long bool
}

// computed is a type that lists its own fields. The method must work on the zero value.
type computed interface{ fields() []field }

// figure declares a field of the computed type Self.
func figure[Self, T any](name string, get func(*frame, Self) (T, error)) field {
	return field{name: name, t: reflect.TypeFor[T](), get: func(f *frame, self reflect.Value) (reflect.Value, error) {
		receiver, _ := reflect.TypeAssert[Self](self)
		value, err := get(f, receiver)
		return reflect.ValueOf(value), err
	}}
}

// fact is figure for what can always be had.
func fact[Self, T any](name string, get func(*frame, Self) T) field {
	return figure(name, func(f *frame, self Self) (T, error) { return get(f, self), nil })
}

func (f field) ifSet() field    { f.omitEmpty = true; return f }
func (f field) promote() field  { f.promoted = true; return f }
func (f field) hide() field     { f.hidden = true; return f }
func (f field) lengthy() field  { f.long = true; return f }
func (f field) asAlias() field  { f.hidden, f.alias = true, true; return f }
func (f field) asInline() field { f.promoted, f.inline, f.alias = true, true, true; return f }

// typeInfo is what reflection says of a type, worked out once.
type typeInfo struct {
	form             form
	fields, promoted []*field
	byName           map[string]*field
	// kept gives the sample of an API object, and no value for another type.
	kept func() reflect.Value
}

var typeInfos sync.Map // reflect.Type to *typeInfo

func typeInfoOf(t reflect.Type) *typeInfo {
	if cached, found := typeInfos.Load(t); found {
		return cached.(*typeInfo)
	}
	info := &typeInfo{form: formOf(t), byName: map[string]*field{}, kept: sync.OnceValue(func() reflect.Value { return trimmedSample(t) })}
	var all []field
	if implements[computed](t) {
		all = reflect.Zero(t).Interface().(computed).fields()
	} else if info.form == objectForm && t.Kind() == reflect.Struct {
		all = structFields(t)
	}
	for _, f := range all {
		info.fields, info.byName[f.name], info.byName[strings.ToLower(f.name)] = append(info.fields, &f), &f, &f
		if f.promoted {
			info.promoted = append(info.promoted, &f)
		}
	}
	typeInfos.Store(t, info)
	return info
}

// named finds a field in any case, so that Go's task.Pod.Spec works as it does in Delve.
func (i *typeInfo) named(name string) *field {
	if f := i.byName[name]; f != nil {
		return f
	}
	return i.byName[strings.ToLower(name)]
}

func structFields(t reflect.Type) (all []field) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for _, inner := range structFields(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				all = append(all, inner)
			}
			continue
		case name == "-" || !f.IsExported():
			continue
		case name == "":
			name = strings.ToLower(f.Name[:1]) + f.Name[1:]
		}
		all = append(all, field{
			name: name, t: f.Type, index: f.Index,
			omitEmpty: strings.Contains(options, "omitempty"), omitZero: strings.Contains(options, "omitzero"),
		})
	}
	return all
}

// isEmpty is JSON's test for omitempty.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Map, reflect.Slice:
		return v.Len() == 0
	}
	return v.Kind() != reflect.Struct && v.IsZero()
}
