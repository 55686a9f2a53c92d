package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Resized reports whether an in-place resize may set p's requests apart from
// those of its Spec.
func (p *Pod) Resized() bool {
	for _, statuses := range [...][]corev1.ContainerStatus{p.Status.ContainerStatuses, p.Status.InitContainerStatuses} {
		for i := range statuses {
			if statuses[i].Resources != nil {
				return true
			}
		}
	}
	return false
}

// Requests returns what p takes of a node. The result must not be changed.
func (p *Pod) Requests() corev1.ResourceList {
	if p.Resized() {
		return p.RequestsOr(nil)
	}
	return p.Spec.Requests
}

// RequestsOr is Requests with defaults for what a container does not request.
func (p *Pod) RequestsOr(defaults corev1.ResourceList) corev1.ResourceList {
	pod, options := p.API(), resourcehelper.PodResourcesOptions{NonMissingContainerRequests: defaults}
	if p.Status.AllocatedResources != nil {
		pod = p.asHeld()
	} else {
		// Only a trace has a resize without the total, and it was decided by this sum.
		options.UseStatusResources = true
	}
	return resourcehelper.PodRequests(pod, options)
}

// totalResize sets the pod-level status of a pod whose resize is under way or refused.
func (p *Pod) totalResize() {
	if p.Resized() || resourcehelper.IsPodResizeInfeasible(&corev1.Pod{Status: p.Status}) {
		p.Status.AllocatedResources = resourcehelper.PodRequests(p.asHeld(), resourcehelper.PodResourcesOptions{})
	}
}

// asHeld returns p with each container requesting the most that it has or is
// about to get. Volcano sums these, so one that grows is not set off against
// one that shrinks.
func (p *Pod) asHeld() *corev1.Pod {
	pod := p.API()
	refused := resourcehelper.IsPodResizeInfeasible(pod)
	hold := func(c *corev1.Container, statuses []corev1.ContainerStatus) {
		at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name })
		if at < 0 || statuses[at].Resources == nil {
			return
		}
		if refused {
			c.Resources.Requests = nil
		}
		c.Resources.Requests = largest(c.Resources.Requests, statuses[at].Resources.Requests, statuses[at].AllocatedResources)
	}
	spec := &pod.Spec
	spec.Containers, spec.InitContainers = slices.Clone(spec.Containers), slices.Clone(spec.InitContainers)
	for i := range spec.Containers {
		hold(&spec.Containers[i], p.Status.ContainerStatuses)
	}
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			hold(&spec.InitContainers[i], p.Status.InitContainerStatuses)
		}
	}
	return pod
}

func largest(lists ...corev1.ResourceList) corev1.ResourceList {
	most := corev1.ResourceList{}
	for _, list := range lists {
		for name, amount := range list {
			if known, ok := most[name]; !ok || amount.Cmp(known) > 0 {
				most[name] = amount
			}
		}
	}
	return most
}

// resized reports whether a container's status departs from what it requests.
func resized(status *corev1.ContainerStatus, requests corev1.ResourceList) bool {
	if status.Resources == nil {
		return false
	}
	differs := func(list corev1.ResourceList) bool { return !maps.EqualFunc(list, requests, resource.Quantity.Equal) }
	return differs(status.Resources.Requests) || len(status.AllocatedResources) > 0 && differs(status.AllocatedResources)
}
