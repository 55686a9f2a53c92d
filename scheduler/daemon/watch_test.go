package daemon

import (
	"maps"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

// A new row of the table of kinds is watched at once. If no session runs without
// it, a scheduler under a role that does not grant it never starts.
func TestOnlyWhatTheRolesGrantIsWaitedFor(t *testing.T) {
	watched := map[cluster.Need][]cluster.Kind{}
	for _, q := range new(Options).queries() {
		info, _ := q.Kind.Info()
		watched[info.Need] = append(watched[info.Need], q.Kind)
	}
	want := map[cluster.Need][]cluster.Kind{
		cluster.ForSessions: {
			cluster.KindNode, cluster.KindPod, cluster.KindPodGroup, cluster.KindQueue, cluster.KindNamespace,
			cluster.KindPriorityClass, cluster.KindResourceQuota, cluster.KindDisruptionBudget,
			cluster.KindVolume, cluster.KindClaim, cluster.KindStorageClass, cluster.KindCSINode,
			cluster.KindService, cluster.KindReplicationController, cluster.KindReplicaSet, cluster.KindStatefulSet,
		},
		cluster.ForAccuracy: {cluster.KindAttachment},
		cluster.ForAnswers: {
			cluster.KindVolcanoJob, cluster.KindDeployment, cluster.KindBatchJob, cluster.KindEvent, cluster.KindConfigMap,
			cluster.KindLimitRange, cluster.KindRuntimeClass,
		},
	}
	sameKinds := func(a, b []cluster.Kind) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	if !maps.EqualFunc(watched, want, sameKinds) {
		t.Errorf("it watches %v, want %v; see to the roles in deploy/ and in Volcano's chart", watched, want)
	}
}
