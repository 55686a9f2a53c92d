package inspect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// checkGates finds the limits that keep the job out at enqueue.
func (d *diagnosis) checkGates() {
	for _, gate := range d.closedGates() {
		c := Cause{
			Stage: StageEnqueue, rank: rankGate, Event: d.recorded.rejection(trace.PointEnqueueable),
			Plugin: gate.Plugin, Rule: gate.Code, Subject: gate.Subject, Limits: d.limitsOf(gate),
		}
		if len(c.Limits) == 0 && len(gate.Limits) > 0 {
			continue
		}
		switch gate.Code {
		case trace.CodeOvercommitted:
			d.describeOvercommit(&c)
		case trace.CodeNamespaceQuota:
			d.describeQuotaGate(&c)
		case trace.CodeQueueLimit:
			d.describeCapability(&c, wanted)
		default:
			continue
		}
		if d.slaComesFirst(gate) {
			c.Waiting = better(c.Waiting, MayHelp)
			c.Facts = append(c.Facts, "sla, in an earlier tier, admits a job regardless once its sla-waiting-time has passed, if it has one")
		}
		d.checkOffered(gate)
		d.add(c)
	}
}

func (d *diagnosis) slaComesFirst(gate scheduler.Check) bool {
	return slices.ContainsFunc(d.finding.Gates, func(c scheduler.Check) bool { return c.Plugin == "sla" && c.Tier < gate.Tier })
}

func wanted(l Limit) float64 { return l.Wanted }

// checkOffered finds a resource that a gate lacks because no node has any. The
// nodes say the same of a pod, but a job may have none yet.
func (d *diagnosis) checkOffered(gate scheduler.Check) {
	if gate.Code == trace.CodeNamespaceQuota || len(d.finding.Blocked) > 0 && d.finding.Blocked[0].Survey != nil {
		return
	}
	for _, l := range gate.Limits {
		if d.in.outline().total.Of(l.Resource) == 0 {
			c := d.notOffered(l.Resource, l.Wanted, ptr.Deref(d.w.PodGroup.Spec.MinResources, nil))
			c.Event = d.recorded.rejection(trace.PointEnqueueable)
			d.add(c)
			return
		}
	}
}

// addSums adds each limit's sum to the facts, and the holders of the first.
func (d *diagnosis) addSums(c *Cause, basis func(Limit) string) {
	for i, l := range lists.First(c.Limits, maxNames) {
		fact := sum(l) + " (" + basis(l) + ")"
		if i > 0 {
			c.Facts = append(c.Facts, "likewise "+fact)
			continue
		}
		c.Facts = append(c.Facts, c.Plugin+": "+fact)
		c.Facts = append(c.Facts, d.holderFacts(l)...)
	}
	c.Objects = append(c.Objects, d.holderRefs(c.Limits)...)
}

func (d *diagnosis) describeOvercommit(c *Cause) {
	c.Code, c.Outlook = ClusterOvercommitted, Outlook{d.waitingHelps(c.Limits, wanted), Helps}
	c.Headline = "the cluster has too little " + resourceNames(c.Limits) + " left to admit it, counting what other jobs reserve"
	if !slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Reserved > 0 }) {
		c.Headline = "the cluster has too little " + resourceNames(c.Limits) + " left to admit it"
	}
	for _, l := range c.Limits {
		if l.Wanted > l.Bound {
			c.Headline = fmt.Sprintf("it needs %s, and the whole cluster has %s",
				quantity(l.Resource, l.Wanted), text.Amount(l.Resource, d.in.outline().total.Of(l.Resource)))
		}
	}
	d.addSums(c, func(l Limit) string {
		total := d.in.outline().total.Of(l.Resource)
		if total == 0 {
			return "no node has any"
		}
		return fmt.Sprintf("the cluster's %s × overcommit-factor %s", text.Amount(l.Resource, total), text.Number(l.Bound/total))
	})
}

func (d *diagnosis) describeQuotaGate(c *Cause) {
	namespace, name := cluster.SplitName(c.Subject)
	c.Code, c.Outlook = NamespaceQuota, Outlook{d.waitingHelps(c.Limits, wanted), NoHelp}
	c.Headline = fmt.Sprintf("ResourceQuota %s has too little %s left to admit it", name, resourceNames(c.Limits))
	c.Objects = []Object{ObjectFor(cluster.Key{Kind: cluster.KindResourceQuota, Namespace: namespace, Name: name})}
	d.addSums(c, func(Limit) string { return "the quota" })
	if slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Reserved > 0 }) {
		c.MoreNodes = MayHelp // The jobs ahead of it may then be admitted for good.
	}
	twice := lists.Filter(c.Limits, func(l Limit) bool {
		own := min(d.ownUsage(l.Resource), l.Held)
		return own > 0 && l.Shortfall <= own+tolerance
	})
	if len(twice) == 0 || len(twice) < len(c.Limits) {
		return
	}
	l := twice[0]
	own := min(d.ownUsage(l.Resource), l.Held)
	c.Headline = fmt.Sprintf("its pods are counted twice against ResourceQuota %s", name)
	c.Facts = slices.Insert(c.Facts, 1, fmt.Sprintf("its own pods make up %s of what is in use, and %s adds them again as "+
		"needed; counted once, the job fits", quantity(l.Resource, own), c.Plugin))
	if own+l.Wanted > l.Bound+tolerance {
		c.Waiting = NoHelp
	}
}

