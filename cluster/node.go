package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ConditionTaintPrefix begins the taints that Kubernetes gives a node for its state.
const ConditionTaintPrefix = "node.kubernetes.io/"

// ParseTaint reads a taint as Kubernetes prints it: key=value:effect.
func ParseTaint(printed string) corev1.Taint {
	pair, effect, _ := strings.Cut(printed, ":")
	key, value, _ := strings.Cut(pair, "=")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

// LostDevices returns how many of each device a node has and does not offer. A kubelet
// reserves part of its own resources, but leaves out a device only if it is unhealthy.
func LostDevices(node *corev1.Node) (lost Resources) {
	for name, capacity := range node.Status.Capacity {
		if allocatable := node.Status.Allocatable[name]; strings.Contains(string(name), "/") && allocatable.Cmp(capacity) < 0 {
			lost = append(lost, Amount{name, capacity.AsFloat64Slow() - allocatable.AsFloat64Slow()})
		}
	}
	slices.SortFunc(lost, func(a, b Amount) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return lost
}

// AllocatableIfHealthy returns what a node would offer with its [LostDevices] back.
func AllocatableIfHealthy(node *corev1.Node) corev1.ResourceList {
	allocatable := corev1.ResourceList{}
	AddTo(allocatable, node.Status.Allocatable, 1)
	for _, lost := range LostDevices(node) {
		allocatable[lost.Name] = node.Status.Capacity[lost.Name]
	}
	return allocatable
}
