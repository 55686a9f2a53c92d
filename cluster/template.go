package cluster

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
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
	}
	return nil
}

// retemplated is the generation that marks a workload as [Retemplated]. No API server gives it.
const retemplated = -1

// Retemplated reports whether o is a manifest that was read over a stored workload
// with other templates, so that its pods were not made from its own.
func Retemplated(o Object) bool { return o.GetGeneration() == retemplated }

// MarkRetemplated makes meta, which is for the manifest written, say so if its templates are not those of stored.
func MarkRetemplated(meta metav1.Object, written, stored Object) {
	same := func(a, b *corev1.PodTemplateSpec) bool { return equality.Semantic.DeepEqual(a.Spec, b.Spec) }
	if !slices.EqualFunc(TemplatesOf(written), TemplatesOf(stored), same) {
		meta.SetGeneration(retemplated)
	}
}
