package scheduler_test

import (
	"math"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	base       = "{name: priority}, {name: gang}"
	asTree     = "{name: capacity, enableHierarchy: true}"
	fromServer = `metadata.resourceVersion: "1"`
	open       = "status.state: Open"
)

func TestABrokenTreeRefusesEveryJobAndSaysWhy(t *testing.T) {
	for want, queues := range map[string]string{
		"TreeParentMissing lost":       queue("lost", "spec.parent: gone"),
		"TreeCycle a":                  queue("a", "spec.parent: b") + queue("b", "spec.parent: a"),
		"TreeCycle self":               queue("self", "spec.parent: self"),
		"TreeJobInParent default/jobs": queue("child", "spec.parent: default"),
	} {
		r := run(t, input(t, configured("allocate", base, asTree), node("n1", "cpu: 4"), queues, group("jobs", 1), pod("jobs-0", "cpu: 1")))
		expect(t, "the warnings", warningsOf(r), []string{want})
		expect(t, "the rejections", rejectionsAt(r, trace.PointAllocatable), []string{"capacity " + want})
		expect(t, "the outcome", outcome(r), "")
	}
}

func TestALimitNamesWhatSetIt(t *testing.T) {
	for _, c := range []struct {
		plugin, queues string
		want           trace.Limit
	}{
		{asTree, queue("q", "spec.capability: {cpu: 2}"), trace.Limit{Bound: 2, Basis: trace.BasisCapability}},
		{asTree, queue("q", "spec.parent: up") + queue("up", "spec.capability: {cpu: 1}"), trace.Limit{Bound: 1, Basis: trace.BasisAncestor}},
		{"{name: capacity}", queue("q") + queue("rich", "spec.guarantee.resource: {cpu: 3}"), trace.Limit{Bound: 1, Basis: trace.BasisGuarantees}},
		{"{name: proportion}", queue("q", "spec.capability: {cpu: 2}"), trace.Limit{Bound: 2, Basis: trace.BasisCapability}},
		{"{name: proportion}", queue("q") + group("b", 1) + pod("b-0", "cpu: 4"), trace.Limit{Bound: 2, Basis: trace.BasisShare}},
	} {
		s := prepare(t, input(t, configured("allocate", base, c.plugin), node("n1", "cpu: 4"), c.queues, group("a", 1, "spec.queue: q"), pod("a-0", "cpu: 3")))
		c.want.Resource, c.want.Wanted = "cpu", 3
		expect(t, c.queues, findingOf(s, "a").Blocked[0].Queue[0].Limits, []trace.Limit{c.want})
	}
}

func TestZeroWeightsEndTheDivision(t *testing.T) {
	r := run(t, input(t, "", node("n1", "cpu: 4"), queue("q", fromServer, open, "spec.weight: 0"), group("a", 1, "spec.queue: q"), pod("a-0", "cpu: 1")))
	expect(t, "the warnings", warningsOf(r), []string{"Configuration q"})
	expect(t, "the rejections", rejectionsAt(r, trace.PointOverused), []string{"proportion QueueOverused q"})
}

func TestAnOverfullNodeTakesNothing(t *testing.T) {
	r := run(t, input(t, "", node("n1", "cpu: 1, memory: 8Gi"), running("other-0", "cpu: 3", "n1"), group("a", 1), pod("a-0", "memory: 1Gi")))
	expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-0")), []string{"Insufficient cpu"})
}

func TestAbsurdQuantitiesStayFinite(t *testing.T) {
	for _, plugin := range []string{"{name: proportion}", "{name: capacity}", asTree, "{name: drf, enableHierarchy: true}"} {
		r := run(t, input(t, configured("enqueue, allocate, preempt, reclaim", base, plugin+", {name: nodeorder}, {name: binpack}"),
			node("huge", "cpu: 4e18, memory: 8Ei"), node("none", "cpu: 0, memory: 0"),
			queue("q", "spec.weight: 2147483647", "spec.guarantee.resource: {memory: 7Ei}"),
			group("a", 1, "spec.queue: q"), pod("a-0", "cpu: 8e18, memory: 7Ei"), group("b", 1), pod("b-0", "cpu: 1n, memory: 1Ki")))
		expect(t, plugin, outcome(r), "b-0→huge")
		for _, q := range r.Queues {
			if math.IsNaN(q.Share) || math.IsInf(q.Share, 0) {
				t.Errorf("%s: the share of %s is %v", plugin, q.Name, q.Share)
			}
		}
	}
}

func TestWhatIsNotModelledIsNeverIgnoredSilently(t *testing.T) {
	s := prepare(t, input(t, configured("allocate, shuffle", base, "{name: tdm}, {name: homemade}"),
		node("n1", "cpu: 4"), group("a", 1, "spec.networkTopology: {mode: hard}"), pod("a-0", "cpu: 1")))
	r := s.Run(scheduler.Options{})
	expect(t, "the warnings", warningsOf(r), []string{
		"NotModelled shuffle", "NotModelled tdm", "NotModelled homemade", "NotModelled PodGroup spec.networkTopology",
	})
	expect(t, "the outcome", outcome(r), "a-0→n1")

	in := s.Input()
	in.Setup.Safeguards.HoldUnmodelled = true
	held := run(t, in)
	expect(t, "the outcome with the job held", outcome(held), "")
	must(t, scheduler.Verify(held.Session))
}

func TestEveryImplementedPluginRegisters(t *testing.T) {
	for _, feature := range scheduler.Features() {
		if feature.Kind != "plugin" {
			continue
		}
		registered := false
		for _, plugin := range details[*trace.Registration](run(t, input(t, configured("allocate", "{name: "+feature.Name+"}"), node("n1", "cpu: 1")))) {
			registered = len(plugin.Points) > 0
		}
		expect(t, feature.Name+" registers", registered, feature.Implemented)
	}
}
