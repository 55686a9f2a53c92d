package draft

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Keeper says what has the last word on a PodGroup's spec.
type Keeper uint8

// The keepers.
const (
	// Nobody undoes a patch of the PodGroup.
	Nobody Keeper = iota
	// PodGroupController made it for pods without one. Under a ReplicaSet or a
	// StatefulSet it makes the spec anew, from the owner, as pods are replaced.
	PodGroupController
	// VolcanoJob has it follow the Job.
	VolcanoJob
	// Operator is any other owner, which is taken to undo a patch.
	Operator
)

// KeeperOf returns what keeps a PodGroup whose top owner is given.
func KeeperOf(c *cluster.Cluster, group *vcscheduling.PodGroup, top cluster.Key) Keeper {
	switch {
	case top.Kind == cluster.KindVolcanoJob && c.Get(top) != nil:
		return VolcanoJob
	case len(group.OwnerReferences) == 0:
		return Nobody
	case isAutomatic(group.Name):
		return PodGroupController
	case top.Kind == cluster.KindPod:
		return Nobody
	}
	return Operator
}
