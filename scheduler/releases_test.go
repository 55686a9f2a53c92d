package scheduler_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// upshot is [outcome], then "+job" for an admission, "?pod" for a nomination and "!Code" for a warning.
func upshot(r *scheduler.Result) string {
	words := strings.Fields(outcome(r))
	for _, e := range r.Session.Events {
		if e.Kind == trace.KindAdmit {
			words = append(words, "+"+strings.TrimPrefix(e.Job, "default/"))
		}
	}
	for _, job := range r.Jobs {
		for _, waiting := range job.Waiting {
			if waiting.Nominate {
				words = append(words, "?"+waiting.Pod.Name)
			}
		}
	}
	for _, w := range details[*trace.Warning](r) {
		words = append(words, "!"+string(w.Code))
	}
	return strings.Join(words, " ")
}

// A boundary is a cluster on which releases part, mostly where no recorded one shows it.
type boundary struct {
	config    string
	manifests []string
	// want holds, for each upshot, the releases that give it.
	want map[string]string
}

func checkBoundaries(t *testing.T, boundaries map[string]boundary) {
	for name, b := range boundaries {
		t.Run(name, func(t *testing.T) {
			in := input(t, b.config, b.manifests...)
			for want, releases := range b.want {
				for release := range strings.FieldsSeq(releases) {
					in.Setup.Behavior = cluster.Behavior("volcano-" + release)
					result := run(t, in)
					expect(t, "under "+release, upshot(result), want)
					must(t, scheduler.Verify(result.Session))
				}
			}
		})
	}
}

func waitingFor(name, minResources string, fields ...string) string {
	return group(name, 1, with([]string{"status.phase: Pending", "spec.minResources: {" + minResources + "}"}, fields...)...)
}

func TestReleasesPartOverPodsAndNodes(t *testing.T) {
	const claim = "spec.volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]"
	const setUp = "spec.initContainers: [{name: init, image: app, resources: {requests: {cpu: 2}}"
	placing := configured("allocate, backfill", "{name: gang}, {name: predicates}")
	one := func(pods ...string) []string { return append([]string{node("n1", "cpu: 2"), group("a", 1)}, pods...) }
	checkBoundaries(t, map[string]boundary{
		"a pod refused before any node": {placing, one(pod("a-w-0", "cpu: 1", claim), pod("a-w-1", "cpu: 1")),
			map[string]string{"": "1.14.3", "a-w-1→n1": "1.14.4 1.15.0 1.15"}},
		"a running pod without its claim": {placing, one(pod("a-0", "cpu: 1"), group("b", 1), running("b-0", "cpu: 2", "n1", claim)),
			map[string]string{"": "1.14 1.15", "a-0→n1": "1.15.0"}},
		"a gate": {placing, one(pod("a-0", "cpu: 1", "spec.schedulingGates: [{name: example.com/hold}]")),
			map[string]string{"a-0→n1": "1.9.1", "": "1.10.0"}},
		"a sidecar": {placing, one(pod("a-0", "cpu: 1", setUp+", restartPolicy: Always}]")),
			map[string]string{"a-0→n1": "1.9.1", "": "1.10.0"}},
		"overhead": {placing, one(pod("a-0", "cpu: 1", setUp+"}]", "spec.overhead: {cpu: 1}")),
			map[string]string{"a-0→n1": "1.14", "": "1.15.0"}},
		"pod-level requests": {placing, one(pod("a-0", "cpu: 1", "spec.resources: {requests: {cpu: 3}}")),
			map[string]string{"a-0→n1": "1.14", "": "1.15.0"}},
		"a resize": {placing, one(pod("a-0", "cpu: 1"), group("b", 1),
			running("b-0", "cpu: 1", "n1", "status.containerStatuses: [{name: main, resources: {requests: {cpu: 2}}}]")),
			map[string]string{"a-0→n1": "1.13", "": "1.14.0"}},
		"a role in a label": {placing, []string{node("n1", "cpu: 2"), group("a", 1, "spec.minTaskMember: {w: 1}"),
			pod("a-0", "cpu: 1", "metadata.labels: {volcano.sh/task-spec: w}")},
			map[string]string{"": "1.9.1", "a-0→n1": "1.10.0"}},
		"a node that is not Ready": {placing, []string{node("n1", "cpu: 2", `status.conditions: [{type: Ready, status: "False"}]`), group("a", 1),
			pod("a-0", "cpu: 1", "spec.tolerations: [{operator: Exists}]")},
			map[string]string{"!NodesNotReady": "1.10", "a-0→n1": "1.11.0"}},
		"a nominated node that is being freed": {placing, one(pod("a-0", "cpu: 2", "status.nominatedNodeName: n1"), node("n2", "cpu: 2"),
			group("b", 1), running("b-0", "cpu: 2", "n1", "metadata.deletionTimestamp: 2026-01-01T12:00:30Z")),
			map[string]string{"a-0→n2": "1.11 1.12", "a-0⇢n1": "1.13.0"}},
		"a misfit in backfill": {placing, one(pod("a-0", "", "spec.nodeSelector: {zone: nowhere}"), group("b", 1), pod("b-0", "")),
			map[string]string{"": "1.11", "b-0→n1": "1.12.0"}},
		"an action of a later release": {configured("allocate, gangpreempt", "{name: gang}"), one(pod("a-0", "cpu: 1")),
			map[string]string{"a-0→n1 !Configuration": "1.12.0 1.13", "a-0→n1 !NotModelled": "1.15.0"}},
		"a plugin of a later release": {configured("allocate", "{name: resource-strategy-fit}"), one(pod("a-0", "cpu: 1")),
			map[string]string{"a-0→n1 !Configuration": "1.12", "a-0→n1 !NotModelled": "1.13.0"}},
	})
	for _, release := range []cluster.Behavior{"volcano-1.11", "volcano-1.14.0"} {
		if _, err := scheduler.ParseConfig(cluster.Setup{Behavior: release, Config: configured("allocate, gangpreempt", "")}); err == nil {
			t.Errorf("%s takes an action that it lacks", release)
		}
	}
}

