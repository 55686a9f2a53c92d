package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// checkQueueLimits finds the queue's limits that refuse a pod.
func (d *diagnosis) checkQueueLimits(blocked *scheduler.BlockedPod) {
	for _, check := range blocked.Queue {
		if check.Code != trace.CodeQueueLimit && check.Code != trace.CodeQueueShare || d.restatesGate(check) {
			continue
		}
		c := Cause{
			Stage: StageShare, Event: d.recorded.rejection(trace.PointAllocatable), Pod: d.podOf(blocked),
			Plugin: check.Plugin, Rule: check.Code, Subject: cmp.Or(check.Subject, d.answer.Queue),
		}
		c.Next = c.Event == NoEvent
		need := func(l Limit) float64 { return d.gangNeeds(blocked, l.Resource) }
		limits := d.limitsOf(check)
		if len(check.Limits) == 0 {
			d.addShareCause(c, nil, check.Code == trace.CodeQueueShare, need)
		}
		byShare := func(l Limit) bool { return l.Basis == trace.BasisShare }
		if capped := lists.Filter(limits, func(l Limit) bool { return !byShare(l) }); len(capped) > 0 {
			d.addShareCause(c, capped, false, need)
		}
		if shared := lists.Filter(limits, byShare); len(shared) > 0 {
			d.addShareCause(c, shared, true, need)
		}
	}
}

// restatesGate reports whether a pod's refusal only repeats that of the job.
func (d *diagnosis) restatesGate(check scheduler.Check) bool {
	return !slices.ContainsFunc(check.Limits, func(l trace.Limit) bool { return l.Basis == trace.BasisShare }) &&
		slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Code == QueueCapability && c.Stage == StageEnqueue })
}

func (d *diagnosis) addShareCause(c Cause, limits []Limit, byWeight bool, need func(Limit) float64) {
	c.Limits = limits
	if byWeight {
		d.describeShare(&c, need)
		d.add(c)
		return
	}
	c.rank = rankCapability
	d.describeCapability(&c, need)
	if d.hasMinimum() {
		c.Waiting = better(c.Waiting, MayHelp) // Its own pods may end.
	}
	if len(limits) > 0 && !slices.ContainsFunc(limits, func(l Limit) bool { return l.Basis != trace.BasisCluster }) {
		c.rank, c.Follows = rankAside, true
		c.Headline = fmt.Sprintf("queue %q may use the whole cluster, which has too little %s left", c.Subject, resourceNames(limits))
		if holders := d.holderList(limits[0], limits[0].Held, func(h Holder) float64 { return h.Held }); holders != "" {
			c.Headline += "; the rest is in use by " + holders
			c.Facts = lists.Filter(c.Facts, func(fact string) bool { return !strings.HasSuffix(fact, holders) })
		}
		if c.Rule == trace.CodeQueueShare {
			c.Code = QueueShare
		}
	}
	c.Facts = append(c.Facts, d.unseenAtEnqueue(limits), d.beyondMinimum(c))
	d.add(c)
}

// unseenAtEnqueue says why a job that can never fit its queue was admitted.
func (d *diagnosis) unseenAtEnqueue(limits []Limit) string {
	for _, l := range limits {
		if len(d.minResources()) > 0 && d.minResources().Of(l.Resource) == 0 && d.in.outline().total.Of(l.Resource) > 0 {
			return fmt.Sprintf("enqueue let it pass because its PodGroup's minResources leaves out %s, "+
				"as happens when a template gives only a limit", l.Resource)
		}
	}
	return ""
}

func (d *diagnosis) beyondMinimum(c Cause) string {
	if !d.hasMinimum() || c.MoreNodes != NoHelp {
		return ""
	}
	return "the gang has its minimum; the other pods are marked Unschedulable, which can mislead an autoscaler"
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

// checkLimitsAhead finds a capability that the gang would pass if the nodes
// took its pods. No plugin says so, since only placed pods count.
func (d *diagnosis) checkLimitsAhead(blocked *scheduler.BlockedPod) {
	if d.hasMinimum() || slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Code == QueueCapability && !c.Follows }) {
		return
	}
	for _, queue := range d.in.ancestors(d.answer.Queue) {
		state := d.probed.outline().opened[queue]
		if state == nil || state.Plugin == "" {
			return
		}
		c := Cause{
			Stage: StageShare, rank: rankMinor, Next: true, Event: NoEvent, Pod: d.podOf(blocked),
			Plugin: state.Plugin, Rule: trace.CodeQueueLimit, Subject: queue, Limits: d.limitsAhead(blocked, queue),
		}
		if len(c.Limits) > 0 {
			d.describeCapability(&c, func(l Limit) float64 { return d.gangNeeds(blocked, l.Resource) })
			if c.Waiting == NoHelp {
				c.rank = rankCapability
			}
			c.Facts = append(c.Facts, d.unseenAtEnqueue(c.Limits))
			d.add(c)
		}
		if len(c.Limits) > 0 || state.Parent == "" {
			return
		}
	}
}

