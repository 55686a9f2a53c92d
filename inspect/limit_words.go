package inspect

import (
	"cmp"
	"fmt"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

func sayOvercommitted(d *diagnosis, c *Cause, w *wording) {
	total := d.in.outline().Total
	switch l, tooLarge := lists.Find(c.Limits, func(l Limit) bool { return l.Wanted > l.Bound }); {
	case tooLarge:
		w.say("it needs %s, and the whole cluster has %s", text.Quantity(l.Resource, l.Wanted), text.Amount(l.Resource, total.Of(l.Resource)))
	case slices.ContainsFunc(c.Limits, isReserved):
		w.say("the cluster has too little %s left to admit it, counting what other jobs reserve", resourceNames(c.Limits))
	default:
		w.say("the cluster has too little %s left to admit it", resourceNames(c.Limits))
	}
	saySum(d, c, w)
	sayHolders(d, c, w)
	sayOtherLimits(d, c, w)
	sayOverstated(d, c, w)
}

func sayCapability(d *diagnosis, c *Cause, w *wording) {
	queue := fmt.Sprintf("queue %q", c.Subject)
	if c.Subject != d.answer.Queue {
		queue += fmt.Sprintf(", above its own queue %q,", d.answer.Queue)
	}
	switch l, tooLarge := lists.Find(c.Limits, func(l Limit) bool { return c.need(l) > l.Bound+tolerance }); {
	case tooLarge && !d.hasMinimum():
		w.say("it needs %s, and %s may hold only %s", text.Quantity(l.Resource, c.need(l)), queue, text.Amount(l.Resource, l.Bound))
	case len(c.Limits) == 0:
		w.say("%s is at its limit", queue)
	case c.Stage == StageEnqueue:
		w.say("%s has too little %s left to admit it", queue, resourceNames(c.Limits))
	default:
		w.say("%s has too little %s left for %s", queue, resourceNames(c.Limits), podsPhrase(c.Pod.Pods))
	}
	saySum(d, c, w)
	sayHolders(d, c, w)
	sayOtherLimits(d, c, w)
	sayPitfalls(d, c, w)
}

// sayClusterFull words a queue's limit that is the whole cluster.
func sayClusterFull(d *diagnosis, c *Cause, w *wording) {
	holders := holderList(d, c.Limits[0], c.Limits[0].Held, func(h *Holder) float64 { return h.Held })
	if holders != "" {
		holders = "; the rest is in use by " + holders
	}
	w.say("queue %q may use the whole cluster, which has too little %s left%s", c.Subject, resourceNames(c.Limits), holders)
	saySum(d, c, w)
	sayOtherLimits(d, c, w)
	sayPitfalls(d, c, w)
}

// sayPitfalls says what tends to mislead about a queue's limit.
func sayPitfalls(d *diagnosis, c *Cause, w *wording) {
	if c.Stage == StageEnqueue {
		exceedsCluster := func(l Limit) bool { return l.Basis == trace.BasisCluster && l.Wanted > l.Bound }
		if len(d.w.Waiting) == 0 && c.MoreNodes == Helps && slices.ContainsFunc(c.Limits, exceedsCluster) {
			w.say("it has no pods until it is admitted, so an autoscaler sees nothing to add nodes for")
		}
		sayOverstated(d, c, w)
		return
	}
	sayUnderstatedLimit(d, c, w)
	if d.hasMinimum() && c.MoreNodes == NoHelp {
		w.say("the gang has its minimum; the other pods are marked Unschedulable, which can mislead an autoscaler")
	}
}

func sayShare(d *diagnosis, c *Cause, w *wording) {
	if len(c.Limits) == 0 {
		w.say("queue %q would exceed its share of the cluster", c.Subject)
		return
	}
	l, closed := c.Limits[0], d.probed.outline().Closed
	amount := func(value float64) string { return text.Amount(l.Resource, value) }
	share := amount(l.Bound) + " of the cluster's " + amount(d.in.outline().Total.Of(l.Resource))
	if c.need(l) > l.Bound+tolerance && !d.hasMinimum() {
		w.say("it needs %s, and the share of queue %q is only %s", text.Quantity(l.Resource, c.need(l)), c.Subject, share)
	} else {
		w.say("queue %q has too little %s left in its share, which is %s", c.Subject, l.Resource, share)
	}
	saySum(d, c, w)
	if len(l.Queues) > 0 {
		weight := func(queue string) int32 {
			return cmp.Or(d.probed.cluster.Queues().Get("", queue), new(vcscheduling.Queue)).Spec.Weight
		}
		rivals := lists.Map(lists.First(l.Queues, maxNames), func(q trace.QueueAmount) string {
			return fmt.Sprintf("%s gets %s (weight %d, asks for %s, uses %s)", q.Queue, amount(q.Value), weight(q.Queue),
				amount(closed[q.Queue].Request.Of(l.Resource)), amount(closed[q.Queue].Allocated.Of(l.Resource)))
		})
		w.say("shares go by weight: %s has weight %d; %s", c.Subject, weight(c.Subject), someOf(rivals, len(l.Queues)))
	}
	sayHolders(d, c, w)
	sayOtherLimits(d, c, w)
	uses := func(q trace.QueueAmount) bool { return closed[q.Queue].Allocated.Of(l.Resource) > 0 }
	if len(l.Queues) > 0 && !slices.ContainsFunc(l.Queues, uses) {
		w.say("a queue gets its share by asking, even if its pods cannot start, and nobody may borrow it")
	}
	sayUnderstatedLimit(d, c, w)
}

func sayOverused(d *diagnosis, c *Cause, w *wording) {
	if n := len(c.pods); n > 0 {
		w.say("queue %q is skipped as overused before %s, which %s nothing, %s tried",
			c.Subject, podsPhrase(c.pods), text.Agree(n, "requests", "request"), text.Agree(n, "is", "are"))
	} else {
		w.say("queue %q is skipped as overused: it has its whole share of every resource", c.Subject)
	}
	if len(c.Limits) > 0 {
		sums := lists.Map(c.Limits, func(l Limit) string {
			return text.Amount(l.Resource, l.Held) + " of " + text.Quantity(l.Resource, l.Bound)
		})
		w.sayNamed("%s: it uses %s that it deserves", c.Plugin, text.List(sums, 0))
	}
	if len(c.pods) == 0 {
		sayHolders(d, c, w)
		return
	}
	w.say("a queue deserves no more than its pods request, so those with requests use up its whole share")
	if held := len(d.outcome.Held); held > 0 {
		w.say("the gang stops at %d of %d, so none of its pods is bound", held, d.answer.Pods.Minimum)
	}
}

// saySum gives the first of a cause's limits.
func saySum(d *diagnosis, c *Cause, w *wording) {
	if len(c.Limits) > 0 {
		w.sayNamed("%s: %s (%s)", c.Plugin, narrate.Sum(c.Limits[0].Limit), basisOf(d, c, c.Limits[0]))
	}
	if unwanted := lists.Filter(c.Limits, func(l Limit) bool { return l.Wanted == 0 }); len(unwanted) > 0 && d.in.scheduler.Profile().LimitsTestEverything {
		w.say("its minResources has no %s, but %s tests every resource, asked for or not", resourceNames(unwanted), d.in.program())
	}
}

// sayOtherLimits gives a few more, and the plugin that may set them all aside.
func sayOtherLimits(d *diagnosis, c *Cause, w *wording) {
	for i, l := range lists.First(c.Limits, maxNames) {
		if i > 0 {
			w.say("likewise %s (%s)", narrate.Sum(l.Limit), basisOf(d, c, l))
		}
	}
	if c.overruler != "" {
		w.sayNamed("%s, in an earlier tier, admits a job regardless %s", c.overruler, narrate.Plugin(c.overruler).Admits)
	}
}

// basisOf says where the bound of a limit comes from.
func basisOf(d *diagnosis, c *Cause, l Limit) string {
	amount := func(value float64) string { return text.Amount(l.Resource, value) }
	total := d.in.outline().Total.Of(l.Resource)
	switch l.Basis {
	case trace.BasisOvercommit:
		if total == 0 {
			return "no node has any"
		}
		return fmt.Sprintf("the cluster's %s × overcommit-factor %s", amount(total), text.Number(l.Bound/total))
	case trace.BasisShare:
		return "the share of queue " + c.Subject
	case trace.BasisCapability:
		return "the capability of queue " + c.Subject
	case trace.BasisCluster:
		if capability, limited := d.in.capability(c.Subject, l.Resource); limited && capability > l.Bound {
			return fmt.Sprintf("its capability of %s is cut to the size of the cluster", amount(capability))
		}
	case trace.BasisAncestor:
		if above := d.probed.opening().Limit(c.Subject, l.Resource).Ancestor; above != "" {
			return "the capability of queue " + above + ", above it"
		}
	case trace.BasisGuarantees:
		whole, guarantees := l.Bound, make([]string, len(l.Queues))
		for i, q := range l.Queues {
			whole, guarantees[i] = whole+q.Value, amount(q.Value)+" guaranteed to queue "+q.Queue
			if state := d.in.outline().Opened[q.Queue]; state == nil || state.Allocated.Of(l.Resource) == 0 {
				guarantees[i] += ", which uses none of it"
			}
		}
		if l.Bound == 0 {
			whole = min(whole, total) // The guarantees may come to more than there is.
		}
		return amount(whole) + " in all, less " + text.List(guarantees, maxNames)
	default:
	}
	return cmp.Or(narrate.Basis(l.Basis), "the limit of queue "+c.Subject)
}

// sayHolders says who makes up the first sum, those that will never start first.
func sayHolders(d *diagnosis, c *Cause, w *wording) {
	if len(c.Limits) == 0 {
		return
	}
	l := c.Limits[0]
	held := holderList(d, l, l.Held, func(h *Holder) float64 { return h.Held })
	reserved := holderList(d, l, l.Reserved, func(h *Holder) float64 { return h.Reserved })
	stuck := lists.Filter(l.Holders, func(h Holder) bool { return h.Stuck != "" && h.Reserved > 0 })
	if reserved != "" && len(stuck) > 0 {
		w.say("reserved by %s%s", reserved, whyStuck(d, l, stuck))
	}
	if idle, found := lists.Find(l.Holders, func(h Holder) bool { return h.Stuck != "" && h.Idle }); found {
		held += "; " + ownerName(idle.Job) + " cannot start: " + d.shared.stuck[idle.Job.String()].Headline
	}
	if held != "" {
		w.say("in use by %s", held)
	}
	switch runs := func(h Holder) bool { return h.Reserved > 0 && h.Held > 0 && h.Others == 0 }; {
	case reserved == "" || len(stuck) > 0:
	case slices.ContainsFunc(l.Holders, runs):
		w.say("reserved by %s, as minResources that is not in use", reserved)
	default:
		w.say("reserved by %s, admitted and still waiting", reserved)
	}
	for _, h := range lists.Filter(lists.First(l.Holders, maxObjects), func(h Holder) bool { return h.Reserved > 0 && h.Others == 0 }) {
		holder := d.in.WorkloadOfHolder(h)
		if needed, found := d.in.Overstated(holder).Lookup(l.Resource); found {
			w.say("the minResources of %s asks for %s, though %s", ownerName(h.Job),
				text.Quantity(l.Resource, statedBy(holder).Of(l.Resource)), minimumRequests(holder, l.Resource, needed))
			return
		}
	}
}

func whyStuck(d *diagnosis, l Limit, stuck []Holder) string {
	waiting := len(lists.Filter(l.Holders, func(h Holder) bool { return h.Reserved > 0 }))
	hasPods := func(h Holder) bool { return len(d.in.Group(h.Job.String()).Pods) > 0 }
	who, why := ownerName(stuck[0].Job), d.shared.stuck[stuck[0].Job.String()].Headline
	hasFinished := func(h Holder) bool {
		pods := d.in.Group(h.Job.String()).Pods
		return len(pods) > 0 && !slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return !pod.Finished() })
	}
	switch finished := lists.Filter(stuck, hasFinished); {
	case len(finished) == waiting:
		return ", which " + text.Agree(waiting, "has finished; its PodGroup goes", "have finished; their PodGroups go") + " on reserving"
	case hasFinished(stuck[0]):
		return "; " + who + " has finished, and its PodGroup goes on reserving"
	case len(stuck) == waiting && !slices.ContainsFunc(stuck, hasPods):
		return ", which " + text.Agree(len(stuck), "is admitted but has", "are admitted but have") + " no pods"
	case waiting == 1:
		return ", which cannot start: " + why
	case len(stuck) == 1:
		return "; " + who + " cannot start: " + why
	}
	return fmt.Sprintf("; %d of them are stuck, and %s cannot start: %s", len(stuck), who, why)
}

