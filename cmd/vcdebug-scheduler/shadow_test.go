package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

// newShadow has the rights of deploy/shadow.yaml. It is asked to elect a
// leader, as a copy of Volcano's arguments might.
func (r *rig) newShadow(flags ...string) *replica {
	r.Helper()
	r.deploy("shadow.yaml")
	account := r.serviceAccount("vcdebug-shadow")
	r.awaitBasicRights(account)
	r.Cleanup(func() {
		if writes, err := r.cp.Writes(account); err != nil || len(writes) > 0 {
			r.Errorf("the shadow sent the writes %v (%v)", writes, err)
		}
	})
	return r.newReplica(append([]string{"--shadow", "--leader-elect=true", "--kubeconfig=" + account.Kubeconfig}, flags...)...)
}

func comparisons(decision, verdict string) string {
	return fmt.Sprintf("vcdebug_shadow_comparisons_total{decision=%q,verdict=%q}", decision, verdict)
}

func (r *rig) bind(pod, node string) {
	r.Helper()
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: corev1.ObjectReference{Name: node}}
	r.check(r.cp.Client.CoreV1().Pods(namespace).Bind(r.Context(), binding, metav1.CreateOptions{}))
}

// The test plays Volcano's part, and plays it wrongly.
func TestShadowReportsDifferencesButNoTies(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b", "tainted")
	r.apply(`{apiVersion: v1, kind: Node, metadata: {name: tainted}, spec: {taints: [{key: reserved, effect: NoSchedule}]}}`)
	p := r.newShadow("--shadow-grace=1h").start()
	submit := func(g gang) {
		t.Helper()
		r.apply(g.yaml() + "status: {phase: Inqueue}")
		p.awaitSession("the job is seen", func(s *trace.Session) error {
			c := s.Input.Cluster
			return same(c.PodGroups().Get(namespace, g.name) != nil && c.Pods().Get(namespace, g.name+"-worker-0") != nil, true)
		})
		p.pass(2)
	}

	submit(gang{name: "tie", pods: 1, cpus: 1})
	r.bind("tie-worker-0", "b")
	p.awaitMetric(comparisons("bind", "agreed"), 1)
	p.awaitMetric(comparisons("node", "chance"), 1)

	submit(gang{name: "intolerant", pods: 1, cpus: 1})
	r.bind("intolerant-worker-0", "tainted")
	p.awaitNote(trace.NoteShadow, "Volcano bound lab/intolerant-worker-0 to tainted, which the shadow rules out", "reserved")

	r.apply(queue("capped", "capability: {cpu: 1}"))
	submit(gang{name: "over", pods: 1, cpus: 2, queue: "capped"})
	r.bind("over-worker-0", "a")
	p.awaitNote(trace.NoteShadow, "Volcano bound 1 pod of lab/over, more than the shadow would have; see session ")
	p.awaitSynthetic(trace.SyntheticEvidence)
	p.finish()
	if got := trace.ComparedIn(p.log().Summaries()); got.Tied != 1 || got.Differed != 2 {
		t.Errorf("the trace counts %+v", got)
	}
	in := r.inspect(source.Spec{Trace: p.traceDir()})
	for pod, parts := range map[string][]string{
		"tie":        {"Why b, by the shadow's account", "Volcano bound it to b.", "would have taken a", "but b is as good"},
		"intolerant": {"Volcano chose tainted, where the shadow would not", "The pod's own node, tainted, is ruled out", "the two differed"},
		"over":       {"Why Volcano gave it a is not known", "the shadow finds it no node", "capped"},
	} {
		answer, err := in.ExplainPod(namespace, pod+"-worker-0")
		r.check(err)
		var page strings.Builder
		report.Pod(&page, report.Terminal{Width: 80}, answer, report.Options{})
		t.Log(page.String())
		r.check(has(strings.Join(strings.Fields(page.String()), " "), parts...))
	}
	for _, note := range p.notes(trace.NoteShadow) {
		if has(note, "lab/tie") == nil {
			t.Errorf("a tie was reported: %s", note)
		}
	}

	r.apply(gang{name: "ignored", pods: 2, cpus: 1}.yaml())
	p.start("--shadow-grace=100ms")
	p.awaitNote(trace.NoteShadow, "the shadow would have bound 2 pods of lab/ignored, and after 100ms Volcano has not")
	p.awaitSession("sessions are a shadow's", func(s *trace.Session) error { return same(s.Origin.Kind, cluster.FromShadow) })
	r.wantBound("ignored", 0)
	p.awaitMetric(`vcdebug_shadow_queue_allocated_milli_cpu{queue_name="default"}`, 1000)
	page, err := get("http://" + p.metrics + "/metrics")
	r.check(err)
	if strings.Contains(page, "volcano_") {
		t.Errorf("a shadow's metrics pass for Volcano's:\n%s", page)
	}
	p.finish()
	p.wantNothingForbidden()
}

