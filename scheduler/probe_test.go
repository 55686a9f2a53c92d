package scheduler_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func findingOf(s *scheduler.Scheduler, job string) *scheduler.Finding {
	return s.Probe(func(name string) bool { return name == "default/"+job })["default/"+job]
}

func TestAProbeCountsEveryRuleNotJustTheFirst(t *testing.T) {
	s := prepare(t, input(t, "", node("n1", "cpu: 1", "spec.unschedulable: true", "spec.taints: [{key: k, effect: NoSchedule}]"),
		group("a", 2), pod("a-0", "cpu: 2", "spec.nodeSelector: {pool: gpu}"), pod("a-1", "cpu: 2", "spec.nodeSelector: {pool: gpu}")))
	blocked := findingOf(s, "a").Blocked
	expect(t, "the entries and their pods", []int{len(blocked), len(blocked[0].Pods)}, []int{1, 2})
	var codes []trace.Code
	for _, reason := range blocked[0].Survey.At(0).Reasons {
		codes = append(codes, reason.Code)
	}
	expect(t, "the reasons", codes, []trace.Code{trace.CodeInsufficient, trace.CodeCordoned, trace.CodeNodeSelector, trace.CodeTaint})
}

func TestAProbeAsksEveryGateAndItsHoldersAddUp(t *testing.T) {
	cluster := []string{node("n1", "cpu: 30"), group("late", 1, "status.phase: Pending", "spec.minResources: {cpu: 20}"), pod("late-0", "cpu: 20")}
	for i := range scheduler.MaxHolders + 5 {
		cluster = append(cluster, group(fmt.Sprint("early", i), 1, "spec.minResources: {cpu: 1}"))
	}
	f := findingOf(prepare(t, input(t, "", cluster...)), "late")
	expect(t, "the gates", []string{f.Gates[0].Plugin, f.Gates[1].Plugin}, []string{"overcommit", "proportion"})
	for _, gate := range f.Gates {
		jobs, reserved := 0, 0.0
		for _, holder := range gate.Holders {
			jobs, reserved = jobs+holder.Jobs, reserved+holder.Reserved
		}
		expect(t, "the entries and their jobs", []int{len(gate.Holders), jobs}, []int{scheduler.MaxHolders + 1, scheduler.MaxHolders + 5})
		expect(t, "what they reserve", reserved, gate.Limits[0].Reserved)
	}
	expect(t, "the pods placed, were it admitted", len(f.Placed), 1)
}

// strandedByATie fits only if the small pod avoids n1, which the large one needs.
var strandedByATie = node("n1", "cpu: 2") + node("n2", "cpu: 2") + group("a", 2) +
	pod("a-0", "cpu: 1") + pod("a-1", "cpu: 2", "spec.nodeSelector: {kubernetes.io/hostname: n1}")

func TestAProbeFindsAnotherOrder(t *testing.T) {
	f := findingOf(prepare(t, input(t, "", strandedByATie)), "a")
	expect(t, "the pods placed in order, and reordered", []int{len(f.Placed), len(f.Reordered)}, []int{1, 2})
}

func TestAnotherSeedPlacesAnUnluckyGang(t *testing.T) {
	in := input(t, "", strandedByATie)
	expect(t, "the unlucky jobs", run(t, in).Unlucky, []string{"default/a"})
	var outcomes []string
	for in.Seed = 0; in.Seed < 16; in.Seed++ {
		outcomes = append(outcomes, outcome(run(t, in)))
	}
	slices.Sort(outcomes)
	expect(t, "the outcomes", slices.Compact(outcomes), []string{"", "a-0→n2 a-1→n1"})
}

func TestVerifyFindsTheFirstAlteredEvent(t *testing.T) {
	recorded := run(t, input(t, "", twoZones, group("a", 1), pod("a-0", "cpu: 1"))).Session
	at := slices.IndexFunc(recorded.Events, func(e trace.Event) bool { return e.Kind == trace.KindChoice })
	recorded.Events[at].Node = "n2"
	var mismatch *scheduler.MismatchError
	if err := scheduler.Verify(recorded); !errors.As(err, &mismatch) || mismatch.Event != at {
		t.Errorf("Verify = %v, want a mismatch at event %d", err, at)
	}
}

func TestASurveyCoversAPodThatFits(t *testing.T) {
	in := input(t, "", node("n1", "cpu: 1"), node("n2", "cpu: 1", "spec.taints: [{key: k, effect: NoSchedule}]"), group("a", 1), pod("a-0", "cpu: 1"))
	nodes := prepare(t, in).SurveyPod(in.Cluster.Pods().Named("default/a-0")).List()
	expect(t, "the reasons of each node", []int{len(nodes[0].Reasons), len(nodes[1].Reasons)}, []int{0, 1})
	expect(t, "the rule", nodes[1].Reasons[0].Code, trace.CodeTaint)
}
