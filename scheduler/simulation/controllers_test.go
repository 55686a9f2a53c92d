package simulation_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func TestControllersMakeThePodsInTheirOrder(t *testing.T) {
	launcher := task("launcher", 1, 1, "dependsOn: {name: [worker]}")
	for _, test := range []struct{ name, workload, want string }{
		{"a Job's pods", vcjob("j", task("worker", 2, 1)), "+j-worker-0 +j-worker-1"},
		{"a task that depends on another", vcjob("j", task("worker", 2, 1)+", "+launcher, "minAvailable: 2"), "+j-worker-0 +j-worker-1 | +j-launcher-0"},
		{"a dependent task within the minimum", vcjob("j", task("worker", 2, 1)+", "+launcher), ""},
		{"a Job without its queue", vcjob("j", task("worker", 1, 1), "queue: gone"), ""},
		{"a Job without its claim", vcjob("j", task("worker", 1, 1), "volumes: [{mountPath: /d, volumeClaimName: gone}]"), ""},
		{"an aborted Job", inState("state: {phase: Aborted}", vcjob("j", task("worker", 1, 1))), ""},
		{"a StatefulSet", apps("StatefulSet", 2, 1), "+web-0 | +web-1"},
		{"a parallel StatefulSet", apps("StatefulSet", 2, 1, "podManagementPolicy: Parallel", "ordinals: {start: 5}"), "+web-5 +web-6"},
		{"a ReplicaSet", apps("ReplicaSet", 2, 1), "+web-0 +web-1"},
		{"a gang by annotation", withMeta(apps("ReplicaSet", 3, 3), "annotations: {scheduling.volcano.sh/group-min-member: '3'}"), ""},
		{"a batch Job", inState("succeeded: 3", object("batch/v1", "Job", "j", "parallelism: 3, completions: 5", template(1))), "+j-0 +j-1"},
		{"a suspended batch Job", object("batch/v1", "Job", "j", "suspend: true", template(1)), ""},
		{"a bare pod", object("v1", "Pod", "p", podSpec(1)), "+p"},
	} {
		want(t, test.name, settle(t, start(t, node("a", 8), test.workload)), test.want)
	}
}

func TestAJobGetsPodsOnlyOnceAdmitted(t *testing.T) {
	sim := start(t, node("a", 8), vcjob("j", task("worker", 2, 1)))
	want(t, "pods before a session", objectsOf(sim).Pods().Len(), 0)
	want(t, "pods foreseen", len(simulation.PodsFor(objectsOf(sim), objectsOf(sim).PodGroups().At(0))), 2)
	sim.Step(scheduler.Options{})
	want(t, "pods after it", census(sim), "Pending 1:2")
}

func TestMinResourcesFollowPriorityAndIgnoreLimits(t *testing.T) {
	limited := strings.Replace(task("gpu", 2, 5), "resources: {", "resources: {limits: {nvidia.com/gpu: 1}, ", 1)
	first := strings.Replace(limited, "schedulerName", "priorityClassName: urgent, schedulerName", 1)
	for _, test := range []struct{ name, job, cpu string }{
		{"all", vcjob("j", task("cpu", 2, 1)+", "+limited), "12"},
		{"below the tasks' minimums", vcjob("j", task("cpu", 2, 1)+", "+first, "minAvailable: 3"), "11"},
		{"above them", vcjob("j", task("cpu", 3, 1, "minAvailable: 1")+", "+task("big", 3, 5, "minAvailable: 1"), "minAvailable: 3"), "7"},
	} {
		minimum := *simulation.Reconcile(read(t, urgent, test.job)).Cluster.PodGroups().At(0).Spec.MinResources
		want(t, test.name, minimum.Cpu().String(), test.cpu)
		if _, counted := minimum["nvidia.com/gpu"]; counted {
			t.Errorf("%s: a limit counts in %v", test.name, minimum)
		}
	}
}

// The dump's PodGroups and pods are the real controller's work.
func TestJobsGetWhatVolcanosControllerMade(t *testing.T) {
	dump, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump)
	if err != nil {
		t.Fatal(err)
	}
	if changed := dump.Cluster.Diff(simulation.Reconcile(dump).Cluster); !changed.Empty() {
		t.Errorf("the first pass changes a dump: %v", changed)
	}
	compared := 0
	for made := range dump.Cluster.PodGroups().All() {
		job := dump.Cluster.VolcanoJobs().Get(made.Namespace, dump.Cluster.TopOwner(made).Name)
		if job == nil {
			continue
		}
		written := job.DeepCopy()
		written.ResourceVersion, written.Status.State.Phase = "", "Pending"
		ours := simulation.Reconcile(cluster.Input{Cluster: cluster.New(written, dump.Cluster.Queues().Get("", job.Spec.Queue))}).Cluster
		group := ours.PodGroups().Named(cluster.NameOf(made))
		if compared++; group == nil || !equality.Semantic.DeepEqual(group.Spec, made.Spec) {
			t.Fatalf("%s: got %+v, Volcano made %+v", job.Name, group, made.Spec)
		}
		for _, pod := range simulation.PodsFor(ours, group) {
			if same := dump.Cluster.Pods().Named(cluster.NameOf(pod)); same != nil &&
				(same.Group() != pod.Group() || same.Role() != pod.Role() || !equality.Semantic.DeepEqual(same.Requests(), pod.Requests())) {
				t.Errorf("%s: got %+v, Volcano made %+v", pod.Name, pod, same)
			}
		}
	}
	if compared < 10 {
		t.Errorf("only %d Jobs were compared", compared)
	}
}

