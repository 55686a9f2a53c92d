package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func sessionsRun(ctx context.Context, sim *simulation.Simulation, sessions int, more func(ran int) bool) (ran int, err error) {
	err = sim.Run(ctx, simulation.Options{Sessions: sessions}, func(*scheduler.Result) bool {
		ran++
		return more(ran)
	})
	return ran, err
}

func TestARunEndsWhenSettledToldOrCancelled(t *testing.T) {
	base := start(t, node("a", 8), vcjob("j", task("w", 1, 2)))
	always := func(int) bool { return true }
	sim := must(base.Fork())
	untilSettled := must(sessionsRun(t.Context(), sim, 0, always))
	want(t, "settled", sim.Settled(), true)
	want(t, "sessions until it settles", untilSettled > 2 && untilSettled < simulation.MaxSessions, true)
	want(t, "sessions when counted", must(sessionsRun(t.Context(), must(base.Fork()), 25, always)), 25)
	want(t, "sessions when told", must(sessionsRun(t.Context(), must(base.Fork()), 0, func(int) bool { return false })), 1)

	ctx, cancel := context.WithCancel(t.Context())
	ran, err := sessionsRun(ctx, must(base.Fork()), 25, func(int) bool {
		cancel()
		return true
	})
	if ran != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled in the first session, it ran %d and gave %v", ran, err)
	}
}

func TestAForkLeavesItsOriginAlone(t *testing.T) {
	quota := object("v1", "ResourceQuota", "q", "hard: {requests.cpu: 2}")
	base := start(t, node("a", 8), quota, vcjob("j", task("w", 2, 2), "minAvailable: 1"))
	want(t, "at first", settle(t, base), "+j-w-0")
	fork := must(base.Fork(simulation.Changes(patch("v1", "ResourceQuota", "q", `{"spec":{"hard":{"requests.cpu":"4"}}}`))))
	want(t, "the fork", settle(t, fork), "+j-w-1")
	want(t, "the fork's denials", len(fork.Denials()), 0)
	want(t, "the origin's denials", len(base.Denials()), 1)
	want(t, "the origin", census(base), "Running 2:1")
}

func TestAQueueThatArrivesWakesEveryNamespace(t *testing.T) {
	sim := start(t, node("a", 8), vcjob("j", task("w", 1, 2), "queue: late"),
		"{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}}")
	want(t, "without the queue", settle(t, sim), "")
	late := read(t, "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: late}}").Cluster.Queues().Get("", "late")
	want(t, "with it", settle(t, must(sim.Fork(simulation.Add(late)))), "+j-w-0")
}

func TestAnEditElsewhereDoesNotHurryTheControllers(t *testing.T) {
	sim := start(t, node("a", 8), apps("Deployment", 4, 1))
	settle(t, sim)
	apply(t, sim, patch("apps/v1", "Deployment", "web", `{"spec":{"template":{"metadata":{"labels":{"v":"2"}}}}}`))
	for !sim.Settled() {
		want(t, "the same objects", must(sim.Fork(simulation.Seed(1))).Cluster() == sim.Cluster(), true)
		sim.Step(scheduler.Options{Untraced: true})
	}
}

func TestALostNodeTakesItsOwnPodsWithIt(t *testing.T) {
	sim := start(t, node("a", 8), agent, vcjob("j", task("w", 1, 2)))
	settle(t, sim)
	sim = must(sim.Fork(simulation.Lose("a")))
	want(t, "nodes", sim.Cluster().Nodes().Len(), 0)
	want(t, "pods", census(sim), "Pending 2:1")
}

