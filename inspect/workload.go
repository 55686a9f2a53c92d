package inspect

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Workload is a job as its owner knows it: the top owner, with the one gang
// of it that an answer is about.
type Workload struct {
	// Owner is the top owner, which is the PodGroup or a pod if nothing owns
	// it. It may be known only from an owner reference.
	Owner cluster.Key
	// Group is the gang's "namespace/name", or empty if nothing names one.
	Group string
	// PodGroup is nil if it does not exist.
	PodGroup *vcscheduling.PodGroup
	// Pods holds the gang's pods or, without a Group, the owner's; Waiting
	// those that still need a node. Both are sorted by name.
	Pods, Waiting []*cluster.Pod
	// OtherGroups names the owner's other gangs, such as a Deployment's during
	// a rollout.
	OtherGroups []string
}
