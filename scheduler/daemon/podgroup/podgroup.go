// Package podgroup ties pods to PodGroups, and reads and sets their phases.
package podgroup

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Of returns the "namespace/name" of the PodGroup that a pod names.
func Of(pod *cluster.Pod) string { return pod.Namespace + "/" + pod.Group() }

// Pending reports whether a PodGroup has yet to be admitted.
func Pending(group *vcscheduling.PodGroup) bool {
	return group.Status.Phase == "" || group.Status.Phase == vcscheduling.PodGroupPending
}

// InPhase returns a copy of group in the given phase.
func InPhase(group *vcscheduling.PodGroup, phase vcscheduling.PodGroupPhase) *vcscheduling.PodGroup {
	moved := *group
	moved.Status.Phase = phase
	return &moved
}
