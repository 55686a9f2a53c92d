package cluster

import vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

// Unadmitted reports whether a PodGroup has yet to be enqueued.
func Unadmitted(group *vcscheduling.PodGroup) bool {
	return group.Status.Phase == "" || group.Status.Phase == vcscheduling.PodGroupPending
}

// InPhase returns a copy of group in the given phase.
func InPhase(group *vcscheduling.PodGroup, phase vcscheduling.PodGroupPhase) *vcscheduling.PodGroup {
	moved := *group
	moved.Status.Phase = phase
	return &moved
}
