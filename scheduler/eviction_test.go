package scheduler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const urgent = "spec.priorityClassName: urgent"

var urgentClass = priorityClass("urgent", 1000)

// attemptsOf writes out each attempt, with what kept each pod on the node.
func attemptsOf(r *scheduler.Result) (attempts []string) {
	for e, attempt := range details[*trace.Attempt](r) {
		parts := []string{fmt.Sprintf("%s %s tier %d:", e.Node, e.Outcome, attempt.Tier)}
		for _, c := range attempt.Candidates {
			parts = append(parts, fmt.Sprintf("%s %t %v", strings.TrimPrefix(c.Pod, "default/"), c.Offered, c.Vetoes))
		}
		attempts = append(attempts, strings.Join(parts, " "))
	}
	return attempts
}

func TestAnAttemptRecordsEveryCandidateAndWhoWasNeverAsked(t *testing.T) {
	r := run(t, input(t, configured("preempt", base, "{name: drf}"), urgentClass, node("n1", "cpu: 5"), queue("far"),
		group("a", 1, urgent), pod("a-0", "cpu: 1"),
		group("gang", 1), running("gang-0", "cpu: 1", "n1"),
		group("low", 1), running("low-0", "cpu: 1", "n1"), running("low-1", "cpu: 1", "n1"),
		group("other", 0, "spec.queue: far"), running("other-0", "cpu: 1", "n1"), running("stray-0", "cpu: 1", "n1")))
	expect(t, "the attempts", attemptsOf(r), []string{"n1 permit tier 1: gang-0 false [{gang GangMinimum}] low-0 true [] " +
		"low-1 false [{gang GangMinimum}] other-0 false [{ OtherQueue}] stray-0 false [{ NoJob}]"})
	for _, e := range r.Session.Events {
		if e.Point == trace.PointPreemptable {
			expect(t, "the last verdict", e.Verdicts[2], trace.Verdict{Plugin: "drf", Tier: 2, Outcome: trace.NotAsked})
		}
	}
	expect(t, "the outcome", outcome(r), "a-0⇢n1 low-0✗")
}

func TestAnEmptyOfferIsNoVeto(t *testing.T) {
	r := run(t, input(t, configured("reclaim", base, "{name: proportion}"), node("n1", "cpu: 2"), queue("q"),
		group("a", 1, "spec.queue: q"), pod("a-0", "cpu: 1"),
		group("gang", 2), running("gang-0", "cpu: 1", "n1"), running("gang-1", "cpu: 1", "n1")))
	expect(t, "the attempts", attemptsOf(r), []string{"n1 permit tier 2: gang-0 true [{gang GangMinimum}] " +
		"gang-1 false [{gang GangMinimum} {proportion WithinShare}]"})
}

func TestPreemption(t *testing.T) {
	const gang = "{name: priority}, {name: gang, enablePreemptable: false}"
	harmless := configured("preempt", gang) +
		"configurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: true, minCandidateNodesAbsolute: 2}}]"
	full := urgentClass + node("n1", "cpu: 2") + node("n2", "cpu: 2") + group("low", 1) +
		running("low-0", "cpu: 1", "n1") + running("low-1", "cpu: 1", "n1") + running("low-2", "cpu: 2", "n2")
	one := group("a", 1, urgent)
	justScheduled := `status.conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T11:59:00Z"}]`
	for name, c := range map[string]struct{ config, cluster, want string }{
		"takes the first node":          {configured("preempt", gang), full + one + pod("a-0", "cpu: 2"), "a-0⇢n1 low-1✗ low-0✗"},
		"or the one with less harm":     {harmless, full + one + pod("a-0", "cpu: 2"), "a-0⇢n2 low-2✗"},
		"only for a whole gang":         {configured("preempt", gang), full + group("a", 2, urgent) + pod("a-0", "cpu: 2") + pod("a-1", "cpu: 3"), ""},
		"not for a pod that never does": {configured("preempt", gang), full + one + pod("a-0", "cpu: 2", "spec.preemptionPolicy: Never"), ""},
		"not while a node is nominated": {configured("preempt", gang), full + one + pod("a-0", "cpu: 2", "status.nominatedNodeName: n2"), ""},
		"not for a job held at enqueue": {configured("preempt", gang), full + group("a", 1, urgent, "status.phase: Pending") + pod("a-0", "cpu: 2"), ""},
		"within a job": {
			configured("preempt", "{name: priority}"),
			urgentClass + node("n1", "cpu: 1") + group("a", 1) + running("a-0", "cpu: 1", "n1") + pod("a-1", "cpu: 1", urgent), "a-1⇢n1 a-0✗",
		},
		"not during a cooldown": {
			configured("preempt", gang+", {name: cdp}"),
			full + running("low-1", "cpu: 1", "n1", "metadata.labels: {volcano.sh/cooldown-time: 2m}", justScheduled) + one + pod("a-0", "cpu: 2"), "a-0⇢n2 low-2✗",
		},
		"not beyond a budget": {
			configured("preempt", gang+", {name: pdb}"),
			full + object("policy/v1", "PodDisruptionBudget", "low", "spec.selector.matchLabels: {app: low}", "status.disruptionsAllowed: 1") +
				one + pod("a-0", "cpu: 2"), "a-0⇢n2 low-2✗",
		},
	} {
		expect(t, name, outcome(run(t, input(t, c.config, c.cluster))), c.want)
	}
}

func TestAncestorsHaveASayInReclaiming(t *testing.T) {
	// The borrower is above its share, but its parent is not; the claimant's parent has room for it.
	cluster := node("n1", "cpu: 2") +
		queue("east", "spec.deserved: {cpu: 2}") + queue("borrower", "spec.parent: east", "spec.deserved: {cpu: 1}") +
		queue("west", "spec.deserved: {cpu: 1}") + queue("claimant", "spec.parent: west", "spec.deserved: {cpu: 1}") +
		group("b", 2, "spec.queue: borrower") + running("b-0", "cpu: 1", "n1") + running("b-1", "cpu: 1", "n1") +
		group("a", 1, "spec.queue: claimant") + pod("a-0", "cpu: 1")
	for level, want := range []string{"a-0⇢n1 b-1✗", ""} {
		config := configured("reclaim", base, fmt.Sprintf("{name: capacity, enableHierarchy: true, arguments: {ancestorReclaimLevel: %d}}", level))
		expect(t, config, outcome(run(t, input(t, config, cluster))), want)
	}
}

func TestALikeSearchIsNotRepeated(t *testing.T) {
	r := run(t, input(t, configured("preempt", base), node("n1", "cpu: 1"), group("old", 1), running("old-0", "cpu: 1", "n1"),
		group("a", 1), pod("a-0", "cpu: 1"), group("b", 1), pod("b-0", "cpu: 1")))
	var skips []string
	for e, skip := range details[*trace.Skip](r) {
		skips = append(skips, fmt.Sprint(e.Pod, " ", skip.Code, " ", skip.Subject))
	}
	// Once among other jobs, and once within its own.
	expect(t, "the skips", skips, []string{"default/b-0 SameAsBefore default/a-0", "default/b-0 SameAsBefore default/a-0"})
}
