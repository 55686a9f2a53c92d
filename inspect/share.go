package inspect

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// checkQueueLimits finds the queue's limits that refuse a pod.
func (d *diagnosis) checkQueueLimits(blocked *scheduler.BlockedPod) {
	for _, check := range blocked.Queue {
		isLimit := check.Code == trace.CodeQueueLimit || check.Code == trace.CodeQueueShare
		if !isLimit && !isQueueFault(check) {
			c := unexplained(check.Verdict, StageShare)
			c.Pod, c.Event = d.podOf(blocked), d.recorded.Rejection(trace.PointAllocatable)
			d.add(c)
		}
		if !isLimit || d.restatesGate(check) {
			continue
		}
		limits, unsummed := d.limitsOf(check), len(check.Limits) == 0 // A capture may lack the sums.
		capped := lists.Filter(limits, func(l Limit) bool { return l.Basis != trace.BasisShare })
		if len(capped) > 0 || unsummed && check.Code == trace.CodeQueueLimit {
			d.addCapability(check.Verdict, blocked, capped)
		}
		shared := lists.Filter(limits, func(l Limit) bool { return l.Basis == trace.BasisShare })
		if len(shared) > 0 || unsummed && check.Code == trace.CodeQueueShare {
			d.addShare(check.Verdict, blocked, shared)
		}
	}
}

// restatesGate reports whether a pod's refusal only repeats that of the job.
func (d *diagnosis) restatesGate(check scheduler.Check) bool {
	return !slices.ContainsFunc(check.Limits, func(l trace.Limit) bool { return l.Basis == trace.BasisShare }) &&
		slices.ContainsFunc(d.limitGates(), func(gate scheduler.Check) bool { return gate.Code == trace.CodeQueueLimit })
}

// podRefusal returns the cause for a queue's verdict on a pod.
func (d *diagnosis) podRefusal(code Code, v trace.Verdict, blocked *scheduler.BlockedPod, limits []Limit) Cause {
	c := newCauseAt(code, StageShare)
	c.Plugin, c.Rule, c.Subject, c.Limits = v.Plugin, v.Code, cmp.Or(v.Subject, d.answer.Queue), limits
	c.Pod, c.needs = d.podOf(blocked), d.gangNeeds(blocked)
	c.Event = d.recorded.Rejection(trace.PointAllocatable)
	c.Next = c.Event == NoEvent
	return c
}

func (d *diagnosis) addCapability(v trace.Verdict, blocked *scheduler.BlockedPod, limits []Limit) {
	c := d.podRefusal(QueueCapability, v, blocked, limits)
	if len(limits) > 0 && !slices.ContainsFunc(limits, func(l Limit) bool { return l.Basis != trace.BasisCluster }) {
		// The queue only repeats that the nodes are full.
		c = d.podRefusal(rules[v.Code].cause, v, blocked, limits)
		c.aside, c.Follows, c.def.words = true, true, sayClusterFull
	}
	d.weighCapability(&c)
	if d.hasMinimum() {
		c.Waiting = better(c.Waiting, MayHelp) // Its own pods may end.
	}
	d.add(c)
}

func (d *diagnosis) addShare(v trace.Verdict, blocked *scheduler.BlockedPod, limits []Limit) {
	c := d.podRefusal(QueueShare, v, blocked, limits)
	c.Waiting, c.Objects = waitingHelps(&c), d.holderRefs(limits)
	for i := range limits {
		limits[i].Queues = rivals(d.probed.outline(), c.Subject, limits[i].Resource)
	}
	if len(limits) > 0 {
		l := limits[0]
		c.aside = c.need(l) > d.in.outline().Total.Of(l.Resource)+tolerance // No weight would be enough.
		c.Follows, c.Objects = c.aside, append(append(c.Objects, queueRefs(l.Queues)...), queueRef(c.Subject))
		if len(l.Queues) > 0 || d.hasMinimum() {
			c.Waiting = better(c.Waiting, MayHelp) // A share grows as the other queues' jobs end.
		}
	}
	d.add(c)
}

// rivals returns the other queues' shares of a resource, the largest first.
func rivals(o *outline.Outline, queue string, resource corev1.ResourceName) (others []trace.QueueAmount) {
	for _, name := range o.Queues {
		if share := o.Opened[name].Deserved.Of(resource); name != queue && share > 0 {
			others = append(others, trace.QueueAmount{Queue: name, Value: share})
		}
	}
	slices.SortStableFunc(others, func(a, b trace.QueueAmount) int { return cmp.Compare(b.Value, a.Value) })
	return others
}

// hasMinimum reports whether the gang is complete, so that only further pods wait.
func (d *diagnosis) hasMinimum() bool {
	return d.finding != nil && d.finding.Gang.Ready >= max(d.finding.Gang.Minimum, 1)
}

// podsAboveMinimum returns how many of the waiting pods the gang can do without.
func (d *diagnosis) podsAboveMinimum() int {
	if d.finding == nil {
		return len(d.waiting)
	}
	return int(d.finding.Gang.Ready + d.finding.Gang.Pending + d.finding.Gang.Pipelined - d.finding.Gang.Minimum)
}

