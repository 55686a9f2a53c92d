package manifest

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Fields are those of a struct as JSON has them, with embedded ones inlined.
type Fields struct {
	All    []Field
	byName map[string][]int
}

// Field is a name in JSON and an index for [reflect.Value.FieldByIndex].
type Field struct {
	Name  string
	Index []int
}

var fieldCache sync.Map // reflect.Type to *Fields

// FieldsOf returns the fields of a struct type. The result is shared.
func FieldsOf(t reflect.Type) *Fields {
	if cached, found := fieldCache.Load(t); found {
		return cached.(*Fields)
	}
	fields := &Fields{byName: map[string][]int{}}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for _, inner := range FieldsOf(field.Type).All {
				fields.All = append(fields.All, Field{inner.Name, slices.Concat(field.Index, inner.Index)})
			}
		case name != "" && name != "-":
			fields.All = append(fields.All, Field{name, field.Index})
		}
	}
	for _, field := range fields.All {
		fields.byName[field.Name] = field.Index
	}
	fieldCache.Store(t, fields)
	return fields
}
