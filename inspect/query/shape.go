package query

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// form is what a Go type is to an expression.
type form uint8

const (
	anyForm form = iota // Only the value tells.
	boolForm
	numberForm
	textForm
	timeForm
	listForm
	mapForm
	objectForm
)

var (
	textType     = reflect.TypeFor[string]()
	quantityType = reflect.TypeFor[resource.Quantity]()
	detailType   = reflect.TypeFor[trace.Detail]()
	timeTypes    = []reflect.Type{reflect.TypeFor[time.Time](), reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime]()}
)

func implements[Interface any](t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[Interface]())
}

func formOf(t reflect.Type) form {
	switch kind := t.Kind(); {
	case t == detailType, implements[computed](t):
		return objectForm
	case implements[keyed](t), t == resourcesType, kind == reflect.Map:
		return mapForm
	case t == quantityType:
		return numberForm
	case slices.Contains(timeTypes, t):
		return timeForm
	case kind == reflect.Interface, implements[json.Marshaler](t):
		return anyForm
	case kind == reflect.Struct:
		return objectForm
	case kind == reflect.Slice, kind == reflect.Array:
		return listForm
	case kind == reflect.Bool:
		return boolForm
	case kind == reflect.String, implements[fmt.Stringer](t), implements[encoding.TextMarshaler](t):
		return textForm
	}
	return numberForm
}

// shape is what is known of a value from its place alone. Its zero value knows nothing.
type shape struct {
	t reflect.Type
	// name is the field that leads to it.
	name string
	// kept is the same part of an object that had every field set before it was trimmed.
	kept reflect.Value
}

func shapeOf(t reflect.Type, name string) shape { return keptShape(t, name, reflect.Value{}) }

func keptShape(t reflect.Type, name string, kept reflect.Value) shape {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if kept = reflect.Indirect(kept); !kept.IsValid() {
		kept = typeInfoOf(t).kept()
	}
	return shape{t, name, kept}
}

func (s shape) form() form {
	if s.t == nil {
		return anyForm
	}
	return typeInfoOf(s.t).form
}

func (s shape) mayBe(f form) bool { return s.form() == f || s.form() == anyForm }

// item returns the shape of what a list or a map holds.
func (s shape) item() shape {
	switch {
	case s.form() == listForm && s.kept.IsValid() && s.kept.Len() > 0:
		return keptShape(s.t.Elem(), s.name, s.kept.Index(0))
	case s.form() == listForm:
		return shapeOf(s.t.Elem(), s.name)
	case s.form() == mapForm:
		return shapeOf(keyedOf(reflect.Zero(s.t), s.name).itemType(), s.name+"[…]")
	}
	return shape{}
}

// of returns the shape of one of an object's own fields.
func (s shape) of(f *field) shape {
	name := f.name
	if f.promoted {
		name = s.name
	}
	if !s.kept.IsValid() || f.get != nil {
		return shapeOf(f.t, name)
	}
	return keptShape(f.t, name, s.kept.FieldByIndex(f.index))
}

// drops reports whether inputs leave a field out.
func (s shape) drops(f *field) bool {
	return s.kept.IsValid() && f.get == nil && f.t.Kind() != reflect.Interface && s.kept.FieldByIndex(f.index).IsZero()
}

func (s shape) notKept(name string) error {
	return unknown("%s.%s is unknown: a session's input keeps only what scheduling reads", s.name, name)
}

// member returns the shape of a field, or of a map's entry.
func (s shape) member(name string) (shape, error) {
	switch s.form() {
	case anyForm:
		return shape{}, nil
	case mapForm:
		item := s.item()
		item.name = s.name + "." + name
		return item, nil
	case listForm:
		return shape{}, mistake("%s is a list: write %[1]s[0].%s, or %[1]s.map(x, x.%[2]s)", s.name, name)
	case objectForm:
		return s.field(name)
	}
	return shape{}, mistake("%s has no fields, so no %q", s.name, name)
}

func (s shape) field(name string) (shape, error) {
	switch f := typeInfoOf(s.t).named(name); {
	case f != nil && s.drops(f):
		return shape{}, s.notKept(f.name)
	case f != nil:
		return s.of(f), nil
	}
	switch holders := lists.Filter(s.within(), func(inner shape) bool { return inner.has(name) }); {
	case len(holders) == 0:
		return shape{}, s.noField(name)
	case len(holders) == 1 || s.t != detailType:
		return holders[0].member(name)
	}
	return shape{}, nil
}

// within returns the shapes whose fields an object has besides its own.
func (s shape) within() (inner []shape) {
	if s.t == detailType {
		return lists.Map(detailTypes, func(t reflect.Type) shape { return shapeOf(t, s.name) })
	}
	for _, f := range typeInfoOf(s.t).promoted {
		inner = append(inner, s.of(f))
	}
	return inner
}

// has reports whether a value of this shape may have the field.
func (s shape) has(name string) bool {
	return s.form() == anyForm || typeInfoOf(s.t).named(name) != nil || slices.ContainsFunc(s.within(), func(inner shape) bool { return inner.has(name) })
}

// names lists the fields that are worth suggesting.
func (s shape) names() (names []string) {
	if s.form() != objectForm {
		return nil
	}
	for _, f := range typeInfoOf(s.t).fields {
		if !f.alias && !s.drops(f) {
			names = append(names, f.name)
		}
	}
	for _, inner := range s.within() {
		for _, name := range inner.names() {
			names = lists.AppendNew(names, name)
		}
	}
	return names
}

func (s shape) noField(name string) error {
	return mistake("%s has no field %q%s", s.name, name, lazily(func() string {
		return cmp.Or(text.DidYouMean(name, s.names()), ": it has "+strings.Join(s.names(), ", "))
	}))
}

// words lists the values of an enumeration, or is nil.
func (s shape) words() []string {
	switch s.t {
	case reflect.TypeFor[trace.Kind]():
		return enumerate[trace.Kind]()
	case reflect.TypeFor[trace.Point]():
		return enumerate[trace.Point]()
	case reflect.TypeFor[trace.Outcome]():
		return append(enumerate[trace.Outcome](), trace.Unknown.String())
	case reflect.TypeFor[taskstatus.Status]():
		return lists.Map(statuses(), taskstatus.Status.String)
	}
	return nil
}

// enumerate lists an enumeration of package trace, which counts from 1.
func enumerate[T interface {
	~uint8
	fmt.Stringer
}]() (words []string) {
	for value := T(1); value.String() != "unknown"; value++ {
		words = append(words, value.String())
	}
	return words
}

func statuses() (all []taskstatus.Status) {
	for status := range taskstatus.Count {
		all = append(all, status)
	}
	return all
}
