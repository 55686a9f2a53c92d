package operators

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
)

// added returns a container that an operator adds to a pod. Which image it has is up to the operator.
func added(name string, requests, limits corev1.ResourceList) corev1.Container {
	return corev1.Container{Name: name, Image: name, Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits}}
}

func cpuAndMemory(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// addContainers adds n times what a template's containers request, with a limit in place
// of each request that is absent. Init containers, sidecars and overhead do not count.
func addContainers(sum corev1.ResourceList, template *corev1.PodTemplateSpec, n int32) {
	for _, container := range template.Spec.Containers {
		amounts := corev1.ResourceList{}
		maps.Copy(amounts, container.Resources.Limits)
		maps.Copy(amounts, container.Resources.Requests)
		cluster.AddTo(sum, amounts, n)
	}
}