// exercise has a scheduler admit, bind and preempt, each in the shadow's sight.
func (p *replica) exercise() {
	p.Helper()
	low := gang{name: "low", pods: 8, minimum: 2, cpus: 1}
	urgent := gang{name: "urgent", pods: 2, cpus: 2, priority: "high"}
	p.addNodes(4, "a", "b")
	p.apply(priorityClass("high", 100), low.yaml())
	p.awaitRunning(low)
	p.apply(urgent.yaml())
	p.awaitRunning(urgent)
	p.apply(gang{name: "huge", pods: 1, cpus: 5}.yaml())
	p.awaitEvent("huge", "Unschedulable")
	p.pass(5)
	p.awaitMetric(comparisons("bind", "agreed"), 1)
	p.finish()
	if notes := p.notes(trace.NoteShadow); len(notes) > 0 {
		p.Errorf("the shadow disagreed: %q", notes)
	}
	evictions := p.answer(p.inspect(source.Spec{Trace: p.traceDir()}), "low").Evictions
	if len(evictions) != 1 || !evictions[0].Happened || evictions[0].Action != "preempt" {
		p.Errorf("the shadow's trace tells of the evictions %+v", evictions)
	}
}

func TestShadowAgreesWithTheSameRules(t *testing.T) {
	r := newRig(t)
	r.newReplica("--schedule-period=200ms").configure(evictingConfig).start()
	r.newShadow().configure(evictingConfig).start().exercise()
}

// The test plays a Volcano that is much faster than the shadow, and picks nodes in its own way.
func TestShadowRecordsEveryPlacement(t *testing.T) {
	r := newRig(t)
	nodes := []string{"a", "b", "c", "d", "e", "f"}
	r.addNodes(32, nodes...)
	p := r.newShadow("--schedule-period=300ms").start()
	var gangs []gang
	for i, bound := 0, 0; i < 50; i++ {
		g := gang{name: fmt.Sprint("gang", i), pods: 2 + i%3, cpus: 1}
		group := g.group() + "status: {phase: Inqueue}"
		for pod := range g.pods {
			r.apply(g.pod(pod))
		}
		if i%10 != 5 {
			r.apply(group)
		}
		for pod := range g.pods {
			r.bind(fmt.Sprint(g.name, "-worker-", pod), nodes[len(nodes)-1-bound%len(nodes)])
			if bound++; i%10 == 0 && pod == 0 {
				p.pass(2) // The shadow sees it half bound.
			}
		}
		if i%10 == 5 { // It sees the binds before the PodGroup.
			p.pass(2)
			r.apply(group)
		}
		gangs = append(gangs, g)
	}
	p.wantEveryPlacement(gangs)
}

// wantEveryPlacement stops a shadow once the gangs are bound. Its trace must explain each pod
// by a session that commits the whole gang at once, to the nodes that it is on.
func (p *replica) wantEveryPlacement(gangs []gang) {
	p.Helper()
	for _, g := range gangs {
		p.awaitBound(g.name, g.pods)
	}
	p.pass(3)
	p.finish()
	log, in := p.log(), p.inspect(source.Spec{Trace: p.traceDir()})
	recorded, verdicts := 0, map[trace.Agreement]int{}
	for _, g := range gangs {
		var want []trace.Operation
		var sessions []uint64
		for _, pod := range p.pods(g.name) {
			answer, err := in.ExplainPod(namespace, pod.Name)
			p.check(err)
			c := answer.Choice
			if c == nil || c.Volcano == nil || c.Volcano.Node != pod.Spec.NodeName {
				p.Fatalf("%s is on %s, and its answer is %+v, %q", pod.Name, pod.Spec.NodeName, c, answer.Notes)
			}
			verdicts[c.Volcano.Verdict]++
			want = append(want, trace.Operation{Kind: trace.KindAllocate, Pod: answer.Pod, Node: pod.Spec.NodeName})
			sessions = append(sessions, c.Session)
		}
		session, err := log.Events(sessions[0])
		p.check(err)
		commits := func(e trace.Event) bool {
			return e.Kind == trace.KindCommit && slices.Equal(e.Detail.(*trace.Statement).Operations, want)
		}
		if len(slices.Compact(sessions)) == 1 && slices.ContainsFunc(session.Events, commits) {
			recorded++
		} else {
			p.Errorf("no session of %v commits %v", sessions, want)
		}
	}
	p.Logf("%d of %d gangs recorded in %d sessions; their pods' nodes: %v; all comparisons: %+v",
		recorded, len(gangs), len(log.Summaries()), verdicts, trace.ComparedIn(log.Summaries()))
}
