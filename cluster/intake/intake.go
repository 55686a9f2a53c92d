// Package intake makes what an API server sends safe to compute with.
//
// The API server stores 1e-999999999 in a custom resource as the string that it
// is, and parsing it or adding to it takes hours. An object with such a value
// is kept without it, and marked: leaving the object out would hide what its
// pods hold, and leave its owner with no reason.
package intake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/vcdebug/vcdebug/internal/fields"
)

// Annotation holds an object's [Fault]. It is never written to a cluster.
const Annotation = "vcdebug.io/unreadable"

// Fault returns the first field of o's spec that could not be read, with its
// value, or "".
func Fault(o metav1.Object) string { return o.GetAnnotations()[Annotation] }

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
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r <= '"' || r == ',' || r == ':' || r == '}' || r > '~' }) {
		// A quantity starts with a digit, a sign or a point.
		if word[0] <= '9' && outOfRange(string(word)) {
			return true
		}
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
		annotations[Annotation] = slices.Min(faults)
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