func TestPodsThatARealControllerDidNotMakeStayUnmade(t *testing.T) {
	refusalsWith := func(paths ...string) []simulation.Denial {
		in, _, err := cluster.ReadFS(fixtures.FS, paths...)
		if err != nil {
			t.Fatal(err)
		}
		sim := simulation.Start(must(scheduler.Prepare(in)))
		want(t, "decisions", settle(t, sim), "")
		return sim.Denials()
	}
	if r := refusalsWith(fixtures.Dump); len(r) != 1 || !r[0].Unexplained || r[0].Pods != 2 {
		t.Errorf("without the quota: %+v", r)
	}
	if r := refusalsWith(fixtures.Dump, "dump/quota.yaml"); len(r) != 1 || r[0].Quota.Name != "compute" || r[0].Unexplained {
		t.Errorf("with the quota: %+v", r)
	}
}

func TestQuotasRefusePodsUntilRaised(t *testing.T) {
	sim := start(t, node("a", 8), object("v1", "ResourceQuota", "q", "hard: {requests.cpu: 3}"), apps("ReplicaSet", 3, 2))
	want(t, "decisions", settle(t, sim), "+web-0")
	short := sim.Denials()[0].Short["requests.cpu"]
	want(t, "shortfall", short.String(), "3")
	apply(t, sim, patch("v1", "ResourceQuota", "q", `{"spec":{"hard":{"requests.cpu":"6"}}}`))
	want(t, "once raised", settle(t, sim), "+web-1 +web-2")
	want(t, "refusals", len(sim.Denials()), 0)
}

func TestAdmissionRefusesPods(t *testing.T) {
	for _, test := range []struct{ name, quota, spec, want string }{
		{"unstated limit", "hard: {limits.memory: 1Ti}", "", "ResourceQuota q requires every container to state limits.memory, and container main does not"},
		{"scope that covers", "hard: {pods: 0}, scopes: [NotBestEffort]", "", "they would exceed ResourceQuota q"},
		{"scope that does not", "hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}]}", "", ""},
		{"no limits at all", "", "", ""},
		{"missing class", "", "priorityClassName: gone, ", "PriorityClass gone does not exist"},
	} {
		sim := start(t, node("a", 8), urgent, object("v1", "ResourceQuota", "q", test.quota),
			strings.Replace(apps("ReplicaSet", 1, 1), "schedulerName", test.spec+"schedulerName", 1))
		settle(t, sim)
		want(t, test.name, append(sim.Denials(), simulation.Denial{})[0].Reason, test.want)
	}
}

func TestRollouts(t *testing.T) {
	const larger = `{"spec":{"template":{"spec":{"containers":[{"name":"main","resources":{"requests":{"cpu":"3"}}}]}}}}`
	for _, test := range []struct {
		name, strategy string
		cpu            int
		want           string
	}{
		{"with room", "", 16, "Running 3:2"},
		{"without room for the surge", "", 6, "Pending 3:1 Running 2:2"},
		{"that may go below its replicas", "rollingUpdate: {maxSurge: 0, maxUnavailable: 1}", 6, "Running 3:2"},
		{"by recreating", "type: Recreate", 6, "Running 3:2"},
	} {
		sim := start(t, node("a", test.cpu), apps("Deployment", 2, 2, "strategy: {"+test.strategy+"}"))
		settle(t, sim)
		apply(t, sim, patch("apps/v1", "Deployment", "web", larger))
		settle(t, sim)
		want(t, test.name, census(sim), test.want)
		if !strings.Contains(test.want, "Pending") {
			want(t, test.name+": PodGroups", objectsOf(sim).PodGroups().Len(), 1)
		}
	}
}

