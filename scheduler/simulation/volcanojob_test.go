package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func onHostNetwork(tasks ...string) string {
	return strings.ReplaceAll(strings.Join(tasks, ", "), "schedulerName: volcano", "schedulerName: volcano, hostNetwork: true")
}

func TestPluginsAddToPods(t *testing.T) {
	pair := onHostNetwork(task("master", 1, 1), task("worker", 1, 1))
	for _, test := range []struct{ name, tasks, plugins, pods string }{
		{"pytorch", pair, "pytorch: []", "master [23456] worker [23456]"},
		{"pytorch off the host's network", task("master", 1, 1), "pytorch: []", "master []"},
		{"pytorch without its master", pair, "pytorch: [--master=chief]", "master [] worker []"},
		{"pytorch's arguments", pair, "pytorch: [--wait-master-image=x, --port, '99', --wait-master-enabled]", "master [99] worker [wait-for-master 99]"},
		{"mpi", pair, "mpi: [--port=2222]", "master [2222] worker [2222]"},
		{"mpi's master without workers", pair, "mpi: [--worker=none]", "master [] worker [22]"},
		{"ray", pair, "ray: [--head=master, --headContainer=main]", "master [6379 8265 10001] worker []"},
		{"ray without its head", pair, "ray: []", ""},
		{"those that open no port", pair, "tensorflow: [], ssh: [], svc: [], env: [], hcclrank: []", "master [] worker []"},
		{"a port in two containers", strings.ReplaceAll(pair, "containers: [", "containers: [{name: side, image: app}, "), "pytorch: []", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			sim := start(t, node("a", 8), node("b", 8), vcjob("j", test.tasks, "plugins: {"+test.plugins+"}"))
			settle(t, sim)
			var pods []string
			for pod := range objectsOf(sim).Pods().All() {
				var added []string
				for _, c := range pod.Spec.InitContainers {
					added = append(added, c.Name)
				}
				for _, port := range pod.Spec.Containers[0].Ports {
					added = append(added, fmt.Sprint(port.HostPort))
				}
				pods = append(pods, fmt.Sprint(pod.Role(), " ", added))
			}
			want(t, "pods", strings.Join(pods, " "), test.pods)
		})
	}
}

func TestNamesThatTheControllerMakesOfAJobs(t *testing.T) {
	const volume = "volumes: [{mountPath: /d, volumeClaim: {}}]"
	long := func(n int) string { return strings.Repeat("j", n) }
	for _, test := range []struct {
		name, spec string
		replicas   int
		refused    bool
	}{
		{"v1.2", "plugins: {env: []}", 1, false}, {"v1.2", "plugins: {svc: []}", 1, true}, {"v1.2", "plugins: {ssh: []}", 1, true},
		{"v1.2", volume, 1, true}, {long(50), volume, 1, false}, {long(51), volume, 1, true},
		{long(54), "plugins: {ray: [--head=w]}", 1, false}, {long(55), "plugins: {ray: [--head=w]}", 1, true},
		{long(59), "plugins: {svc: []}", 10, false}, {long(59), "plugins: {svc: []}", 11, true},
	} {
		job := read(t, vcjob(test.name, task("w", test.replicas, 1), test.spec)).Cluster.VolcanoJobs().Get("lab", test.name)
		want(t, fmt.Sprint(test.name, " with ", test.spec), len(admission.PluginFaults(job, nil)) > 0, test.refused)
	}
}

func TestOnlyAJobYetToBeSubmittedIsRefused(t *testing.T) {
	job := vcjob("j", task("w", 1, 1), "plugins: {unheard: []}")
	want(t, "as a manifest", settle(t, start(t, node("a", 8), job)), "")
	want(t, "in the cluster", settle(t, start(t, node("a", 8), inState("state: {phase: Pending}", job))), "+j-w-0")
}

