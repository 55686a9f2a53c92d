package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// checkRelease reports whether the job only waits for room that is being freed.
func (d *diagnosis) checkRelease() bool {
	leaving, gang := d.leavingPods(), d.finding.Gang
	lacksRoom := d.podsGranted() < min(len(d.waiting), int(gang.Minimum-gang.Ready-gang.BestEffort))
	if len(leaving) == 0 && !d.awaitsOthers() || lacksRoom || len(d.outcome.Promised) == 0 {
		return false
	}
	c := newCause(WaitingForRelease)
	c.Event, c.pods = d.recorded.LastOf(trace.KindPipeline), leaving
	c.Objects = slices.Concat(d.in.podRefs(leaving), lists.Map(lists.First(nodesOf(d.outcome.Promised), maxNames), nodeRef))
	if evictions := d.evictions(); len(evictions) > 0 {
		c.Subject = outline.ActionOf(d.outcome.Session, evictions[0])
		c.Objects = append(c.Objects, lists.Map(lists.First(d.victimQueues(), maxNames), queueRef)...)
	}
	if pod := longestTerminating(leaving); len(leaving) == 0 || pod != nil && simulation.Overdue(pod, d.in.now()) {
		c.Waiting = MayHelp
	}
	d.add(c)
	return true
}

// podsGranted counts the waiting pods that the session found room for, now or later.
func (d *diagnosis) podsGranted() int {
	return len(d.outcome.Bound) + len(d.outcome.Held) + len(d.outcome.Promised)
}

func nodesOf(placements []outline.PodOnNode) []string {
	return lists.SortedSet(lists.Map(placements, func(p outline.PodOnNode) string { return p.Node }))
}

// evictions returns the events in which pods are evicted for the job.
func (d *diagnosis) evictions() []int {
	return lists.Map(d.outcome.Evicted, func(p outline.PodOnNode) int { return d.probed.outline().Evicted[p.Pod] })
}

func (d *diagnosis) victimQueues() []string {
	return lists.Map(d.evictions(), func(at int) string { return d.outcome.Session.Events[at].Queue })
}

func longestTerminating(pods []*cluster.Pod) *cluster.Pod {
	terminating := lists.Filter(pods, func(pod *cluster.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(terminating) == 0 {
		return nil
	}
	return slices.MinFunc(terminating, func(a, b *cluster.Pod) int { return a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time) })
}

// awaitsOthers reports whether an action that binds pods only pipelined the
// job's. With no pod leaving their nodes, that is the safeguard FirmBinds.
func (d *diagnosis) awaitsOthers() bool {
	if len(d.outcome.Promised) == 0 {
		return false
	}
	action := outline.ActionOf(d.outcome.Session, d.outcome.LastOf(trace.KindPipeline))
	return action != preempt && action != reclaim && d.outcome.Session.Input.Setup.Safeguards.FirmBinds
}

// leavingPods returns the pods that leave the nodes promised to the job.
func (d *diagnosis) leavingPods() (leaving []*cluster.Pod) {
	for _, evicted := range d.outcome.Evicted {
		if pod := d.in.cluster.Pods().Named(evicted.Pod); pod != nil {
			leaving = append(leaving, pod)
		}
	}
	for _, node := range nodesOf(d.outcome.Promised) {
		for _, pod := range d.probed.scheduler.NodePods(node) {
			_, evicted := d.probed.outline().Evicted[cluster.NameOf(pod)]
			if (pod.DeletionTimestamp != nil || evicted) && !slices.Contains(leaving, pod) {
				leaving = append(leaving, pod)
			}
		}
	}
	return leaving
}

func sayRelease(d *diagnosis, c *Cause, w *wording) {
	nodes := nameList(nodesOf(d.outcome.Promised))
	if len(c.pods) > 0 {
		w.say("it is promised %s once %s %s gone", nodes, podNames(c.pods), text.Agree(len(c.pods), "has", "have"))
	} else {
		w.say("it is promised %s once pods on other nodes have come or gone", nodes)
		w.say("its affinity, anti-affinity or spreading holds there only with pods that are not bound yet, or without evicted ones")
	}
	if len(d.outcome.Evicted) > 0 {
		sayEvictions(d, c, w)
	}
	switch pod := longestTerminating(c.pods); {
	case pod == nil:
	case simulation.Overdue(pod, d.in.now()):
		hint := "check that the kubelet of " + pod.Node + " runs"
		if len(pod.Finalizers) > 0 {
			hint = "it has the finalizer " + text.List(pod.Finalizers, maxNames)
		}
		w.sayNamed("%s should have terminated %s ago; %s", cluster.NameOf(pod), text.Age(d.in.now().Sub(pod.DeletionTimestamp.Time)), hint)
	default:
		w.sayNamed("%s is terminating", cluster.NameOf(pod))
	}
	if rest := len(d.waiting) - d.podsGranted(); rest > 0 {
		w.say("that completes its gang; there is no room yet for %d more of its pods", rest)
	}
}

func sayEvictions(d *diagnosis, c *Cause, w *wording) {
	session, queues, verb := d.outcome.Session, d.victimQueues(), "evicts"
	if d.in.predicts() {
		verb = "would evict"
	}
	w.sayNamed("%s %s %s for it, from queue %s", c.Subject, verb, text.Count(len(queues), "pod"), nameList(queues))
	for i := range session.Children(session.Parent(d.evictions()[0])) {
		unasked, found := lists.Find(session.Events[i].Verdicts, func(v trace.Verdict) bool {
			return v.Outcome == trace.NotAsked && v.Plugin == d.probed.opening().Plugin
		})
		if found && session.Events[i].Point == trace.PointReclaimable {
			w.sayNamed("%s was never asked whether %s is over its share, because an earlier tier of plugins had already offered victims%s",
				unasked.Plugin, queues[0], d.holdingOf(queues[0]))
		}
	}
	if d.shared.depth == depthFull {
		first := d.evictions()[0]
		d.probed.victimOrder(first).say(w, c.Subject, d.probed.victimAt(first))
	}
}

// holdingOf sets what a queue holds of the job's scarcest resource beside its share.
func (d *diagnosis) holdingOf(queue string) string {
	state, total := d.probed.outline().Opened[queue], d.in.outline().Total
	if state == nil {
		return ""
	}
	request := d.probed.scheduler.Request(d.claimant())
	scarcest := slices.MaxFunc(request, func(a, b cluster.Amount) int {
		return cmp.Compare(state.Allocated.Of(a.Name)/total.Of(a.Name), state.Allocated.Of(b.Name)/total.Of(b.Name))
	}).Name
	return fmt.Sprintf("; it holds %s and deserves %s",
		text.Quantity(scarcest, state.Allocated.Of(scarcest)), text.Amount(scarcest, state.Deserved.Of(scarcest)))
}