func TestEvictedPodsAreReplacedByTheirOwners(t *testing.T) {
	bare := object("v1", "Pod", "p", podSpec(4))
	for _, test := range []struct{ name, victim, want string }{
		{"a Job", vcjob("low", task("w", 2, 2)), "Pending 2:1 Running 1:1 Running 2:1"},
		{"a Job that aborts", vcjob("low", task("w", 2, 2), "policies: [{event: PodEvicted, action: AbortJob}]"), "Running 1:1"},
		{"a Job that restarts", vcjob("low", task("w", 2, 2), "policies: [{event: PodEvicted, action: RestartJob}]"), "Pending 2:2 Running 1:1"},
		{"a task that restarts", vcjob("low", task("w", 2, 2), "policies: [{event: PodEvicted, action: RestartTask}]"), "Pending 2:2 Running 1:1"},
		{"a Job out of retries", vcjob("low", task("w", 2, 2), "maxRetry: 1, policies: [{event: '*', action: RestartPod}]"), "Running 1:1"},
		{"a bare pod", bare, "Running 1:1"},
		{"an operator", withMeta(bare, "ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: r}]"), "Pending 4:1 Running 1:1"},
	} {
		sim := start(t, node("a", 4), urgent, preempting, test.victim)
		settle(t, sim)
		apply(t, sim, create(t, vcjob("high", task("w", 1, 1), "priorityClassName: urgent")))
		settle(t, sim)
		want(t, test.name, census(sim), test.want)
	}
}

func TestTerminatingPodsGoUnlessOverdue(t *testing.T) {
	for deleted, decisions := range map[string]string{"2026-01-05T12:00:20Z": "+p", "2026-01-05T09:00:00Z": ""} {
		leaving := withMeta(object("v1", "Pod", "old", podSpec(4, "nodeName: a")), "deletionTimestamp: '"+deleted+"'")
		want(t, deleted, settle(t, start(t, node("a", 4), leaving, object("v1", "Pod", "p", podSpec(4)))), decisions)
	}
}

func TestClaimsAreMadeAndBound(t *testing.T) {
	const claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: c, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: c, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}"
	class := func(fields string) string {
		return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: c}, " + fields + "}"
	}
	const driver = "{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: example.com/disk, nodeID: a}]}}"
	want(t, "provisioned", settle(t, start(t, node("a", 8), driver, class("provisioner: example.com/disk"), apps("StatefulSet", 2, 1, claims))), "+web-0 | +web-1")
	local := class("provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer")
	want(t, "one volume for two", settle(t, start(t, node("a", 8), local, volume, apps("StatefulSet", 2, 1, claims))), "+web-0")
}

func TestAsReadUndoesReconcile(t *testing.T) {
	in := read(t, object("v1", "ResourceQuota", "q", "hard: {pods: 9}"), apps("Deployment", 2, 1), vcjob("j", task("w", 1, 1)), object("v1", "Pod", "p", podSpec(1)))
	reconciled := simulation.Reconcile(in)
	if again := reconciled.Cluster.Diff(simulation.Reconcile(reconciled).Cluster); !again.Empty() || reconciled.Cluster.Pods().Len() != 3 {
		t.Errorf("%d pods, and a second pass changes %v", reconciled.Cluster.Pods().Len(), again)
	}
	if got := slices.Collect(simulation.AsRead(reconciled.Cluster).All()); !slices.EqualFunc(got, slices.Collect(in.Cluster.All()), cluster.Same) {
		t.Errorf("got %v", got)
	}
	sim := start(t, node("a", 8), apps("Deployment", 2, 1))
	settle(t, sim)
	want(t, "after sessions", simulation.AsRead(objectsOf(sim)), objectsOf(sim))
}

func TestOnlyAControllersPodsShareAnAutomaticGroup(t *testing.T) {
	for controller, groups := range map[string]int{"true": 1, "false": 2} {
		owner := "ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: r, controller: " + controller + "}]"
		sim := start(t, withMeta(object("v1", "Pod", "a", podSpec(1)), owner), withMeta(object("v1", "Pod", "b", podSpec(1)), owner))
		want(t, "groups with controller: "+controller, sim.Cluster().PodGroups().Len(), groups)
	}
}

func TestAStatefulSetRollsOutAChangedTemplate(t *testing.T) {
	for _, test := range []struct {
		name, strategy string
		cpu            int
		binds, pods    string
	}{
		{"from the last", "", 2, "+web-2 | +web-1 | +web-0", "Running 2:3"},
		{"until a pod waits", "", 4, "+web-2", "Pending 4:1 Running 1:1 Running 4:1"},
		{"down to the partition", "rollingUpdate: {partition: 2}", 2, "+web-2", "Running 1:2 Running 2:1"},
		{"not by itself", "type: OnDelete", 2, "", "Running 1:3"},
		{"not without a change", "", 1, "", "Running 1:3"},
	} {
		set := func(cpu int) string { return apps("StatefulSet", 3, cpu, "updateStrategy: {"+test.strategy+"}") }
		sim := start(t, node("a", 8), set(1))
		settle(t, sim)
		changed := must(simulation.Create(read(t, set(test.cpu)).Cluster.StatefulSets().At(0)))
		if err := sim.Apply(simulation.Changes(changed)); err != nil {
			t.Fatal(err)
		}
		want(t, test.name+": binds", settle(t, sim), test.binds)
		want(t, test.name+": pods", census(sim), test.pods)
	}
}
