package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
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
