// Package intake makes what an API server sends safe to compute with.
//
// The API server stores 1e-999999999 in a custom resource as the string that it
// is, and parsing it or adding to it takes hours. An object with such a value
// is kept without it, and marked: leaving the object out would hide what its
// pods hold, and leave its owner with no reason.
package intake

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/vcdebug/vcdebug/internal/fields"
)

// faultKey is the annotation that holds an object's [Fault]. It is never written to a cluster.
const faultKey = "vcdebug.io/unreadable"

// Fault returns the first field of o's spec that could not be read, with its
// value, or "".
func Fault(o metav1.Object) string { return o.GetAnnotations()[faultKey] }

// Subject names o's [Fault] as a field that no session can honour.
func Subject(kind string, o metav1.Object) string {
	return fmt.Sprintf("the unreadable value in %s %s (%s)", kind, o.GetName(), Fault(o))
}

// JSON decodes data as [Fields] does.
func JSON(data []byte, into any) error {
	if !MayBeOutOfRange(data) && kjson.UnmarshalCaseSensitivePreserveInts(data, into) == nil {
		Cap(into)
		return nil
	}
	var members map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &members); err != nil {
		return err
	}
	return Fields(members, into)
}

// MayBeOutOfRange reports whether JSON holds a word that, as a quantity, would be past the limits.
func MayBeOutOfRange(data []byte) bool {
	start := 0
	for i := range len(data) + 1 {
		if i < len(data) && data[i] > '"' && data[i] <= '~' && data[i] != ',' && data[i] != ':' && data[i] != '}' {
			continue
		}
		// A quantity starts with a digit, a sign or a point.
		if i-start > maxExponentDigits && data[start] <= '9' && outOfRange(string(data[start:i])) {
			return true
		}
		start = i + 1
	}
	return false
}

// Fields fills the struct that into points at. It first deletes from members
// each quantity, time or duration that cannot be read.
func Fields(members map[string]any, into any) error {
	var faults []string
	prune(members, reflect.TypeOf(into), nil, &faults)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(members, into); err != nil {
		return err
	}
	Cap(into)
	// A status is rewritten by others, and holds no job back.
	faults = slices.DeleteFunc(faults, func(fault string) bool { return !strings.HasPrefix(fault, "spec.") })
	if o, isObject := into.(metav1.Object); isObject && len(faults) > 0 {
		annotations := map[string]string{}
		maps.Copy(annotations, o.GetAnnotations())
		annotations[faultKey] = slices.Min(faults)
		o.SetAnnotations(annotations)
	}
	return nil
}

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

// prune reports whether value can be read as a t. If only parts of it cannot,
// it removes those and adds them to faults.
func prune(value any, t reflect.Type, path []string, faults *[]string) bool {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if value != nil && reflect.PointerTo(t).Implements(unmarshaler) {
		if readable(value, t) {
			return true
		}
		*faults = append(*faults, fmt.Sprintf("%.200s: %.40q", strings.TrimPrefix(strings.Join(path, ""), "."), fmt.Sprint(value)))
		return false
	}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if t := memberType(t, name); t != nil && !prune(member, t, append(path, ".", name), faults) {
				delete(value, name)
			}
		}
	case []any:
		for i, item := range value {
			if t.Kind() == reflect.Slice && !prune(item, t.Elem(), append(path, fmt.Sprintf("[%d]", i)), faults) {
				value[i] = nil
			}
		}
	}
	return true
}

func readable(value any, t reflect.Type) bool {
	if s, isString := value.(string); isString && t == reflect.TypeFor[resource.Quantity]() && outOfRange(s) {
		return false
	}
	encoded, err := json.Marshal(value)
	return err == nil && reflect.New(t).Interface().(json.Unmarshaler).UnmarshalJSON(encoded) == nil
}

// memberType returns the type of the named member of a map or a struct, or nil.
func memberType(t reflect.Type, name string) reflect.Type {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem()
	case reflect.Struct:
		return fields.Of(t).ByName[name].Type
	}
	return nil
}

// The longest quantity that is parsed.
const (
	maxDigits         = 100
	maxExponentDigits = 2
)

// ErrOutOfRange reports a quantity that is past those limits.
var ErrOutOfRange = errors.New("is out of range")

// ParseQuantity is [resource.ParseQuantity] for text that anyone may have written.
func ParseQuantity(s string) (resource.Quantity, error) {
	if outOfRange(s) {
		return resource.Quantity{}, ErrOutOfRange
	}
	return resource.ParseQuantity(strings.TrimSpace(s))
}

// outOfRange reports whether s is written as a quantity, and is past the limits.
func outOfRange(s string) bool {
	const digits = "0123456789"
	s = strings.TrimSpace(s)
	beforeExponent := strings.TrimRight(s, digits)
	long := len(s) > maxDigits || len(s)-len(beforeExponent) > maxExponentDigits && strings.ContainsAny(s, "eE")
	return long && strings.Trim(s, digits+"+-.eEinumkKMGTP") == ""
}

// Cap sets each quantity of 1e100 or more in what o points at to 2^63-1, the
// most that Kubernetes promises to represent. The API server has parsed those
// of a built-in kind, but lets through some that overflow a float.
func Cap(o any) { capIn(reflect.ValueOf(o)) }

func capIn(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			capIn(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			capIn(v.Index(i))
		}
	case reflect.Map:
		list, _ := v.Interface().(corev1.ResourceList)
		for name, quantity := range list {
			if capOne(&quantity) {
				list[name] = quantity
			}
		}
	case reflect.Struct:
		if quantity, is := v.Addr().Interface().(*resource.Quantity); is {
			capOne(quantity)
		}
		for _, i := range quantityFieldsOf(v.Type()) {
			capIn(v.Field(i))
		}
	}
}

func capOne(q *resource.Quantity) (changed bool) {
	if math.Abs(q.AsApproximateFloat64()) < 1e100 {
		return false
	}
	*q = *resource.NewQuantity(int64(q.Sign())*math.MaxInt64, resource.DecimalSI)
	return true
}

var quantityFields sync.Map // reflect.Type to []int

// quantityFieldsOf returns the fields of a struct that may lead to a quantity.
func quantityFieldsOf(t reflect.Type) (found []int) {
	if cached, known := quantityFields.Load(t); known {
		return cached.([]int)
	}
	for field := range t.Fields() {
		if field.IsExported() && holdsQuantity(field.Type) {
			found = append(found, field.Index[0])
		}
	}
	quantityFields.Store(t, found)
	return found
}

func holdsQuantity(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return holdsQuantity(t.Elem())
	case reflect.Struct:
		return t == reflect.TypeFor[resource.Quantity]() || len(quantityFieldsOf(t)) > 0
	}
	return false
}
