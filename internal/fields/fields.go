// Package fields lists the fields of a struct as JSON has them, with embedded ones inlined.
package fields

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// List holds fields under their names in JSON. Each Index starts at the outer struct.
type List struct {
	All    []reflect.StructField
	ByName map[string]reflect.StructField
}

var cache sync.Map // reflect.Type to *List

// Of returns the fields of a struct type. The result is shared.
func Of(t reflect.Type) *List {
	if cached, found := cache.Load(t); found {
		return cached.(*List)
	}
	list := &List{ByName: map[string]reflect.StructField{}}
	for field := range t.Fields() {
		field.Name, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for _, inner := range Of(field.Type).All {
				inner.Index = slices.Concat(field.Index, inner.Index)
				list.All, list.ByName[inner.Name] = append(list.All, inner), inner
			}
		case field.Name != "" && field.Name != "-":
			list.All, list.ByName[field.Name] = append(list.All, field), field
		}
	}
	cache.Store(t, list)
	return list
}

// At returns the field that a path such as spec.tasks[1].name leads to from a
// pointer to a struct. Every step must exist.
func At(root any, path string) reflect.Value {
	v := reflect.ValueOf(root)
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		v = reflect.Indirect(v)
		if i, err := strconv.Atoi(step); err == nil {
			v = v.Index(i)
		} else {
			v = v.FieldByIndex(Of(v.Type()).ByName[step].Index)
		}
	}
	return v
}