func TestQuotasCountWhatComesWithAJob(t *testing.T) {
	job := vcjob("j", task("master", 1, 1), "plugins: {mpi: []}",
		"volumes: [{mountPath: /d, volumeClaim: {storageClassName: fast, resources: {requests: {storage: 2Gi}}}}]")
	for hard, admitted := range map[string]bool{
		"services: 1, secrets: 1, configmaps: 1, persistentvolumeclaims: 1, requests.storage: 2Gi": true,
		"services: 0": false, "count/secrets: 0": false, "count/jobs.batch.volcano.sh: 0": false, "requests.storage: 1Gi": false,
		"fast.storageclass.storage.k8s.io/requests.storage: 1Gi": false, "slow.storageclass.storage.k8s.io/requests.storage: 1Gi": true,
	} {
		sim := start(t, node("a", 8), job, object("v1", "ResourceQuota", "q", "hard: {"+hard+"}"))
		want(t, hard, objectsOf(sim).PodGroups().Len() == 1, admitted)
	}
}

func TestTheQueueOfANewPodGroup(t *testing.T) {
	const (
		annotated = "{apiVersion: v1, kind: Namespace, metadata: {name: lab, annotations: {scheduling.volcano.sh/queue-name: team}}}"
		team      = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}}"
	)
	moved := []string{
		withMeta(inState("state: {phase: Completed}", vcjob("old", task("w", 1, 1))), "uid: u"),
		object("scheduling.volcano.sh/v1beta1", "PodGroup", "old-u", "queue: team"),
	}
	for _, test := range []struct {
		name, queue string
		objects     []string
	}{
		{"--default-queue is not asked", "default", nil},
		{"an annotation that nothing shows to be read", "default", []string{annotated}},
		{"an annotation that moved another", "team", append(moved, annotated)},
	} {
		in := read(t, append(test.objects, team, vcjob("j", task("w", 1, 1)), apps("Deployment", 1, 1))...)
		in.Setup.DefaultQueue = "team"
		made := lists.Filter(slices.Collect(simulation.Reconcile(in).Cluster.Of(cluster.KindPodGroup).All()), simulation.Simulated)
		want(t, test.name+": PodGroups", len(made), 2)
		for _, group := range made {
			want(t, test.name+": "+group.GetName(), group.(*vcscheduling.PodGroup).Spec.Queue, test.queue)
		}
	}
}

func TestPoliciesReactToAnEviction(t *testing.T) {
	on := func(action string) string { return "policies: [{event: PodEvicted, action: " + action + "}]" }
	const partitions = "partitionPolicy: {totalPartitions: 2, partitionSize: 2}"
	for _, test := range []struct{ name, ofTask, ofJob, reaction string }{
		{"none", "maxRetry: 3", "policies: [{event: PodFailed, action: AbortJob}]", ""},
		{"a pod", "maxRetry: 3", on("RestartPod"), "RestartPod Restarting 0s []"},
		{"a partition", partitions, on("RestartPartition"), "RestartPartition Restarting 0s [j-w-3]"},
		{"a task, before the job's", on("RestartTask"), on("AbortJob"), "RestartTask Restarting 0s [j-w-0 j-w-1 j-w-3]"},
		{"any event", "maxRetry: 3", "policies: [{event: '*', action: RestartJob}]", "RestartJob Restarting 0s [j-ps-0 j-w-0 j-w-1 j-w-3]"},
		{"the last retry", on("RestartPod"), "maxRetry: 1", "RestartPod Failed 0s [j-ps-0 j-w-0 j-w-1 j-w-3]"},
		{"after a while", on("RestartTask, timeout: 5m"), on("AbortJob"), "RestartTask Restarting 5m0s [j-w-0 j-w-1 j-w-3]"},
		{"the end", "maxRetry: 3", on("TerminateJob"), "TerminateJob Terminated 0s [j-ps-0 j-w-0 j-w-1 j-w-3]"},
	} {
		sim := start(t, node("a", 8), vcjob("j", task("ps", 1, 1)+", "+task("w", 4, 1, test.ofTask), test.ofJob))
		settle(t, sim)
		c, got := objectsOf(sim), ""
		for _, r := range simulation.Reactions(c, []*cluster.Pod{c.Pods().Get("lab", "j-w-2")}) {
			got += fmt.Sprintf("%s %s %s %s", r.Action, r.Phase, r.After, lists.Map(r.Stopped, (*cluster.Pod).GetName))
		}
		want(t, test.name, got, test.reaction)
	}
}
