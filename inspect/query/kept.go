package query

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// trimmedSample returns what [cluster.Trim] leaves of an object of type t that
// has every field set. A field that is empty in it is never kept, so in a real
// object it is unknown rather than unset. Asking Trim saves a second list.
func trimmedSample(t reflect.Type) reflect.Value {
	if t.Kind() != reflect.Struct || !implements[cluster.Object](reflect.PointerTo(t)) || t == reflect.TypeFor[metav1.ObjectMeta]() {
		return reflect.Value{}
	}
	if !slices.ContainsFunc(cluster.KnownKinds(), func(kind cluster.KindInfo) bool { return reflect.TypeOf(kind.New()).Elem() == t }) {
		return reflect.Value{}
	}
	full := reflect.New(t)
	new(filler).fill(full.Elem())
	return reflect.ValueOf(asServed(cluster.Trim(full.Interface().(cluster.Object)))).Elem()
}

// asServed returns an object in its API type.
func asServed(o cluster.Object) cluster.Object {
	if pod, ok := o.(*cluster.Pod); ok {
		return pod.API()
	}
	return o
}

type filler struct {
	// open holds the types being filled, which a recursive one would meet again.
	open []reflect.Type
	// count makes quantities differ, as they do in a resized pod.
	count int64
}

func (f *filler) fill(v reflect.Value) {
	t := v.Type()
	if !v.CanSet() || slices.Contains(f.open, t) {
		return
	}
	f.open, f.count = append(f.open, t), f.count+1
	defer func() { f.open = f.open[:len(f.open)-1] }()
	switch kind := t.Kind(); {
	case t == quantityType:
		v.Set(reflect.ValueOf(*resource.NewQuantity(f.count, resource.DecimalSI)))
	case t == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			f.fill(field)
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		f.fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
		f.fill(v.Index(0))
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		item := reflect.New(t.Elem()).Elem()
		f.fill(item)
		v.Set(reflect.MakeMap(t))
		// Of annotations and of a ConfigMap's data, only some keys are kept.
		for _, key := range [...]string{cluster.RoleAnnotation, cluster.ConfigKey} {
			v.SetMapIndex(reflect.ValueOf(key).Convert(t.Key()), item)
		}
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(t))
	}
}

// keepsKey reports whether an input would hold that key of a field, had the object had it.
func keepsKey(field, key string) bool {
	switch field {
	case "annotations":
		return len(cluster.Trim(&cluster.Owner{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: "x"}}}).GetAnnotations()) > 0
	case "data":
		return key == cluster.ConfigKey
	}
	return true
}

// partlyKept names the fields of which an input holds only some entries.
var partlyKept = []string{"annotations", "data", "ports", "volumes"}

const partlyKeptNote = "only those that scheduling reads"

// predates reports whether the session was recorded before inputs kept a field.
func (s *Scope) predates(field string) bool {
	return (field == "generation" || field == "persistentVolumeClaimRetentionPolicy") && s.session.Recorder == "format 1"
}