// holderList writes "a (4), b (2) and other jobs (9)", the largest first.
func holderList(d *diagnosis, l Limit, total float64, amount func(*Holder) float64) string {
	holders := make([]*Holder, 0, len(l.Holders)) // A list of answers has many, and they are large.
	for i := range l.Holders {
		if h := &l.Holders[i]; amount(h) > 0 {
			holders = append(holders, h)
		}
	}
	slices.SortStableFunc(holders, func(a, b *Holder) int { return cmp.Compare(amount(b), amount(a)) })
	var named []string
	rest := 0.0
	for _, h := range holders {
		total -= amount(h)
		if h.Others == 0 && (len(named) < maxNames || len(holders) == maxNames+1) {
			named = append(named, holderPhrase(d, *h, text.Amount(l.Resource, amount(h))))
		} else {
			rest += amount(h)
		}
	}
	if rest > 0 {
		named = append(named, "other jobs ("+text.Amount(l.Resource, rest)+")")
	}
	if l.Basis == trace.BasisOvercommit && total > tolerance*max(1, l.Bound) {
		named = append(named, "pods that are terminating or in no job ("+text.Amount(l.Resource, total)+")")
	}
	return text.List(named, 0)
}

func holderPhrase(d *diagnosis, h Holder, amount string) string {
	if h.Queue != "" && h.Queue != d.answer.Queue {
		amount += ", in queue " + h.Queue
	}
	if h.Idle {
		amount += ", in pods that only wait"
	}
	switch {
	case !d.isSelf(h):
		return ownerName(h.Job) + " (" + amount + ")"
	case h.Idle:
		return "this job (" + amount + ")"
	case d.hasMinimum() || d.hasPlacedPods():
		return "this job's own pods (" + amount + ")"
	}
	return "the pods of this gang that are tried first (" + amount + ")"
}

func resourceNames(limits []Limit) string {
	if len(limits) == 0 {
		return "room"
	}
	return text.List(lists.Map(limits, func(l Limit) string { return string(l.Resource) }), maxNames)
}
