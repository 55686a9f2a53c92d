package cluster

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/fields"
)

// trimCustom trims the parts of Kubernetes' own types. Decoding has left out all else that is not read.
func trimCustom(o *custom.Object) *custom.Object {
	shallow := *o
	shallow.ObjectMeta = trimMeta(o.ObjectMeta)
	trimmed := shallow.DeepCopy()
	trimParts(reflect.ValueOf(trimmed.Spec), "")
	// These may be in annotations of the operator's own.
	d := o.Description()
	for _, path := range [...]custom.Path{d.Queue, d.PriorityClass, d.AsksForVolcano.Field} {
		if name, _ := custom.Get[string](o, path); name != "" {
			custom.Set(trimmed, path, name)
		}
	}
	return trimmed
}

// trimParts works in place, on the value of the named field or an entry of it.
func trimParts(v reflect.Value, name string) {
	if v = reflect.Indirect(v); !v.IsValid() || trimPart(v.Addr().Interface()) {
		return
	}
	if texts := reflect.TypeFor[map[string]string](); name == "annotations" && v.CanConvert(texts) {
		v.Set(reflect.ValueOf(trimAnnotations(v.Convert(texts).Interface().(map[string]string))))
		return
	}
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			trimParts(v.Index(i), name)
		}
	case reflect.Map:
		for key, entry := range v.Seq2() {
			settable := reflect.New(entry.Type()).Elem()
			settable.Set(entry)
			trimParts(settable, name)
			v.SetMapIndex(key, settable)
		}
	case reflect.Struct:
		for _, field := range fields.Of(v.Type()).All {
			trimParts(v.FieldByIndex(field.Index), field.Name)
		}
	}
}

// trimPart reports whether part points to one of the types that it trims.
func trimPart(part any) bool {
	switch part := part.(type) {
	case *metav1.ObjectMeta:
		*part = trimMeta(*part)
	case *corev1.PodTemplateSpec:
		*part = trimTemplate(part)
	case *corev1.PodSpec:
		*part = trimTemplate(&corev1.PodTemplateSpec{Spec: *part}).Spec
	case *corev1.Container:
		*part = trimContainer(part, true) // The pod may turn out to use the host's network.
	case *corev1.Volume:
		*part, _ = trimPodVolume(part)
	case *corev1.PersistentVolumeClaim:
		*part = *trimClaim(part)
	case *vcbatch.JobSpec:
		*part = trimVolcanoJob(&vcbatch.Job{Spec: *part}).Spec
	case interface{ Trim() }:
		part.Trim()
	default:
		return false
	}
	return true
}
