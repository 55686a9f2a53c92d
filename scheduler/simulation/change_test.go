package simulation_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func TestDeletingAnOwnerTakesWhatItOwns(t *testing.T) {
	sim := start(t, node("a", 8), object("v1", "ResourceQuota", "q", "hard: {pods: 9}"), apps("Deployment", 2, 1))
	settle(t, sim)
	apply(t, sim, simulation.Delete(objectsOf(sim).Deployments().At(0)))
	c := objectsOf(sim)
	want(t, "objects left", c.ReplicaSets().Len()+c.Pods().Len()+c.PodGroups().Len(), 0)
	want(t, "the quota's pods", c.ResourceQuotas().At(0).Status.Used.Pods().String(), "0")
}

func TestAJobsPodGroupFollowsIt(t *testing.T) {
	const jobs = "batch.volcano.sh/v1alpha1"
	sim := start(t, node("a", 2), vcjob("j", task("w", 3, 1, "minAvailable: 1"), "minAvailable: 3"))
	want(t, "at first", settle(t, sim), "")
	apply(t, sim, patch("scheduling.volcano.sh/v1beta1", "PodGroup", "j", `{"spec":{"minMember":1}}`))
	want(t, "a patch of the PodGroup", settle(t, sim), "")
	apply(t, sim, patch(jobs, "Job", "j", `{"spec":{"minAvailable":2}}`))
	want(t, "a patch of the Job", settle(t, sim), "+j-w-0 +j-w-1")
}

func TestBadChangesAreNamed(t *testing.T) {
	in := read(t, object("v1", "Pod", "p", podSpec(1)))
	for _, test := range []struct {
		change simulation.Change
		want   string
	}{
		{patch("v1", "Pod", "gone", "{}"), "patch Pod lab/gone: no such object"},
		{patch("v1", "Pod", "p", `{"metadata":{"name":"q"}}`), "the result is another object"},
		{patch("v1", "Pod", "p", `{"spec":{"containers":7}}`), "spec.containers"},
		{simulation.Change{Op: simulation.OpDelete, APIVersion: "v1", Kind: "Node", Name: "gone"}, "delete Node gone: no such object"},
		{simulation.Change{Op: "move"}, "the operations are"},
	} {
		if _, err := simulation.Apply(in, test.change); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

var agent = withMeta(object("v1", "Pod", "agent", "nodeName: a, containers: [{name: c, resources: {requests: {cpu: 1}}}]"),
	"ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent}]")

func TestDrainMovesAllButTheNodesOwnPods(t *testing.T) {
	sim := start(t, node("a", 8), agent, vcjob("j", task("w", 1, 2)))
	settle(t, sim)
	apply(t, sim, create(t, node("b", 8)))
	if err := sim.Apply(simulation.Drain("a")); err != nil {
		t.Fatal(err)
	}
	settle(t, sim)
	want(t, "the job's pod", objectsOf(sim).Pods().Get("lab", "j-w-0").Node, "b")
	want(t, "the DaemonSet's pod", objectsOf(sim).Pods().Get("lab", "agent").Node, "a")
}

func TestNewNodesAreHealthyAndLeaveRoomForDaemonSets(t *testing.T) {
	model := strings.Replace(node("a", 8), "status:", "spec: {unschedulable: true, taints: "+
		"[{key: node.kubernetes.io/unschedulable, effect: NoSchedule}, {key: dedicated, effect: NoSchedule}]}, status:", 1)
	c := read(t, model, node("a-new-1", 8), agent).Cluster
	added := simulation.NodesLike(c, c.Nodes().Get("", "a"), 1)
	twin := added[0].(*corev1.Node)
	if len(added) != 1 || cluster.NameOf(twin) != "a-new-2" || twin.Labels[corev1.LabelHostname] != twin.Name ||
		twin.Spec.Unschedulable || len(twin.Spec.Taints) != 1 || twin.Status.Allocatable.Cpu().Value() != 7 {
		t.Errorf("got %+v", added)
	}
}
