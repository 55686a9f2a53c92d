package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

var evictingConfig = strings.Replace(profile.Default().HelmConfig, "backfill", "preempt, reclaim, backfill", 1)

// held keeps an evicted pod terminating until the test deletes it.
const held = controlplane.HoldAnnotation + `: ""`

func TestGangsBindAndQueuesHold(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b", "c")
	first := gang{name: "first", pods: 3, cpus: 1, queue: "capped"}
	second := gang{name: "second", pods: 2, cpus: 1, queue: "capped"}
	r.apply(queue("capped", "capability: {cpu: 4}"), first.yaml())
	p := r.newReplica().start()
	r.awaitRunning(first)
	r.awaitEvent("first-worker-0", "Scheduled: Successfully assigned lab/first-worker-0 to ")
	r.awaitEvent("first", "Scheduled: pod group is ready")
	for _, name := range []string{"capped", "root"} {
		r.until("the queue's status is written", func() error { return same(r.allocated(name), "cpu=3 memory=0 pods=3") })
	}

	r.apply(second.yaml())
	r.awaitEvent("second", "Unschedulable: 2/2 tasks in gang unschedulable: QueueCapability: ", "capped")
	// The autoscaler must add no node for the pod that had one.
	r.until("the pods say why they wait", func() error {
		return has(r.condition("second-worker-0", corev1.PodScheduled)+"\n"+r.condition("second-worker-1", corev1.PodScheduled),
			"False Schedulable: Pod lab/second-worker-0 can possibly be assigned", "\nFalse Unschedulable: QueueCapability: ")
	})
	r.until("the PodGroup says why it waits", func() error {
		return has(fmt.Sprint(r.group("second").Status), "Inqueue", "Unschedulable True", "NotEnoughResources", "QueueCapability")
	})
	r.wantBound("second", 0)
	for series, want := range map[string]float64{
		`volcano_queue_allocated_milli_cpu{queue_name="capped"}`: 3000,
		`volcano_queue_deserved_milli_cpu{queue_name="capped"}`:  4000,
		`volcano_schedule_attempts_total{result="scheduled"}`:    3,
		"volcano_unschedule_job_count":                           1,
		"vcdebug_active":                                         1,
	} {
		if got := p.metric(series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	p.awaitSilence()

	r.deleteJob("first")
	r.awaitRunning(second)
	p.awaitResult("lab/second-worker-1 ")
	p.finish()
	p.wantNothingForbidden()
}

// awaitSilence waits until ten sessions go by without a write.
func (p *replica) awaitSilence() {
	p.Helper()
	p.until("nothing more is written", func() error {
		before, err := p.cp.Writes(p.account)
		p.check(err)
		p.pass(10)
		after, err := p.cp.Writes(p.account)
		p.check(err)
		return same(fmt.Sprint(after[len(before):]), "[]")
	})
}

// wantNothingForbidden overlooks the kinds that the scheduler can do without.
func (p *replica) wantNothingForbidden() {
	p.Helper()
	for line := range strings.Lines(p.process.Log()) {
		if strings.Contains(line, "forbidden") && !strings.Contains(line, "Going on without") {
			p.Errorf("the shipped role is too narrow: %s", line)
		}
	}
}

func TestPreemptionCompletes(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a", "b")
	idle := gang{name: "idle", pods: 4, minimum: 1, cpus: 1, annotations: held}
	urgent := gang{name: "urgent", pods: 1, cpus: 2, priority: "high"}
	r.apply(priorityClass("high", 100), idle.yaml())
	p := r.newReplica().configure(evictingConfig).start()
	r.awaitBound("idle", 4)

	r.apply(urgent.yaml())
	var node string
	r.until("a node is nominated", func() error {
		node = r.pod("urgent-worker-0").Status.NominatedNodeName
		return same(node != "", true)
	})
	p.awaitMetric(`vcdebug_dispatched_total{decision="evict",result="success"}`, 2)
	p.pass(5)
	r.wantBound("urgent", 0)
	for _, pod := range r.pods("idle") {
		if evicted := pod.DeletionTimestamp != nil; evicted != (pod.Spec.NodeName == node) {
			t.Fatalf("%s on %s: evicted is %t, and the room is wanted on %s", pod.Name, pod.Spec.NodeName, evicted, node)
		} else if evicted {
			r.check(has(r.condition(pod.Name, corev1.DisruptionTarget), "True PreemptionByScheduler: ", "lab/urgent-worker-0"))
			r.awaitEvent(pod.Name, "Evict: Pod is evicted, because of preempt")
			r.deletePod(pod.Name)
		}
	}
	r.awaitRunning(urgent)
	r.check(same(r.nodesOf("urgent")[0], node))
	r.wantBound("idle", 2)
	p.finish()
	p.wantNothingForbidden()
}

func TestGangThatOnlyAnotherTieOrderPlaces(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a", "b")
	// By name, the first pod takes the node that the second must have.
	picky := gang{name: "picky", pods: 2, cpus: 2}
	needsA := picky
	needsA.spec = "nodeSelector: {kubernetes.io/hostname: a}"
	r.apply(picky.pod(0), needsA.pod(1), picky.group())
	p := r.newReplica().start()
	r.awaitRunning(picky)
	r.check(same(p.metric("vcdebug_reseeded_sessions_total"), 1))
	p.finish()

	log := p.log()
	at := slices.IndexFunc(log.Summaries(), func(s trace.Summary) bool { return s.Binds == 2 })
	session, err := log.Session(log.Summaries()[at].ID)
	r.check(err)
	in := session.Input
	in.Seed = 0
	usual, err := scheduler.Prepare(in)
	r.check(err)
	if binds := usual.Run(scheduler.Options{}).Binds; len(binds) > 0 || session.Input.Seed == 0 {
		t.Errorf("placed under seed %d, and seed 0 binds %d pods; want another seed, and none", session.Input.Seed, len(binds))
	}
}

func TestJobsThatCannotBeScheduledAreToldWhy(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	fine := gang{name: "fine", pods: 1, cpus: 1}
	topology := gang{name: "topology", pods: 1, cpus: 1}
	r.apply(topology.pod(0), strings.Replace(topology.group(), "spec: {", "spec: {networkTopology: {mode: hard, highestTierAllowed: 1}, ", 1))
	r.apply(gang{name: "lost", pods: 1, cpus: 1, queue: "absent"}.yaml(), fine.yaml())
	p := r.newReplica().start()
	r.awaitRunning(fine)
	r.awaitEvent("topology", "Unschedulable: ", "NotModelled: ", "networkTopology")
	r.awaitEvent("lost", "Unschedulable: QueueMissing: ", "absent")
	r.wantBound("topology", 0)
	p.finish()
}
