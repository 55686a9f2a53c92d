package simulation

import corev1 "k8s.io/api/core/v1"

// InService returns a node as it is once back from repair: healthy and uncordoned.
func InService(node *corev1.Node) *corev1.Node {
	back := *node
	back.Spec.Unschedulable, back.Spec.Taints, back.Status.Conditions = false, lastingTaints(node), nil
	return &back
}
