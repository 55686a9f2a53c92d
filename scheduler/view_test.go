package scheduler_test

import (
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	byPriority = "{name: priority}, {name: gang, enablePreemptable: false}"
	onPort     = "spec.containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: 1}}}]"
	awayFromW  = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: w}}}]"
)

// withSoundRules returns in with the one safeguard that the first release had in effect.
func withSoundRules(in cluster.Input) cluster.Input {
	in.Setup.Safeguards.SoundRules = true
	return in
}

// undoneEviction has a gang evict w-0, which holds a port, and then give up.
func undoneEviction(t *testing.T, filters string) cluster.Input {
	return input(t, configured("preempt, allocate", byPriority, filters), urgentClass, node("n1", "cpu: 2"),
		group("w", 1), running("w-0", "", "n1", onPort),
		group("a", 2, urgent), pod("a-0", "cpu: 2"), pod("a-1", "cpu: 9"),
		group("z", 1), pod("z-0", "", onPort, "spec.preemptionPolicy: Never"))
}

func TestAnUndoneEvictionLeavesItsPodUnseen(t *testing.T) {
	in := undoneEviction(t, justFilters)
	r := run(t, in)
	expect(t, "the outcome", outcome(r), "z-0→n1")
	expect(t, "the rule that is broken", r.Binds[0].Breaks, trace.CodeHostPort)
	expect(t, "the warnings", warningsOf(r), []string{"RuleBroken default/z-0", "VictimsUnseen"})

	expect(t, "the outcome with the safeguard", outcome(run(t, withSoundRules(in))), "")
	in.Setup.Behavior = "volcano-1.14"
	expect(t, "the outcome in 1.14", outcome(run(t, in)), "")
	in = undoneEviction(t, "{name: predicates, arguments: {predicate.VolumeBindingEnable: false}}")
	expect(t, "the outcome with no volumes to reserve", outcome(run(t, in)), "")
}

func TestAPodThatLeavesFreesAPortThatAnotherHolds(t *testing.T) {
	in := input(t, configured("preempt, allocate", byPriority, justFilters), urgentClass, node("n1", "cpu: 4"),
		running("stray-0", "", "n1", onPort),
		group("a", 2, urgent), pod("a-0", "cpu: 9"), pod("a-1", "", onPort),
		group("z", 1), pod("z-0", "", onPort, "spec.preemptionPolicy: Never"))
	r := run(t, in)
	expect(t, "the outcome", outcome(r), "z-0→n1")
	expect(t, "the warnings", warningsOf(r), []string{"RuleBroken default/z-0"})
	expect(t, "the outcome with the safeguard", outcome(run(t, withSoundRules(in))), "")
}

func TestWithoutPredicatesScoresSeeNoPlacement(t *testing.T) {
	in := input(t, configured("allocate", base, "{name: nodeorder}"), node("n1", "cpu: 4"), node("n2", "cpu: 4"),
		group("a", 2), pod("a-0", "cpu: 1"), pod("a-1", "cpu: 1"))
	expect(t, "the outcome", outcome(run(t, in)), "a-0→n1 a-1→n1")
	expect(t, "the outcome with the safeguard", outcome(run(t, withSoundRules(in))), "a-0→n1 a-1→n2")
}

func TestPreemptTestsANominatedNodeByOldPrePredicates(t *testing.T) {
	const nominated = "status.nominatedNodeName: n1"
	full := urgentClass + node("n1", "cpu: 1") + group("low", 1) + running("low-0", "cpu: 1", "n1") + group("a", 1, urgent)
	for actions, want := range map[string]string{"preempt": "a-0⇢n1 low-0✗", "allocate, preempt": ""} {
		in := input(t, configured(actions, byPriority, justFilters), full, pod("a-0", "cpu: 1", nominated))
		expect(t, actions, outcome(run(t, in)), want)
		expect(t, actions+" with the safeguard", outcome(run(t, withSoundRules(in))), "")
	}

	// The pod that it must keep away from comes after its pre-predicates have run.
	in := input(t, configured("allocate, backfill, preempt", byPriority, justFilters), full,
		pod("a-0", "cpu: 1", nominated, awayFromW), group("w", 1), pod("w-0", ""))
	expect(t, "the outcome", outcome(run(t, in)), "w-0→n1")
	expect(t, "the evictions by current counts", len(run(t, withSoundRules(in)).Evictions) > 0, true)
}

func TestAPipelinedPodReservesNoVolume(t *testing.T) {
	in := input(t, configured("allocate", base, justFilters), node("n1", "cpu: 3"), class(staticOnly), volume("only", "1Gi"), claim("x"), claim("z"),
		running("old-0", "cpu: 2", "n1", `metadata.deletionTimestamp: "2026-01-01T12:00:00Z"`),
		group("a", 1), pod("a-0", "cpu: 2", mounting("x")), group("b", 1), pod("b-0", "cpu: 1", mounting("z")))
	in.Setup.IgnoredProvisioners = []string{staticOnly}
	expect(t, "the outcome", outcome(run(t, in)), "b-0→n1 a-0⇢n1")
	expect(t, "the outcome with the safeguard", outcome(run(t, withSoundRules(in))), "a-0⇢n1")
}

func TestTheTopologyAwareModeIgnoresThatAQueueIsClosed(t *testing.T) {
	config := configured("preempt", byPriority, "{name: capacity}") + "configurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: true}}]"
	in := input(t, config, urgentClass, node("n1", "cpu: 2"), queue("default", "status.state: Closed"),
		group("low", 1), running("low-0", "cpu: 1", "n1"), running("low-1", "cpu: 1", "n1"), group("a", 1, urgent), pod("a-0", "cpu: 1"))
	expect(t, "the outcome", outcome(run(t, in)), "a-0⇢n1 low-1✗")
	in.Setup.Uncorrected = true
	expect(t, "the first release's outcome", outcome(run(t, in)), "a-0⇢n1 low-0✗ low-1✗")
}

func TestEnqueueAfterAnEvictionCanPanic(t *testing.T) {
	for actions, want := range map[string][]string{"preempt, enqueue": {"Crash enqueue"}, "enqueue, preempt": nil} {
		in := input(t, configured(actions, byPriority, "{name: capacity}"), urgentClass, node("n1", "cpu: 8"),
			group("low", 1), running("low-0", "cpu: 8", "n1"), group("a", 1, urgent), pod("a-0", "cpu: 1"),
			group("new", 1, "status.phase: Pending", "spec.minResources: {cpu: 1}"))
		expect(t, actions, warningsOf(run(t, in)), want)
		expect(t, actions+" with the safeguard", warningsOf(run(t, withSoundRules(in))), nil)
	}
}

func TestAGroupThatIsPreferredTwiceTakesItsLastPlace(t *testing.T) {
	in := input(t, configured("allocate", base, "{name: nodegroup, arguments: {enablePreferredOrder: true}}"),
		node("n1", "cpu: 1", "metadata.labels: {volcano.sh/nodegroup-name: g}"), node("n2", "cpu: 1", "metadata.labels: {volcano.sh/nodegroup-name: h}"),
		queue("default", "spec.affinity.nodeGroupAffinity.preferredDuringSchedulingIgnoredDuringExecution: [g, h, g]"), group("a", 1), pod("a-0", "cpu: 1"))
	expect(t, "the scores", columnOf(t, tableOf(t, run(t, in), "a-0"), "nodegroup"), []float64{0, 25})
}
