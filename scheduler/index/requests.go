package index

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// requestsOf returns what the release takes pod to request, which is what
// Kubernetes says of the pod without the fields that the release does not know.
func (ix *Index) requestsOf(pod *cluster.Pod) corev1.ResourceList {
	p := ix.Profile
	fields := unknown{
		sidecars: p.SidecarsUnknown && len(pod.Spec.InitContainers) > 0,
		resize:   p.ResizeUnknown && pod.Resized(),
		podLevel: p.PodLevelRequestUnknown && pod.Spec.Resources != nil,
	}
	movesOverhead := p.InitWithoutOverhead && len(pod.Spec.InitContainers) > 0 && len(pod.Spec.Overhead) > 0
	if fields == (unknown{}) && !movesOverhead {
		return pod.Requests()
	}
	known := without(pod, fields)
	if spec := known.Spec; movesOverhead {
		overhead := corev1.Container{Resources: corev1.ResourceRequirements{Requests: spec.Overhead}}
		spec.Containers, spec.Overhead = append(slices.Clip(spec.Containers), overhead), nil
	}
	return known.RequestsOr(nil)
}
