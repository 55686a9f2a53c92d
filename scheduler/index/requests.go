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
	dropsSidecars := p.SidecarsUnknown && len(pod.Spec.InitContainers) > 0
	dropsResize := p.ResizeUnknown && pod.Resized()
	dropsPodLevel := p.PodLevelRequestUnknown && pod.Spec.Resources != nil
	movesOverhead := p.InitWithoutOverhead && len(pod.Spec.InitContainers) > 0 && len(pod.Spec.Overhead) > 0
	if !dropsSidecars && !dropsResize && !dropsPodLevel && !movesOverhead {
		return pod.Requests()
	}
	known, spec := *pod, *pod.Spec
	known.Spec = &spec
	if dropsSidecars {
		spec.InitContainers = slices.Clone(spec.InitContainers)
		for i := range spec.InitContainers {
			spec.InitContainers[i].RestartPolicy = nil
		}
	}
	if dropsResize {
		known.Status = corev1.PodStatus{}
	}
	if dropsPodLevel {
		spec.Resources = nil
	}
	if movesOverhead {
		overhead := corev1.Container{Resources: corev1.ResourceRequirements{Requests: spec.Overhead}}
		spec.Containers, spec.Overhead = append(slices.Clip(spec.Containers), overhead), nil
	}
	return known.RequestsOr(nil)
}
