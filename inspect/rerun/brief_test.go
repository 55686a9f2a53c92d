package rerun_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

func node(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: {%s}, status: {allocatable: {cpu: "8", memory: 8Gi, pods: "110"}}}`, name, spec)
}

func queue(spec string) string {
	return `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: test}, spec: {` + spec + `}, status: {state: Open}}`
}

// gang returns a PodGroup with so many pods of 8 cpu, all of which it needs.
func gang(name, status string, pods int) string {
	var objects strings.Builder
	fmt.Fprintf(&objects, `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s}, spec: {queue: test, minMember: %d}, status: {%s}}`,
		name, pods, status)
	for i := range pods {
		fmt.Fprintf(&objects, `
---
{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, annotations: {scheduling.k8s.io/group-name: %[1]s}},
  spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: "8"}}}]}}`, name, i)
	}
	return objects.String()
}

func storedJob(status string) string {
	return `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: late, namespace: default, uid: u, resourceVersion: "1"},
  spec: {queue: test, minAvailable: 1, tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: i}]}}}]}, status: {` + status + `}}`
}

func sessionOn(t *testing.T, config string, objects ...string) *trace.Session {
	t.Helper()
	in, _, err := cluster.Parse("cluster.yaml", []byte("---\n"+strings.Join(objects, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	in.Setup.Config, in.Now = config, time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	s, err := scheduler.Prepare(simulation.Reconcile(in))
	if err != nil {
		t.Fatal(err)
	}
	return s.Run(scheduler.Options{}).Session
}

func packing(weight int, more string) string {
	return fmt.Sprintf("actions: enqueue, allocate%s\ntiers:\n- plugins: [{name: gang}, {name: predicates}, {name: proportion}, "+
		"{name: binpack, arguments: {binpack.weight: %d}}]\n", more, weight)
}

func TestABriefSaysWhatChangedAndWhatCameOfIt(t *testing.T) {
	a, b, open, inqueue := node("a", ""), node("b", ""), queue("weight: 1"), "phase: Inqueue"
	unschedulable := inqueue + `, conditions: [{type: Unschedulable, status: "True", message: no room}]`
	for _, c := range []struct {
		before, after []string
		config, want  string
	}{
		{[]string{a, b}, []string{a, b}, "", ""},
		{[]string{a, b}, []string{a, node("b", "unschedulable: true")}, "", "node b cordoned"},
		{[]string{a}, []string{node("a", "taints: [{key: repair, effect: NoSchedule}]")}, "", "node a tainted repair:NoSchedule"},
		{[]string{a}, []string{a, b, node("c", ""), node("d", "")}, "", "3 nodes added"},
		{[]string{a}, []string{a}, packing(9, ""), "binpack.weight 2 → 9"},
		{[]string{a}, []string{a}, packing(2, ", preempt"), "action preempt on"},
		{[]string{a}, []string{a}, strings.Replace(packing(2, ""), "gang", "drf", 1), "plugin drf on; plugin gang off"},
		{[]string{a, b, open}, []string{a, b, open, gang("wide", "", 2)}, "", "job wide submitted; admitted; 2 pods bound"},
		{[]string{a, open, gang("wide", inqueue, 2)}, []string{a, open}, "", "job wide deleted"},
		{[]string{a, open, gang("wide", inqueue, 2)}, []string{a, open, gang("wide", unschedulable, 2)}, "", "only the status that the scheduler wrote"},
		{
			[]string{a, open, storedJob("pending: 1, state: {phase: Pending}")}, []string{a, open, storedJob("running: 1, state: {phase: Running}")},
			"", "job late: state.phase Pending → Running; admitted",
		},
		{
			[]string{a, node("b", "unschedulable: true"), open, gang("wide", inqueue, 2)},
			[]string{a, node("b", "unschedulable: true"), queue("weight: 1, capability: {cpu: 10}"), gang("wide", unschedulable, 2)},
			"", "queue test: capability cpu → 10; wide: NodeUnschedulable → QueueCapability",
		},
	} {
		before, after := sessionOn(t, packing(2, ""), c.before...), sessionOn(t, cmp.Or(c.config, packing(2, "")), c.after...)
		if brief, err := new(rerun.Briefer).Between(t.Context(), before, after); err != nil || brief.String() != c.want {
			t.Errorf("got %q, %v; want %q", brief, err, c.want)
		}
	}
}

// countingHistory counts the sessions that are read.
type countingHistory struct {
	trace.History
	read int
}

func (h *countingHistory) Session(id uint64) (*trace.Session, error) {
	h.read++
	return h.History.Session(id)
}

func TestARowIsComparedWithTheLastRealSessionAndTellsOfLaterChanges(t *testing.T) {
	a, b := node("a", ""), node("b", "")
	madeUp, quiet := sessionOn(t, "", node("other", "")), sessionOn(t, "", a, b)
	madeUp.Synthetic = trace.SyntheticRescue
	memory := trace.NewMemory(sessionOn(t, "", a), madeUp, quiet)
	for range 50 {
		memory.Add(&trace.Session{Input: quiet.Input, Events: quiet.Events, Nodes: quiet.Nodes, Refusals: quiet.Refusals})
	}
	memory.Add(sessionOn(t, "", a, strings.Replace(b, "name: b", "name: b, labels: {pool: x}", 1)))
	h := &countingHistory{History: memory}
	list, err := rerun.ListChanges(t.Context(), h, trace.NewList(h, cluster.Origin{}, trace.Range{From: 3}), true)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(lists.Map(list.Changes, func(c rerun.RowChange) string { return fmt.Sprint(c.Session, " ", c.Text) }))
	if want := "[3 node b added; later node b: labels pool → x]"; got != want || h.read != 3 {
		t.Errorf("got %s from %d sessions, want %s from 3", got, h.read, want)
	}
}

func TestAShadowsBriefNeverPassesItsChoiceForVolcanos(t *testing.T) {
	s := sessionOn(t, packing(1, ""), node("a", ""), node("b", ""), queue("weight: 1"), gang("x", "", 2))
	s.Origin.Kind = cluster.FromShadow
	for want, follow := range map[string][]cluster.Move{
		"x: would be admitted; 2 pods would be bound": {{Pod: "default/x-0", Node: "a", Tie: true}},
		"x: 1 pod bound by Volcano":                   {{Pod: "default/x-0", Node: "a"}},
	} {
		s.Input.Follow = follow
		if brief, err := new(rerun.Briefer).Between(t.Context(), nil, s); err != nil || brief.String() != want {
			t.Errorf("got %q and %v, want %q", brief, err, want)
		}
	}
}
