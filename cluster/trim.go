package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Trim returns what scheduling and explanations read of an API object, in the
// type a [Cluster] holds. It leaves o unchanged.
func Trim(o Object) Object {
	if pod, ok := o.(*corev1.Pod); ok {
		return NewPod(pod)
	}
	return o
}

func trimMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.ManagedFields = nil
	return meta
}

func trimPodSpec(spec *corev1.PodSpec) corev1.PodSpec {
	trimmed := *spec
	trimmed.NodeName = ""
	return trimmed
}

func trimPodStatus(status *corev1.PodStatus, _ *corev1.PodSpec) corev1.PodStatus {
	return *status
}
