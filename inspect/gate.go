package inspect

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// checkGates finds the limits that keep the job out at enqueue.
func (d *diagnosis) checkGates() {
	for _, gate := range d.limitGates() {
		c := causeBy(gate.Verdict, StageEnqueue)
		c.Event, c.Limits = d.recorded.Rejection(trace.PointEnqueueable), d.limitsOf(gate)
		switch c.Code {
		case QueueCapability:
			d.weighCapability(&c)
		case NamespaceQuota:
			d.weighQuotaGate(&c)
		case ClusterOvercommitted:
			c.Waiting, c.Objects = waitingHelps(&c), d.holderRefs(c.Limits)
		default:
		}
		earlier, abstains := lists.Find(d.finding.Gates, func(g scheduler.Check) bool { return g.Outcome == trace.Abstain && g.Tier < gate.Tier })
		if abstains {
			c.Waiting, c.overruler = better(c.Waiting, MayHelp), earlier.Plugin // Once it permits, no later tier is asked.
		}
		d.checkOffered(gate)
		d.add(c)
	}
}

// limitGates returns the closed gates, less those that are the queue's own
// fault and those that only unread nodes may have closed.
func (d *diagnosis) limitGates() []scheduler.Check {
	return lists.Filter(d.closedGates(), func(gate scheduler.Check) bool {
		return !isQueueFault(gate) && (len(gate.Limits) == 0 || len(d.certainLimits(gate)) > 0)
	})
}

// checkOffered finds a resource that a gate lacks because no node has any. The
// nodes say the same of a pod, but a job may have none yet.
func (d *diagnosis) checkOffered(gate scheduler.Check) {
	if gate.Code == trace.CodeNamespaceQuota || len(d.finding.Blocked) > 0 && d.finding.Blocked[0].Survey != nil {
		return
	}
	for _, l := range gate.Limits {
		if d.in.outline().Total.Of(l.Resource) == 0 {
			c := d.notOffered(l.Resource, l.Wanted, ptr.Deref(d.w.PodGroup.Spec.MinResources, nil))
			c.Event = d.recorded.Rejection(trace.PointEnqueueable)
			d.add(c)
			return
		}
	}
}

func (d *diagnosis) weighQuotaGate(c *Cause) {
	quota := quotaKey(cluster.SplitName(c.Subject))
	c.Waiting, c.Objects = waitingHelps(c), append([]Object{ObjectFor(quota)}, d.holderRefs(c.Limits)...)
	if slices.ContainsFunc(c.Limits, isReserved) {
		c.MoreNodes = MayHelp // The jobs ahead of it may then be admitted for good.
	}
	c.ownUsage = d.usageUnder(quota)
	if c.countedTwice() && c.own(c.Limits[0])+c.Limits[0].Wanted > c.Limits[0].Bound+tolerance {
		c.Waiting = NoHelp
	}
}

// own returns the job's part of what is in use under a quota.
func (c *Cause) own(l Limit) float64 { return min(c.ownUsage.Of(l.Resource), l.Held) }

// countedTwice reports whether every sum would pass without the job's own pods,
// which are both in use and needed.
func (c *Cause) countedTwice() bool {
	return len(c.Limits) > 0 && !slices.ContainsFunc(c.Limits, func(l Limit) bool { return c.own(l) == 0 || l.Shortfall > c.own(l)+tolerance })
}

// weighCapability adds the parties to a refusal by a queue's limit, and what would lift it.
func (d *diagnosis) weighCapability(c *Cause) {
	c.Waiting = waitingHelps(c)
	for i := range c.Limits {
		l := &c.Limits[i]
		if l.Basis == trace.BasisGuarantees {
			l.Queues = d.probed.opening().Limit(c.Subject, l.Resource).Guarantees
			c.Objects = append(c.Objects, queueRefs(l.Queues)...)
		}
		capability, limited := d.in.capability(c.Subject, l.Resource)
		if l.Basis == trace.BasisAncestor || limited && capability+tolerance < l.Bound+l.Shortfall {
			c.MoreNodes = NoHelp
		}
	}
	if c.Next && c.Waiting != NoHelp {
		c.MoreNodes = better(c.MoreNodes, MayHelp) // It may then get in ahead of some holders.
	}
	c.Objects = append(append(c.Objects, d.holderRefs(c.Limits)...), queueRef(c.Subject))
}
