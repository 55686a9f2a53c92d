package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

func TestALimitNamesTheQueuesBehindIt(t *testing.T) {
	flat, tree := "", configured("enqueue, allocate", "{name: capacity, enableHierarchy: true}")
	guarantee := func(cpu int) string { return fmt.Sprintf("spec.guarantee.resource: {cpu: %d}", cpu) }
	for name, c := range map[string]struct {
		config, queues string
		want           trace.QueueLimit
	}{
		"a capability of zero cpu": {flat, queue("q", "spec.capability: {cpu: 0}"), trace.QueueLimit{Bound: 8, Basis: trace.BasisCluster}},
		"a capability equal to the cluster": {
			flat, queue("q", "spec.capability: {cpu: 8}"), trace.QueueLimit{Bound: 8, Basis: trace.BasisCapability},
		},
		"guarantees": {
			flat, queue("q", guarantee(1)) + queue("a", guarantee(1)) + queue("b", guarantee(2)),
			trace.QueueLimit{Bound: 5, Basis: trace.BasisGuarantees, Guarantees: []trace.QueueAmount{{Queue: "b", Value: 2}, {Queue: "a", Value: 1}}},
		},
		"the nearest ancestor that states one": {
			tree, queue("root") + queue("top", "spec.capability: {cpu: 6}") + queue("mid", "spec.parent: top", "spec.capability: {cpu: 0}") +
				queue("q", "spec.parent: mid"),
			trace.QueueLimit{Bound: 6, Basis: trace.BasisAncestor, Ancestor: "top"},
		},
		"not a nearer one that states more than it gets": {
			tree, queue("root") + queue("top", "spec.capability: {cpu: 4}") + queue("mid", "spec.parent: top", "spec.capability: {cpu: 6}") +
				queue("q", "spec.parent: mid"),
			trace.QueueLimit{Bound: 4, Basis: trace.BasisAncestor, Ancestor: "top"},
		},
		"a sibling's guarantee, and not a nephew's": {
			tree, queue("root") + queue("top", "spec.capability: {cpu: 6}") + queue("q", "spec.parent: top") +
				queue("sibling", "spec.parent: top", guarantee(2)) + queue("nephew", "spec.parent: sibling", guarantee(1)),
			trace.QueueLimit{Bound: 4, Basis: trace.BasisGuarantees, Ancestor: "top", Guarantees: []trace.QueueAmount{{Queue: "sibling", Value: 2}}},
		},
	} {
		expect(t, name, prepare(t, input(t, c.config, node("n1", "cpu: 8"), c.queues)).Open().Limit("q", corev1.ResourceCPU), c.want)
	}
}

func TestACapabilityIsTestedWhateverTheClusterHas(t *testing.T) {
	o := prepare(t, input(t, "", node("n1", "cpu: 1, memory: 1Gi"), queue("q", "spec.capability: {cpu: 2300m, memory: 0}"))).Open()
	for cpu, want := range map[float64]trace.Outcome{2.3: trace.Permit, 2.301: trace.Reject} {
		wanted := cluster.Resources{{Name: corev1.ResourceCPU, Value: cpu}, {Name: corev1.ResourceMemory, Value: 8 << 30}}
		expect(t, fmt.Sprint(cpu, " cpu"), o.WithinCapability("q", wanted).Outcome, want)
	}
}

func TestClaimsAreThePluginsOwn(t *testing.T) {
	const priority, preempt, reclaim = "{name: priority}", trace.PointPreemptable, trace.PointReclaimable
	low := group("low", 1) + running("low-0", "cpu: 4", "n1")
	borrower := func(fields ...string) string {
		return queue("q", fields...) + group("low", 1, "spec.queue: q") + running("low-0", "cpu: 4", "n1")
	}
	var wholeGangs strings.Builder
	for i := range 30 {
		wholeGangs.WriteString(group(fmt.Sprint("g", i), 1) + running(fmt.Sprint("g", i, "-0"), "cpu: 100m", "n1"))
	}
	for name, c := range map[string]struct {
		point         trace.Point
		tier, victims string
		claimant      []string
		want          []string
	}{
		"a lower priority":          {preempt, priority, low, nil, []string{"low-0 "}},
		"no plugin that ranks":      {preempt, "{name: conformance}, {name: gang, enablePreemptable: false}", low, nil, nil},
		"priority switched off":     {preempt, "{name: priority, enablePreemptable: false}", low, nil, nil},
		"a pod that never preempts": {preempt, priority, low, []string{"spec.preemptionPolicy: Never"}, nil},
		"an equal priority":         {preempt, priority, group("low", 1, "spec.priorityClassName: high") + running("low-0", "cpu: 4", "n1"), nil, nil},
		"a gang at its minimum":     {preempt, priority + ", {name: gang}", low, nil, []string{"low-0 GangMinimum"}},
		"another resource":          {preempt, priority, group("low", 1) + running("low-0", "memory: 1Gi", "n1"), nil, nil},
		"a borrower":                {reclaim, priority + ", {name: proportion}", borrower(), nil, []string{"low-0 "}},
		"one to spare after many gangs at their minimum": {
			preempt, priority + ", {name: gang}", wholeGangs.String() + group("low", 0) + running("low-0", "cpu: 1", "n1"), nil, []string{"low-0 "},
		},
		"a queue that keeps its own": {
			reclaim, priority + ", {name: proportion}", borrower("spec.reclaimable: false"), nil, []string{"low-0 NotReclaimable"},
		},
	} {
		in := input(t, configured("enqueue, allocate", c.tier), node("n1", "cpu: 4, memory: 4Gi"), priorityClass("high", 10), c.victims,
			group("a", 1, "spec.priorityClassName: high"), pod("a-0", "cpu: 1", c.claimant...))
		var got []string
		claimant, lacking := in.Cluster.Pods().Named("default/a-0"), []corev1.ResourceName{corev1.ResourceCPU}
		for _, claim := range prepare(t, in).Open().Claims(c.point, claimant, lacking) {
			got = append(got, claim.Pod.Name+" "+string(claim.Veto.Code))
		}
		expect(t, name, got, c.want)
	}
}

func TestAQueuesNodeGroupsAreThoseThatThePluginAllows(t *testing.T) {
	const required = "{requiredDuringSchedulingIgnoredDuringExecution: [%s]}"
	affinity := fmt.Sprintf("spec.affinity: {nodeGroupAffinity: "+required+", nodeGroupAntiAffinity: "+required+"}", "a, b", "b")
	for inherit, want := range map[bool][]string{true: {"a"}, false: nil} {
		config := configured("allocate", fmt.Sprintf("{name: nodegroup, enableHierarchy: %t}", inherit))
		s := prepare(t, input(t, config, queue("top", affinity), queue("q", "spec.parent: top")))
		expect(t, fmt.Sprint("inheriting: ", inherit), slices.Concat(s.NodeGroups("q")), want)
	}
}