func TestReleasesPartOverQueues(t *testing.T) {
	flat, tree := configured("enqueue, allocate", "{name: proportion}"), configured("enqueue, allocate", "{name: capacity, enableHierarchy: true}")
	gpus := []string{node("n1", "cpu: 4, nvidia.com/gpu: 4"), waitingFor("b", "nvidia.com/gpu: 2")}
	inQ := func(queues ...string) []string {
		return append([]string{node("n1", "cpu: 4, memory: 4Gi, nvidia.com/gpu: 1"), group("a", 1, "spec.queue: q"), pod("a-0", "cpu: 1")}, queues...)
	}
	checkBoundaries(t, map[string]boundary{
		"GPUs that an Inqueue job lacks": {flat, append([]string{group("a", 1, "spec.minResources: {nvidia.com/gpu: 4}")}, gpus...),
			map[string]string{"": "1.14.2 1.15", "+b": "1.15.0"}},
		"GPUs that a running job lacks": {flat, append([]string{group("a", 1, "spec.minResources: {nvidia.com/gpu: 4}", "status.phase: Running"),
			running("a-0", "nvidia.com/gpu: 1", "n1")}, gpus...),
			map[string]string{"": "1.14.3 1.15", "+b": "1.14.2 1.15.0"}},
		"elastic in one resource": {flat, []string{node("n1", "cpu: 4, memory: 4Gi"), waitingFor("b", "cpu: 2"),
			group("a", 1, "spec.minResources: {cpu: 1, memory: 1Gi}", "status.phase: Running"), running("a-0", "cpu: 4, memory: 1Gi", "n1")},
			map[string]string{"": "1.9.0 1.10.0", "+b": "1.9.1 1.10.1"}},
		"guarantees above the cluster": {flat, inQ(queue("q"), queue("g", "spec.guarantee: {resource: {memory: 8Gi}}")),
			map[string]string{"!Crash": "1.9.0 1.10.0", "a-0→n1": "1.9.1 1.10.1"}},
		"a round that hands out too much": {flat, inQ(queue("q", "spec.guarantee: {resource: {cpu: 3}}"), queue("r"), queue("s"),
			group("b", 1, "spec.queue: r"), pod("b-0", "cpu: 2"), group("c", 1, "spec.queue: s"), pod("c-0", "cpu: 2")),
			map[string]string{"!Crash": "1.11", "a-0→n1": "1.12.0"}},
		"a job larger than the cluster": {tree, []string{node("n1", "cpu: 4"), waitingFor("a", "cpu: 8")},
			map[string]string{"": "1.11 1.14.1", "+a": "1.14.2"}},
		"deserved above the cluster": {tree, inQ(queue("q", "spec.deserved: {cpu: 8}")),
			map[string]string{"a-0→n1 !Configuration": "1.10", "a-0→n1": "1.11 1.12 1.14.0", "!TreeDeserved": "1.13.0 1.13"}},
		"a guarantee above the cluster": {tree, inQ(queue("q", "spec.guarantee: {resource: {cpu: 8}}")),
			map[string]string{"!Crash !TreeDeserved": "1.11", "!TreeDeserved": "1.12.0", "a-0→n1": "1.13.0"}},
		"a guarantee under a parent without one": {tree, inQ(queue("p"), queue("q", "spec.parent: p", "spec.guarantee: {resource: {cpu: 1}}")),
			map[string]string{"!TreeGuarantee": "1.13", "a-0→n1": "1.14.0"}},
		"a GPU that the parent does not name": {tree, inQ(queue("p"), queue("q", "spec.parent: p", "spec.capability: {nvidia.com/gpu: 0}")),
			map[string]string{"!TreeCapability": "1.12", "a-0→n1": "1.13.0"}},
		"a capability on root": {tree, inQ(queue("q"), queue("root", "spec.capability: {cpu: 500m}")),
			map[string]string{"a-0→n1": "1.12", "": "1.13.0 1.14.1 1.15"}},
		"a cycle elsewhere": {tree, inQ(queue("q"), queue("r", "spec.parent: s"), queue("s", "spec.parent: r"), queue("leaf", "spec.parent: s"),
			group("b", 1, "spec.queue: leaf"), pod("b-0", "cpu: 1")),
			map[string]string{"a-0→n1 !TreeCycle": "1.11 1.12", "!TreeCycle !Crash": "1.13", "!TreeCycle": "1.14.0"}},
	})
}