func TestWrittenAndMadeClaimsGetTheNewestDefaultClass(t *testing.T) {
	class := func(name, year string) string {
		return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: p, metadata: {name: " + name + ", creationTimestamp: " +
			year + `-01-01T00:00:00Z, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`
	}
	const size = "resources: {requests: {storage: 1Gi}}"
	claims := start(t, class("a", "2024"), class("b", "2025"), object("v1", "PersistentVolumeClaim", "written", size),
		vcjob("j", task("w", 1, 1), "volumes: [{mountPath: /data, volumeClaim: {"+size+"}}]")).Cluster().Claims()
	want(t, "claims", claims.Len(), 2)
	for claim := range claims.All() {
		want(t, claim.Name, *claim.Spec.StorageClassName, "b")
	}
}

func TestEveryAccessorSeesTheLastSession(t *testing.T) {
	quota := object("v1", "ResourceQuota", "q", "hard: {pods: 1}")
	for name, seesIt := range map[string]func(*simulation.Simulation) bool{
		"Cluster":   func(s *simulation.Simulation) bool { return s.Cluster().Pods().Len() == 1 },
		"Scheduler": func(s *simulation.Simulation) bool { return len(s.Scheduler().JobPods("lab/j")) == 1 },
		"Denials":   func(s *simulation.Simulation) bool { return len(s.Denials()) == 1 },
		"Step":      func(s *simulation.Simulation) bool { return len(s.Step(scheduler.Options{}).Binds) == 1 },
		"Fork":      func(s *simulation.Simulation) bool { return len(must(s.Fork()).Denials()) == 1 },
		"Apply": func(s *simulation.Simulation) bool {
			return s.Apply(simulation.Seed(1)) == nil && len(s.Denials()) == 1
		},
	} {
		sim := start(t, node("a", 8), quota, vcjob("j", task("w", 2, 1), "minAvailable: 1"))
		sim.Step(scheduler.Options{})
		want(t, name, seesIt(sim), true)
	}
}

// Writing a queue, even unchanged, has the controllers look at every namespace.
func TestAnEditEndsAsAFullPassWould(t *testing.T) {
	dump, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump, "dump/quota.yaml")
	if err != nil {
		t.Fatal(err)
	}
	base := simulation.Start(must(scheduler.Prepare(dump)))
	edits := map[string]simulation.Edit{}
	for o := range dump.Cluster.All() {
		edits["delete "+cluster.KeyOf(o).String()] = simulation.Changes(simulation.Delete(o))
	}
	for node := range dump.Cluster.Nodes().All() {
		edits["drain "+node.Name], edits["lose "+node.Name] = simulation.Drain(node.Name), simulation.Lose(node.Name)
		edits["copy "+node.Name] = simulation.Add(simulation.NodesLike(dump.Cluster, node, 1)...)
	}
	for name, edit := range edits {
		local := must(base.Fork(edit))
		full := must(base.Fork(edit, simulation.Add(local.Cluster().Queues().At(0))))
		same := slices.EqualFunc(slices.Collect(local.Cluster().All()), slices.Collect(full.Cluster().All()), cluster.Same)
		if !same || !reflect.DeepEqual(local.Denials(), full.Denials()) {
			t.Errorf("%s: a full pass ends otherwise", name)
		}
	}
	want(t, "the origin's objects", base.Cluster(), dump.Cluster)
}

func TestNodesThatComeWithOtherPodsAreOfAnotherKind(t *testing.T) {
	static := func(node string) string {
		return withMeta(object("v1", "Pod", "proxy-"+node, podSpec(1, "nodeName: "+node)), "annotations: {kubernetes.io/config.mirror: x}")
	}
	c := read(t, node("a", 8), node("b", 8), node("c", 8), node("d", 8), node("e", 8), agent, static("b"), static("c")).Cluster
	want(t, "kinds", fmt.Sprint(lists.Map(simulation.KindsOfNode(c), (*corev1.Node).GetName)), "[a b d]")
}

func TestQuotasCountThePodsOfNewNodesOnce(t *testing.T) {
	quota := inState("used: {pods: 1}", object("v1", "ResourceQuota", "q", "hard: {pods: 9}"))
	sim := start(t, node("a", 8), agent, quota)
	used := func(s *simulation.Simulation) int64 {
		return s.Cluster().ResourceQuotas().At(0).Status.Used.Pods().Value()
	}
	sim = must(sim.Fork(simulation.Add(simulation.NodesLike(sim.Cluster(), sim.Cluster().Nodes().At(0), 1)...)))
	want(t, "with the node", used(sim), 2)
	want(t, "without it", used(must(sim.Fork(simulation.Lose("a-new-1")))), 1)
}