// describeCapability words the refusal by a queue's limit. need gives how much
// of it the job needs in all.
func (d *diagnosis) describeCapability(c *Cause, need func(Limit) float64) {
	queue := c.Subject
	c.Code, c.Outlook = QueueCapability, Outlook{d.waitingHelps(c.Limits, need), Helps}
	c.Headline = d.capabilityHeadline(c, need)
	for i := range c.Limits {
		l := &c.Limits[i]
		if l.Basis == trace.BasisGuarantees {
			l.Queues = d.in.guarantors(queue, l.Resource)
			for _, q := range lists.First(l.Queues, maxNames) {
				c.Objects = append(c.Objects, queueRef(q.Queue))
			}
		}
		if capability, set := d.in.capability(queue, l.Resource); l.Basis == trace.BasisAncestor || set && capability+tolerance < l.Bound+l.Shortfall {
			c.MoreNodes = NoHelp
		}
	}
	if c.Next && c.Waiting != NoHelp {
		c.MoreNodes = better(c.MoreNodes, MayHelp) // It may then get in ahead of some holders.
	}
	d.addSums(c, func(l Limit) string { return d.basisOf(queue, l) })
	c.Objects = append(c.Objects, queueRef(queue))
	if c.Stage == StageEnqueue && len(d.w.Waiting) == 0 && c.MoreNodes == Helps && slices.ContainsFunc(c.Limits, exceedsCluster) {
		c.Facts = append(c.Facts, "it has no pods until it is admitted, so an autoscaler sees nothing to add nodes for")
	}
}

func exceedsCluster(l Limit) bool { return l.Basis == trace.BasisCluster && l.Wanted > l.Bound }

func (d *diagnosis) capabilityHeadline(c *Cause, need func(Limit) float64) string {
	queue := fmt.Sprintf("queue %q", c.Subject)
	if c.Subject != d.answer.Queue {
		queue = fmt.Sprintf("queue %q, above its own queue %q,", c.Subject, d.answer.Queue)
	}
	for _, l := range c.Limits {
		if need(l) > l.Bound+tolerance && !d.hasMinimum() {
			return fmt.Sprintf("it needs %s, and %s may hold only %s", quantity(l.Resource, need(l)), queue, text.Amount(l.Resource, l.Bound))
		}
	}
	switch {
	case len(c.Limits) == 0:
		return queue + " is at its limit"
	case c.Stage == StageEnqueue:
		return fmt.Sprintf("%s has too little %s left to admit it", queue, resourceNames(c.Limits))
	}
	return fmt.Sprintf("%s has too little %s left for %s", queue, resourceNames(c.Limits), podsPhrase(c.Pod.Pods))
}

// basisOf says where the bound of a queue's limit comes from.
func (d *diagnosis) basisOf(queue string, l Limit) string {
	switch l.Basis {
	case trace.BasisCluster:
		if capability, set := d.in.capability(queue, l.Resource); set && capability > l.Bound {
			return fmt.Sprintf("its capability of %s is cut to the size of the cluster", text.Amount(l.Resource, capability))
		}
		return "the whole cluster"
	case trace.BasisGuarantees:
		guarantors := lists.Map(l.Queues, func(q QueueAmount) string {
			idle := ""
			if state := d.in.outline().opened[q.Queue]; state == nil || state.Allocated.Of(l.Resource) == 0 {
				idle = ", which uses none of it"
			}
			return fmt.Sprintf("%s guaranteed to queue %s%s", text.Amount(l.Resource, q.Value), q.Queue, idle)
		})
		total := l.Bound
		for _, q := range l.Queues {
			total += q.Value
		}
		if l.Bound == 0 {
			total = min(total, d.in.outline().total.Of(l.Resource))
		}
		return fmt.Sprintf("%s in all, less %s", text.Amount(l.Resource, total), text.List(guarantors, maxNames))
	case trace.BasisAncestor:
		for _, above := range d.in.ancestors(queue)[1:] {
			if _, set := d.in.capability(above, l.Resource); set {
				return "the capability of queue " + above + ", above it"
			}
		}
		return "the limit of the queue above it"
	default:
		return "the capability of queue " + queue
	}
}

func (in *Inspector) capability(queue string, resource corev1.ResourceName) (float64, bool) {
	return scheduler.Capability(in.cluster.Queues().Get("", queue), resource)
}

// guarantors returns the queues beside this one, or beside an ancestor, that
// are guaranteed some of the resource, the largest first.
func (in *Inspector) guarantors(queue string, resource corev1.ResourceName) []QueueAmount {
	state := in.outline().opened[queue]
	tree, line := state != nil && state.Parent != "", in.ancestors(queue)
	var others []QueueAmount
	for q := range in.cluster.Queues().All() {
		beside := q.Name != queue
		if tree {
			beside = !slices.Contains(line, q.Name) && slices.Contains(line[1:], in.parentOf(q.Name))
		}
		if guarantee := q.Spec.Guarantee.Resource[resource]; beside && guarantee.Sign() > 0 {
			others = append(others, QueueAmount{q.Name, guarantee.AsFloat64Slow()})
		}
	}
	return largestFirst(others)
}
