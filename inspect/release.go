package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// checkRelease reports whether the job only waits for room that is being freed.
func (d *diagnosis) checkRelease() bool {
	leaving, nodes := d.leavingFor()
	gang := d.finding.Gang
	granted := len(d.outcome.bound) + len(d.outcome.held) + len(d.outcome.promised)
	if len(leaving) == 0 && !d.awaitsOthers() || granted < len(d.waiting) && granted < int(gang.Minimum-gang.Ready-gang.BestEffort) {
		return false
	}
	names := lists.Map(lists.First(leaving, maxNames), func(pod *cluster.Pod) string { return cluster.NameOf(pod) })
	c := Cause{
		Code: WaitingForRelease, Stage: StageBind, rank: rankRelease, Outlook: Outlook{Helps, Helps},
		Event: d.recorded.lastOf(trace.KindPipeline), Objects: append(d.in.podRefs(leaving), lists.Map(lists.First(nodes, maxNames), nodeRef)...),
		Headline: fmt.Sprintf("it is promised %s once %s %s gone", nameList(nodes), someOf(names, len(leaving)), agree(len(leaving), "has", "have")),
	}
	if len(leaving) == 0 {
		c.Waiting, c.Headline = MayHelp, "it is promised "+nameList(nodes)+" once pods on other nodes have come or gone"
		c.Facts = []string{"its affinity, anti-affinity or spreading holds there only with pods that are not bound yet, or without evicted ones"}
	}
	if len(d.outcome.evicted) > 0 {
		d.describeEvictions(&c)
	}
	d.describeTerminating(&c, leaving)
	if rest := len(d.waiting) - granted; rest > 0 {
		c.Facts = append(c.Facts, fmt.Sprintf("that completes its gang; there is no room yet for %d more of its pods", rest))
	}
	d.add(c)
	return true
}

// awaitsOthers reports whether an action that binds pods only pipelined the
// job's. With no pod leaving their nodes, that is the safeguard FirmBinds.
func (d *diagnosis) awaitsOthers() bool {
	if len(d.outcome.promised) == 0 {
		return false
	}
	action := actionOf(d.outcome.session, d.outcome.lastOf(trace.KindPipeline))
	return action != preempt && action != reclaim && d.outcome.session.Input.Setup.Safeguards.FirmBinds
}

// leavingFor returns the pods that leave the nodes promised to the job.
func (d *diagnosis) leavingFor() (leaving []*cluster.Pod, nodes []string) {
	for _, evicted := range d.outcome.evicted {
		if pod := d.in.cluster.Pods().Named(evicted.Pod); pod != nil {
			leaving = append(leaving, pod)
		}
	}
	nodes = slices.Compact(slices.Sorted(slices.Values(lists.Map(d.outcome.promised, func(p PodOnNode) string { return p.Node }))))
	for _, node := range nodes {
		for _, pod := range d.probed.scheduler.NodePods(node) {
			_, evicted := d.probed.outline().evicted[cluster.NameOf(pod)]
			if (pod.DeletionTimestamp != nil || evicted) && !slices.Contains(leaving, pod) {
				leaving = append(leaving, pod)
			}
		}
	}
	return leaving, nodes
}

func (d *diagnosis) describeEvictions(c *Cause) {
	session := d.outcome.session
	at := d.probed.outline().evicted[d.outcome.evicted[0].Pod]
	action, queue := actionOf(session, at), session.Events[at].Queue
	verb := "evicts"
	if d.in.isRerun() || d.in.session.Origin.Kind == cluster.FromShadow {
		verb = "would evict"
	}
	c.Subject = action
	queues := lists.Map(d.outcome.evicted, func(p PodOnNode) string { return session.Events[d.probed.outline().evicted[p.Pod]].Queue })
	c.Facts = []string{fmt.Sprintf("%s %s %s for it, from queue %s", action, verb, text.Count(len(d.outcome.evicted), "pod"), nameList(queues))}
	c.Objects = append(c.Objects, lists.Map(lists.First(queues, maxNames), queueRef)...)
	if action != reclaim {
		return
	}
	for i := range session.Children(session.Parent(at)) {
		e := &session.Events[i]
		unasked := lists.Filter(e.Verdicts, func(v trace.Verdict) bool {
			return v.Outcome == trace.NotAsked && (v.Plugin == "capacity" || v.Plugin == "proportion")
		})
		if e.Point == trace.PointReclaimable && len(unasked) > 0 {
			c.Facts = append(c.Facts, fmt.Sprintf("%s was never asked whether %s is over its share, because an earlier tier of plugins "+
				"had already offered victims%s", unasked[0].Plugin, queue, d.holdingOf(queue)))
		}
	}
}

// holdingOf sets what a queue holds of the job's scarcest resource beside its share.
func (d *diagnosis) holdingOf(queue string) string {
	state, total := d.probed.outline().opened[queue], d.in.outline().total
	if state == nil {
		return ""
	}
	request := d.probed.scheduler.Request(d.waiting[0])
	scarcest := slices.MaxFunc(request, func(a, b cluster.Amount) int {
		return cmp.Compare(state.Allocated.Of(a.Name)/total.Of(a.Name), state.Allocated.Of(b.Name)/total.Of(b.Name))
	}).Name
	return fmt.Sprintf("; it holds %s and deserves %s", quantity(scarcest, state.Allocated.Of(scarcest)), text.Amount(scarcest, state.Deserved.Of(scarcest)))
}

func (d *diagnosis) describeTerminating(c *Cause, leaving []*cluster.Pod) {
	terminating := lists.Filter(leaving, func(pod *cluster.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(terminating) == 0 {
		return
	}
	pod := slices.MinFunc(terminating, func(a, b *cluster.Pod) int { return a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time) })
	if !simulation.Overdue(pod, d.in.now()) {
		c.Facts = append(c.Facts, cluster.NameOf(pod)+" is terminating")
		return
	}
	c.Waiting = MayHelp
	hint := "check that the kubelet of " + pod.Node + " runs"
	if len(pod.Finalizers) > 0 {
		hint = "it has the finalizer " + text.List(pod.Finalizers, maxNames)
	}
	c.Facts = append(c.Facts, fmt.Sprintf("%s should have terminated %s ago; %s", cluster.NameOf(pod), text.Age(d.in.now().Sub(pod.DeletionTimestamp.Time)), hint))
}