func (d *diagnosis) limitsAhead(blocked *scheduler.BlockedPod, queue string) (limits []Limit) {
	for _, request := range blocked.Request {
		l := trace.Limit{
			Resource: request.Name, Wanted: d.stillNeeds(blocked, request.Name),
			Held: d.probed.outline().opened[queue].Allocated.Of(request.Name), Basis: trace.BasisCapability,
		}
		if l.Bound, _ = d.in.capability(queue, request.Name); l.Bound > 0 && request.Name != corev1.ResourcePods && l.Excess() > tolerance {
			limits = append(limits, limitOf(l))
		}
	}
	return limits
}

// gangNeeds returns how much the job must hold for the blocked pod to be bound.
func (d *diagnosis) gangNeeds(blocked *scheduler.BlockedPod, resource corev1.ResourceName) float64 {
	total := d.stillNeeds(blocked, resource)
	for _, pod := range lists.Filter(d.w.Pods, isPlaced) {
		total += d.probed.scheduler.Request(pod).Of(resource)
	}
	for _, bound := range d.outcome.bound {
		total += d.probed.scheduler.Request(d.probed.cluster.Pods().Named(bound.Pod)).Of(resource)
	}
	return total
}

// stillNeeds is the part of gangNeeds that the job does not hold yet.
func (d *diagnosis) stillNeeds(blocked *scheduler.BlockedPod, resource corev1.ResourceName) float64 {
	total := blocked.Request.Of(resource) * float64(d.podOf(blocked).Needed)
	for _, placed := range lists.First(d.finding.Placed, blocked.After) {
		total += d.probed.scheduler.Request(placed.Pod).Of(resource)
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

func (d *diagnosis) describeShare(c *Cause, need func(Limit) float64) {
	c.Code, c.rank, c.Outlook = QueueShare, rankShare, Outlook{d.waitingHelps(c.Limits, need), Helps}
	c.Headline = fmt.Sprintf("queue %q would exceed its share of the cluster", c.Subject)
	d.addSums(c, func(Limit) string { return "the share of queue " + c.Subject })
	for i := range c.Limits {
		c.Limits[i].Queues = d.probed.rivals(c.Subject, c.Limits[i].Resource)
	}
	if len(c.Limits) == 0 {
		return
	}
	l := c.Limits[0]
	total := d.in.outline().total.Of(l.Resource)
	share := fmt.Sprintf("%s of the cluster's %s", text.Amount(l.Resource, l.Bound), text.Amount(l.Resource, total))
	c.Headline = fmt.Sprintf("queue %q has too little %s left in its share, which is %s", c.Subject, l.Resource, share)
	if need(l) > l.Bound+tolerance && !d.hasMinimum() {
		c.Headline = fmt.Sprintf("it needs %s, and the share of queue %q is only %s", quantity(l.Resource, need(l)), c.Subject, share)
	}
	if need(l) > total+tolerance {
		c.rank, c.Follows = rankAside, true // No weight would be enough.
	}
	c.Facts = slices.Insert(c.Facts, 1, d.rivalFact(c.Subject, l))
	for _, rival := range lists.First(l.Queues, maxNames) {
		c.Objects = append(c.Objects, queueRef(rival.Queue))
	}
	c.Objects = append(c.Objects, queueRef(c.Subject))
	used := slices.ContainsFunc(l.Queues, func(q QueueAmount) bool { return d.probed.outline().closed[q.Queue].Allocated.Of(l.Resource) > 0 })
	if len(l.Queues) > 0 || d.hasMinimum() {
		c.Waiting = better(c.Waiting, MayHelp) // A share grows as the other queues' jobs end.
	}
	if !used && len(l.Queues) > 0 {
		c.Facts = append(c.Facts, "a queue gets its share by asking, even if its pods cannot start, and nobody may borrow it")
	}
}

// rivals returns the other queues' shares of a resource, the largest first.
func (in *Inspector) rivals(queue string, resource corev1.ResourceName) []QueueAmount {
	var others []QueueAmount
	for _, name := range in.outline().queues {
		if share := in.outline().opened[name].Deserved.Of(resource); name != queue && share > 0 {
			others = append(others, QueueAmount{name, share})
		}
	}
	return largestFirst(others)
}

func largestFirst(amounts []QueueAmount) []QueueAmount {
	slices.SortStableFunc(amounts, func(a, b QueueAmount) int { return cmp.Compare(b.Value, a.Value) })
	return amounts
}

func (d *diagnosis) rivalFact(queue string, l Limit) string {
	if len(l.Queues) == 0 {
		return ""
	}
	rivals := lists.Map(lists.First(l.Queues, maxNames), func(q QueueAmount) string {
		state := d.probed.outline().closed[q.Queue]
		return fmt.Sprintf("%s gets %s (weight %d, asks for %s, uses %s)", q.Queue, text.Amount(l.Resource, q.Value), d.in.weight(q.Queue),
			text.Amount(l.Resource, state.Request.Of(l.Resource)), text.Amount(l.Resource, state.Allocated.Of(l.Resource)))
	})
	return fmt.Sprintf("shares go by weight: %s has weight %d; %s", queue, d.in.weight(queue), someOf(rivals, len(l.Queues)))
}

func (in *Inspector) weight(queue string) int32 {
	if q := in.cluster.Queues().Get("", queue); q != nil {
		return q.Spec.Weight
	}
	return 0
}

// checkOverused finds that the job's whole queue was passed over.
func (d *diagnosis) checkOverused() {
	// A queue whose demand is met is overused too, and backfill does not ask.
	if !slices.ContainsFunc(d.waiting, func(pod *cluster.Pod) bool { return d.placingAction(pod) == allocate }) {
		return
	}
	for _, check := range lists.First(d.finding.Overused, 1) {
		queue := d.answer.Queue
		c := Cause{
			Code: QueueOverused, Stage: StageShare, rank: rankOverused, Event: NoEvent, Outlook: Outlook{Helps, MayHelp},
			Plugin: check.Plugin, Rule: check.Code, Subject: queue, Limits: d.limitsOf(check),
			Headline: fmt.Sprintf("queue %q is skipped as overused: it has its whole share of every resource", queue),
		}
		if event, skipped := d.in.outline().overused[queue]; skipped {
			c.Event = event
		}
		c.Next = c.Event == NoEvent
		counted := lists.Filter(c.Limits, func(l Limit) bool { return l.Bound > 0 })
		if len(counted) > 0 {
			sums := lists.Map(counted, func(l Limit) string { return text.Amount(l.Resource, l.Held) + " of " + quantity(l.Resource, l.Bound) })
			c.Facts = append([]string{c.Plugin + ": it uses " + text.List(sums, 0) + " that it deserves"}, d.holderFacts(counted[0])...)
		}
		c.Objects = append(d.holderRefs(c.Limits), queueRef(queue))
		d.describeSelfOverused(&c)
		if slices.ContainsFunc(d.finding.Blocked, refusedByLimit) {
			c.rank, c.Follows = rankAside, true
		}
		d.add(c)
	}
}

func refusedByLimit(blocked scheduler.BlockedPod) bool {
	return slices.ContainsFunc(blocked.Queue, func(c scheduler.Check) bool {
		return slices.ContainsFunc(c.Limits, func(l trace.Limit) bool { return l.Basis != trace.BasisShare })
	})
}

// describeSelfOverused words the case of a gang whose pods without requests
// come after those that use up all that the queue requests.
func (d *diagnosis) describeSelfOverused(c *Cause) {
	left := lists.Filter(d.waiting, func(pod *cluster.Pod) bool {
		named := func(p PodOnNode) bool { return p.Pod == cluster.NameOf(pod) }
		return !slices.ContainsFunc(d.outcome.held, named) && !slices.ContainsFunc(d.outcome.bound, named)
	})
	requesting := slices.ContainsFunc(left, func(pod *cluster.Pod) bool { return len(pod.Requests()) > 0 })
	if requesting || len(left) == 0 {
		return
	}
	c.Outlook, c.Objects = hopeless, append(d.in.podRefs(left), c.Objects...)
	c.Headline = fmt.Sprintf("queue %q is skipped as overused before %s, which %s nothing, %s tried",
		c.Subject, podsPhrase(left), agree(len(left), "requests", "request"), agree(len(left), "is", "are"))
	facts := []string{"a queue deserves no more than its pods request, so those with requests use up its whole share"}
	if held := len(d.outcome.held); held > 0 {
		facts = append(facts, fmt.Sprintf("the gang stops at %d of %d, so none of its pods is bound", held, d.answer.Pods.Minimum))
	}
	c.Facts = append(lists.First(c.Facts, 1), facts...)
}
