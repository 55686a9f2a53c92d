package scheduler_test

import (
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func runAs(t *testing.T, release string, in cluster.Input) *scheduler.Result {
	in.Setup.Behavior, in.Setup.IgnoredProvisioners = cluster.Behavior("volcano-"+release), []string{staticOnly}
	return run(t, in)
}

func TestReleasesDifferInNodeRulesAndPreempt(t *testing.T) {
	const (
		inGroup   = "metadata.labels: {volcano.sh/nodegroup-name: g}"
		wantsG    = "spec.affinity.nodeGroupAffinity.requiredDuringSchedulingIgnoredDuringExecution: [g]"
		avoidsG   = "spec.affinity.nodeGroupAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution: [g]"
		ofDefault = "metadata.labels: {volcano.sh/queue-name: default}"
		tainted   = "spec.taints: [{key: k, effect: NoSchedule}]"
		limits    = "metadata.annotations: {" + cluster.NodeGroupLimitsAnnotation + ": '"
	)
	preempting, one, claimant := configured("preempt", byPriority, justFilters), group("a", 1), urgentClass+group("a", 1, urgent)
	grouping := configured("allocate", base, "{name: nodegroup}, "+justFilters)
	holder := group("w", 1) + running("w-0", "", "n1", onPort)
	leastHarm := configured("preempt", byPriority) + "configurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: true}}]"
	for name, c := range map[string]struct {
		config, cluster string
		want            map[string]string
	}{
		"a port in the way": {
			preempting, node("n1", "cpu: 4") + holder + claimant + pod("a-0", "", onPort),
			map[string]string{"1.15": "a-0⇢n1", "1.16": "a-0⇢n1 w-0✗"},
		},
		"anti-affinity in the way": {
			preempting, node("n1", "cpu: 1") + holder + claimant + pod("a-0", "cpu: 1", awayFromW),
			map[string]string{"1.10.0": "a-0⇢n1 w-0✗", "1.10.1": "", "1.12": "", "1.13": "a-0⇢n1 w-0✗"},
		},
		"a port ahead of a missing label": {
			preempting, node("n1", "cpu: 1") + holder + claimant +
				pod("a-0", "", onPort, "spec.topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]"),
			map[string]string{"1.9": "a-0⇢n1 w-0✗", "1.10.0": "a-0⇢n1 w-0✗", "1.10.1": ""},
		},
		"a nominated node": {
			configured("preempt", byPriority), node("n1", "cpu: 1") + holder + claimant + pod("a-0", "cpu: 1", "status.nominatedNodeName: n1"),
			map[string]string{"1.12": "a-0⇢n1 w-0✗", "1.13": ""},
		},
		"a limit that no eviction lifts": {
			configured("preempt", "{name: priority}", "{name: capacity}"),
			node("n1", "cpu: 4") + queue("default", "spec.capability: {cpu: 1}") + holder + claimant + pod("a-0", "cpu: 2"),
			map[string]string{"1.14": "w-0✗", "1.15.0": ""},
		},
		"its own pod that opts out": {
			configured("preempt", "{name: priority}"),
			urgentClass + node("n1", "cpu: 1") + one + running("a-0", "cpu: 1", "n1", `metadata.labels: {volcano.sh/preemptable: "false"}`) + pod("a-1", "cpu: 1", urgent),
			map[string]string{"1.9": "a-1⇢n1 a-0✗", "1.10": ""},
		},
		"victims of which one can be spared": {
			leastHarm, node("n1", "cpu: 4") + claimant + pod("a-0", "cpu: 3") +
				group("w", 1) + running("w-0", "cpu: 2", "n1") + running("w-1", "cpu: 1", "n1") + running("w-2", "cpu: 1", "n1"),
			map[string]string{"1.14.2": "a-0⇢n1 w-1✗ w-0✗", "1.14.3": "a-0⇢n1 w-0✗ w-2✗"},
		},
		"a node with its most pods": {
			configured("backfill", base, justFilters), node("n1", "", "status.allocatable: {cpu: 1, pods: 1}") + holder + one + pod("a-0", ""),
			map[string]string{"1.9": "", "1.10.0": "a-0→n1", "1.10.1": ""},
		},
		"room for idle devices": {
			configured("allocate", base, "{name: predicates, arguments: {predicate.ProportionalEnable: true, predicate.resources: nvidia.com/gpu, "+
				"predicate.resources.nvidia.com/gpu.cpu: 4}}"),
			node("n1", "cpu: 8, memory: 8Gi, nvidia.com/gpu: 2") + node("n2", "cpu: 9, memory: 8Gi, nvidia.com/gpu: 2") + one + pod("a-0", "cpu: 1"),
			map[string]string{"1.12": "a-0→n2", "1.13": "a-0→n1"},
		},
		"a pod that names no queue": {
			grouping, node("n1", "cpu: 1") + node("n2", "cpu: 1", inGroup) + queue("default", wantsG) + one + pod("a-0", "cpu: 1"),
			map[string]string{"1.12": "a-0→n1", "1.13": "a-0→n2"},
		},
		"a taint after nodegroup": {
			grouping, node("n1", "cpu: 1", tainted) + one + pod("a-0", "cpu: 1"),
			map[string]string{"1.9": "", "1.10": "a-0→n1", "1.11": ""},
		},
		"only avoided groups": {
			grouping, node("n1", "cpu: 1", inGroup) + node("n2", "cpu: 1", inGroup) + queue("default", avoidsG) + one + pod("a-0", "cpu: 1", ofDefault),
			map[string]string{"1.11": "", "1.12.1": "", "1.12.2": "a-0→n1"},
		},
		"a limit in a group": {
			grouping, node("n1", "cpu: 9", inGroup) + queue("default", wantsG, limits+`{"g": {"cpu": 2}}'}`) +
				one + running("a-0", "cpu: 1", "n1") + pod("a-1", "cpu: 1") + pod("a-2", "cpu: 1"),
			map[string]string{"1.15": "a-1→n1 a-2→n1", "1.16": "a-1→n1"},
		},
		"limits that cannot be read": {
			grouping, node("n1", "cpu: 9", inGroup) + queue("default", wantsG, limits+`g: 2'}`) + one + pod("a-0", "cpu: 1"),
			map[string]string{"1.15": "a-0→n1", "1.16": ""},
		},
	} {
		for release, want := range c.want {
			expect(t, name+" in "+release, outcome(runAs(t, release, input(t, c.config, c.cluster))), want)
		}
	}
}

func TestOlderReleasesTestVolumesOnlyOnTheChosenNode(t *testing.T) {
	config, job := configured("allocate", base, justFilters), group("a", 1)+pod("a-0", "cpu: 1", mounting("data"))
	in := input(t, config, twoZones, job, boundClaim("data"), volume("data", "1Gi", onlyInB))
	expect(t, "the outcome in 1.12", outcome(runAs(t, "1.12", in)), "a-0→n2")
	r := runAs(t, "1.11", in)
	expect(t, "the outcome in 1.11", outcome(r), "")
	blocked := prepare(t, r.Session.Input).Probe(func(string) bool { return true })["default/a"].Blocked
	expect(t, "what the probe blames", blocked[0].Unfit, []trace.Verdict{{Outcome: trace.Reject, Code: trace.CodeVolumeElsewhere, Subject: "n1"}})

	in = input(t, config, twoZones, job, class(staticOnly), claim("data"), volume("data", "1Gi", onlyInB))
	for release, want := range map[string][]string{"1.9": nil, "1.9.1": {"Crash allocate"}, "1.10.0": nil, "1.11": {"Crash allocate"}} {
		expect(t, "the warnings in "+release, warningsOf(runAs(t, release, in)), want)
	}
}

func TestSoundRulesHoldUnderEveryRelease(t *testing.T) {
	in := input(t, configured("allocate", base, "{name: nodegroup}, "+justFilters),
		node("n1", "cpu: 1", "spec.taints: [{key: k, effect: NoSchedule}]"), group("a", 1), pod("a-0", "cpu: 1"))
	expect(t, "the rule that 1.10 breaks", runAs(t, "1.10", in).Binds[0].Breaks, trace.CodeTaint)
	expect(t, "the outcome with the safeguard", outcome(runAs(t, "1.10", withSoundRules(in))), "")
}

func TestReleasesDifferInScores(t *testing.T) {
	const (
		prefers = "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution: " +
			"[{weight: 10, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n2]}]}}]"
		spreads = "spec.topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, " +
			"labelSelector: {matchLabels: {app: w}}}]"
		sidecar = "spec.initContainers: [{name: side, restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1Gi}}}]"
		size    = "cpu: 4, memory: 4Gi"
		small   = "cpu: 1, memory: 1Gi"
	)
	for _, c := range []struct {
		scorer, pods string
		want         map[string][]float64
	}{
		{"nodeaffinity", pod("a-0", small, prefers), map[string][]float64{"1.15.0": {0, 20}, "1.15": {0, 200}}},
		{"podtopologyspread", running("w-0", small, "n1") + pod("a-0", small, spreads), map[string][]float64{"1.12": {0, 200}, "1.13": {200, 200}, "1.15": {0, 200}}},
		{"imagelocality", pod("a-0", small), map[string][]float64{"1.13": {0, 48}, "1.14.2": {0, 0}, "1.14.3": {0, 48}}},
		{"balancedresource", running("w-0", "cpu: 2", "n1") + pod("a-0", "memory: 2Gi"), map[string][]float64{"1.15": {100, 75}, "1.16": {87, 62}}},
		{"balancedresource", running("w-0", "cpu: 2", "n1") + pod("a-0", ""), map[string][]float64{"1.12": {75, 100}}},
		{"leastrequested", running("w-0", small, "n1", sidecar) + pod("a-0", small), map[string][]float64{"1.9": {50, 75}, "1.11": {50, 75}, "1.12": {25, 75}}},
		{"leastrequested", pod("a-0", small, "spec.resources.requests: {cpu: 2, memory: 2Gi}"), map[string][]float64{"1.15": {75, 75}, "1.16": {50, 50}}},
	} {
		in := input(t, configured("allocate, backfill", base, justFilters+", {name: nodeorder}"), group("a", 1), c.pods,
			node("n1", size), node("n2", size, "status.images: [{names: [app:latest], sizeBytes: 1048576000}]"))
		for release, want := range c.want {
			expect(t, c.scorer+" in "+release, columnOf(t, tableOf(t, runAs(t, release, in), "a-0"), "nodeorder/"+c.scorer), want)
		}
	}
}

func TestAFaultOfAVolumeEndsATurnOnlyInThePrePredicates(t *testing.T) {
	job := group("a", 1) + pod("a-0", "cpu: 1", mounting("data")) + pod("a-1", "cpu: 1", "metadata.labels: {volcano.sh/task-spec: other}")
	for storage, want := range map[string]map[string]string{
		claim("data"):      {"1.11": "a-1→n1", "1.14.1": ""},
		boundClaim("data"): {"1.11": "a-1→n1", "1.14.1": "a-1→n1"},
	} {
		for release := range want {
			r := runAs(t, release, input(t, configured("allocate", base, justFilters), twoZones, job, storage))
			expect(t, "the outcome in "+release, outcome(r), want[release])
		}
	}
}