// checkLimitsAhead finds a capability that the gang would pass if the nodes took its pods.
func (d *diagnosis) checkLimitsAhead(blocked *scheduler.BlockedPod) {
	spare := d.hasMinimum() || len(blocked.Pods) <= d.podsAboveMinimum()
	if spare || slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Code == QueueCapability && !c.Follows }) {
		return
	}
	check := d.probed.opening().WithinCapability(d.answer.Queue, d.stillNeeds(blocked))
	if check.Outcome != trace.Reject {
		return
	}
	c := d.podRefusal(QueueCapability, check.Verdict, blocked, d.limitsOf(check))
	c.Event, c.Next = NoEvent, true
	d.weighCapability(&c)
	c.minor = c.Waiting != NoHelp
	d.add(c)
}

// gangNeeds returns how much the job must hold for the blocked pod to be bound.
func (d *diagnosis) gangNeeds(blocked *scheduler.BlockedPod) cluster.Resources {
	total := d.stillNeeds(blocked)
	for _, pod := range lists.Filter(d.w.Pods, (*cluster.Pod).Placed) {
		total = plus(total, d.probed.scheduler.Request(pod), 1)
	}
	for _, bound := range d.outcome.Bound {
		total = plus(total, d.probed.scheduler.Request(d.probed.cluster.Pods().Named(bound.Pod)), 1)
	}
	return total
}

// stillNeeds is the part of gangNeeds that the job does not hold yet. A finding lists
// pods by what refuses them, so those of one entry are not all that are needed.
func (d *diagnosis) stillNeeds(blocked *scheduler.BlockedPod) (total cluster.Resources) {
	spare := d.podsAboveMinimum()
	if spare <= 0 {
		for _, placed := range d.finding.Placed {
			total = plus(total, d.probed.scheduler.Request(placed.Pod), 1)
		}
		for _, other := range d.finding.Blocked {
			total = plus(total, other.Request, len(other.Pods)*lists.OneIf(other.Fitting == 0))
		}
		return total
	}
	alike := 0
	for _, other := range d.finding.Blocked {
		if other.Pods[0].Spec == blocked.Pods[0].Spec && other.After >= blocked.After {
			alike += len(other.Pods)
		}
	}
	total = plus(nil, blocked.Request, max(alike-spare, 1))
	for _, placed := range lists.First(d.finding.Placed, blocked.After) {
		total = plus(total, d.probed.scheduler.Request(placed.Pod), 1)
	}
	return total
}

func (d *diagnosis) podOf(blocked *scheduler.BlockedPod) *BlockedPod {
	pod := blocked.Pods[0]
	return &BlockedPod{
		Name: pod.Name, Role: pod.Role(), Request: blocked.Request, Pods: blocked.Pods, After: blocked.After,
		Count: len(blocked.Pods), Needed: max(len(blocked.Pods)-max(d.podsAboveMinimum(), 0), 1),
	}
}

// checkOverused finds that the job's whole queue was passed over.
func (d *diagnosis) checkOverused() {
	// A queue whose demand is met is overused too, and backfill does not ask.
	unseen := d.probed.scheduler.UnseenPods(d.w.Group)
	allocated := func(pod *cluster.Pod) bool {
		return !d.probed.scheduler.Backfills(pod) && !slices.Contains(unseen, pod)
	}
	if len(d.finding.Overused) == 0 || !slices.ContainsFunc(d.waiting, allocated) {
		return
	}
	check, c := d.finding.Overused[0], newCause(QueueOverused)
	c.Plugin, c.Rule, c.Subject, c.Limits = check.Plugin, check.Code, d.answer.Queue, d.limitsOf(check)
	if event, skipped := d.in.outline().Overused[c.Subject]; skipped {
		c.Event = event
	}
	c.Next, c.aside = c.Event == NoEvent, slices.ContainsFunc(d.finding.Blocked, refusedByLimit)
	c.Follows, c.pods = c.aside, d.untriedWithoutRequests()
	c.Objects = append(append(d.in.podRefs(c.pods), d.holderRefs(c.Limits)...), queueRef(c.Subject))
	if len(c.pods) > 0 {
		c.Outlook = hopeless
	}
	d.add(c)
}

func refusedByLimit(blocked scheduler.BlockedPod) bool {
	return slices.ContainsFunc(blocked.Queue, func(c scheduler.Check) bool {
		return slices.ContainsFunc(c.Limits, func(l trace.Limit) bool { return l.Basis != trace.BasisShare })
	})
}

// untriedWithoutRequests returns the pods that got no room, if none of them
// requests any: the gang's other pods have then used up the queue's share.
func (d *diagnosis) untriedWithoutRequests() []*cluster.Pod {
	placed := slices.Concat(d.outcome.Held, d.outcome.Bound)
	left := lists.Filter(d.waiting, func(pod *cluster.Pod) bool {
		return !slices.ContainsFunc(placed, func(p outline.PodOnNode) bool { return p.Pod == cluster.NameOf(pod) })
	})
	if slices.ContainsFunc(left, func(pod *cluster.Pod) bool { return len(pod.Requests()) > 0 }) {
		return nil
	}
	return left
}
