package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"
)

// typed is what embedding TypeMeta gives every object but a [Pod].
type typed interface{ GetObjectKind() schema.ObjectKind }

// APIVersionOf returns the apiVersion under which the API serves o. For a
// PodGroup or Queue of kube-batch, that is not the one of its [Kind].
func APIVersionOf(o Object) string {
	if t, ok := o.(typed); ok {
		if version := t.GetObjectKind().GroupVersionKind().GroupVersion(); !version.Empty() {
			return version.String()
		}
	}
	info, _ := KindOf(o).Info()
	return info.APIVersion
}

// Marshal returns o as the API would serve it: JSON with apiVersion and kind.
func Marshal(o Object) ([]byte, error) {
	if pod, ok := o.(*Pod); ok {
		return json.Marshal(pod.API())
	}
	kind := KindOf(o)
	if kind == "" {
		return nil, fmt.Errorf("a %T is not an object of a cluster", o)
	}
	labelled := shallowCopy(o)
	labelled.(typed).GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(APIVersionOf(o), kind.Name()))
	return json.Marshal(labelled)
}

// Unmarshal is the inverse of [Marshal]: it returns the trimmed object, with
// no defaults applied. An object of an unknown kind becomes an [Owner].
func Unmarshal(data []byte) (Object, error) {
	var meta metav1.TypeMeta
	if err := json.Unmarshal(data, &meta); err != nil {
		return nil, err
	}
	if meta.APIVersion == "" || meta.Kind == "" {
		return nil, errors.New("an object needs an apiVersion and a kind")
	}
	o, finish := blank(meta)
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, o); err != nil {
		return nil, fmt.Errorf("%s: %w", meta.Kind, err)
	}
	return Trim(finish()), nil
}

// Same reports whether two trimmed objects agree in all but resourceVersion,
// so that a heartbeat need not count as a change.
func Same(a, b Object) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	a = shallowCopy(a)
	a.SetResourceVersion(b.GetResourceVersion())
	return equality.Semantic.DeepEqual(a, b)
}

func shallowCopy(o Object) Object {
	original := reflect.ValueOf(o).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	return copied.Interface().(Object)
}