func TestReleasesPartOverEvictions(t *testing.T) {
	const gang, gpu = "{name: gang, enableReclaimable: false, enablePreemptable: false}", "cpu: 1, nvidia.com/gpu: 1"
	reclaiming := configured("reclaim", gang+", {name: capacity}")
	rivals := func(deserves, wants, lends, holds string, fields ...string) []string {
		return []string{
			node("n1", "cpu: 2, memory: 4Gi, nvidia.com/gpu: 1"),
			queue("q", "spec.deserved: {"+deserves+"}"), group("a", 1, "spec.queue: q"), pod("a-0", wants),
			queue("r", "spec.deserved: {"+lends+"}"), group("v", 1, "spec.queue: r", "status.phase: Running"), running("v-0", holds, "n1", fields...),
		}
	}
	const both = "cpu: 2, memory: 1Gi"
	checkBoundaries(t, map[string]boundary{
		"a victim without memory": {reclaiming, rivals(both, both, "", "cpu: 2"),
			map[string]string{"": "1.11.0", "v-0✗": "1.11.1 1.13", "a-0⇢n1 v-0✗ ?a-0": "1.14.0"}},
		"a queue that deserves 0 GPUs": {reclaiming, rivals(gpu, gpu, "cpu: 2, nvidia.com/gpu: 0", gpu),
			map[string]string{"": "1.12.2", "a-0⇢n1 v-0✗": "1.12.3"}},
		"a queue that deserves GPUs and holds none": {reclaiming, rivals("cpu: 2", "cpu: 2", "cpu: 2, nvidia.com/gpu: 1", "cpu: 2"),
			map[string]string{"a-0⇢n1 v-0✗": "1.13", "": "1.14.0"}},
		"within deserved in one resource": {reclaiming, rivals("cpu: 2", both, "", both),
			map[string]string{"": "1.10.0 1.13.0", "a-0⇢n1 v-0✗": "1.9.1 1.13.1"}},
		"a cooldown": {configured("reclaim", gang+", {name: cdp}, {name: capacity}"), rivals(both, both, "", both,
			"metadata.labels: {volcano.sh/cooldown-time: 1h}", `status.conditions: [{type: PodScheduled, status: "True", lastTransitionTime: 2026-01-01T11:59:00Z}]`),
			map[string]string{"a-0⇢n1 v-0✗": "1.11", "": "1.12.0"}},
		"unlike pods of which one can be spared": {reclaiming,
			append(rivals("cpu: 1", "cpu: 1", "cpu: 1", "cpu: 1500m"), running("v-1", "cpu: 500m", "n1")),
			map[string]string{"a-0⇢n1 v-0✗ ?a-0 !ByChance": "1.14", "a-0⇢n1 v-1✗ v-0✗ ?a-0": "1.15.0"}},
		"a nomination": {configured("preempt", "{name: priority}, "+gang), []string{
			node("n1", "cpu: 1"), priorityClass("high", 9), group("a", 1, "spec.priorityClassName: high"), pod("a-0", "cpu: 1"),
			group("v", 1, "status.phase: Running"), running("v-0", "cpu: 1", "n1"),
		}, map[string]string{"a-0⇢n1 v-0✗": "1.9.0", "a-0⇢n1 v-0✗ ?a-0": "1.9.1"}},
	})
}
