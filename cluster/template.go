package cluster

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// TemplatesOf returns the pod templates of a workload whose kind is modelled.
func TemplatesOf(o Object) []*corev1.PodTemplateSpec {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *appsv1.ReplicaSet:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *appsv1.StatefulSet:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *batchv1.Job:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *vcbatch.Job:
		templates := make([]*corev1.PodTemplateSpec, len(o.Spec.Tasks))
		for i := range o.Spec.Tasks {
			templates[i] = &o.Spec.Tasks[i].Template
		}
		return templates
	case *custom.Object:
		var templates []*corev1.PodTemplateSpec
		for _, role := range o.Roles() {
			if role.Template != nil {
				templates = append(templates, role.Template)
			}
		}
		return templates
	}
	return nil
}

// These generations, which no API server gives, mark a manifest that was read over a stored workload.
const (
	retemplated = -1
	edited      = -2
)

// Edited reports whether o is a manifest that was read over a stored workload, and differs from it.
func Edited(o Object) bool { return o.GetGeneration() < 0 }

// Retemplated reports whether o is [Edited] in its pods' specs, so that the pods were not made from its own.
func Retemplated(o Object) bool { return o.GetGeneration() == retemplated }

// MarkEdited makes meta, which is for the manifest written, say if and how that differs from stored.
func MarkEdited(meta metav1.Object, written, stored Object) {
	same := func(a, b *corev1.PodTemplateSpec) bool { return equality.Semantic.DeepEqual(a.Spec, b.Spec) }
	spec := func(o Object) any { return reflect.ValueOf(o).Elem().FieldByName("Spec").Interface() }
	_, described := written.(*custom.Object)
	switch templates := TemplatesOf(written); {
	case reflect.TypeOf(written) != reflect.TypeOf(stored): // Only the metadata of one was read.
	case !slices.EqualFunc(templates, TemplatesOf(stored), same):
		meta.SetGeneration(retemplated)
	case described && !equality.Semantic.DeepDerivative(written.GetLabels(), stored.GetLabels()): // One may name its queue.
		meta.SetGeneration(edited)
	case len(templates) == 0 && !described:
	case !equality.Semantic.DeepEqual(spec(written), spec(stored)), !equality.Semantic.DeepDerivative(written.GetAnnotations(), stored.GetAnnotations()):
		meta.SetGeneration(edited)
	}
}
