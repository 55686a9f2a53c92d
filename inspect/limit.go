package inspect

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// tolerance absorbs the error of summing cores and devices as floats.
const tolerance = 1e-6

func near(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(a)) }

func limitOf(l trace.Limit) Limit { return Limit{Limit: l, Shortfall: l.Excess()} }

func isReserved(l Limit) bool { return l.Reserved > 0 }

// need returns how much of a limit the job needs in all.
func (c *Cause) need(l Limit) float64 { return max(l.Wanted, c.needs.Of(l.Resource)) }

func (in *Inspector) capability(queue string, resource corev1.ResourceName) (float64, bool) {
	return scheduler.Capability(in.cluster.Queues().Get("", queue), resource)
}

func queueRefs(queues []trace.QueueAmount) []Object {
	return lists.Map(lists.First(queues, maxNames), func(q trace.QueueAmount) Object { return queueRef(q.Queue) })
}

// limitsOf returns the sums that a check failed, each with its holders.
func (d *diagnosis) limitsOf(check scheduler.Check) []Limit {
	return lists.Map(d.certainLimits(check), func(sum trace.Limit) Limit {
		l := limitOf(sum)
		l.Holders = slices.Grow(l.Holders, len(check.Holders)/len(check.Limits))
		for _, h := range check.Holders {
			if h.Resource == l.Resource {
				l.Holders = append(l.Holders, d.holderOf(h))
			}
		}
		return l
	})
}

// certainLimits returns a check's sums or, if the nodes were not read, those
// that fail however large the cluster is.
func (d *diagnosis) certainLimits(check scheduler.Check) (certain []trace.Limit) {
	if !d.in.IsUnread(cluster.KindNode) {
		return check.Limits
	}
	for _, l := range check.Limits {
		if capability, limited := d.in.capability(check.Subject, l.Resource); limited {
			l.Basis, l.Bound = trace.BasisCapability, capability
		}
		if l.Excess() > tolerance && (l.Basis == trace.BasisCapability || l.Basis == trace.BasisQuota) {
			certain = append(certain, l)
		}
	}
	return certain
}

func (d *diagnosis) holderOf(h scheduler.Holder) Holder {
	holder := Holder{Queue: h.Queue, Held: h.Held, Reserved: h.Reserved}
	if h.Job == "" {
		holder.Others = h.Jobs
		return holder
	}
	holder.Job = d.in.jobRef(h.Job)
	if root := d.shared.stuck[h.Job]; root != nil {
		holder.Stuck = root.Code
	}
	return holder
}

// WorkloadOfHolder returns the job that holds part of a limit.
func (in *Inspector) WorkloadOfHolder(h Holder) *workload.Workload {
	if pod, isPod := in.cluster.Get(h.Job.Key()).(*cluster.Pod); isPod {
		return in.WorkloadOf(pod)
	}
	return in.Group(h.Job.String())
}

func (d *diagnosis) isSelf(h Holder) bool {
	namespace, name := cluster.SplitName(d.w.Group)
	if h.Job.Kind == cluster.KindPod.Name() {
		return h.Job.Top().Key() == d.w.Owner
	}
	return h.Job.Name == name && h.Job.Namespace == namespace
}

// holderRefs returns the other jobs behind the limits, the stuck ones first.
func (d *diagnosis) holderRefs(limits []Limit) (jobs []Object) {
	for _, stuck := range []bool{true, false} {
		for _, l := range limits {
			for _, h := range l.Holders {
				if (h.Stuck != "") == stuck && len(jobs) < maxObjects && h.Others == 0 && !d.isSelf(h) && !slices.ContainsFunc(jobs, h.Job.is) {
					jobs = append(jobs, h.Job)
				}
			}
		}
	}
	return jobs
}

// waitingHelps says whether a cause's limits would pass once the jobs that can
// end have ended.
func waitingHelps(c *Cause) Prospect {
	for _, l := range c.Limits {
		permanent := c.need(l)
		for _, h := range l.Holders {
			if h.Stuck != "" {
				permanent += h.Reserved
			}
		}
		if permanent > l.Bound+tolerance {
			return NoHelp
		}
	}
	return Helps
}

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
		// Which gates are in force is not known, but the nodes refuse the job under any.
		if _, refusal := scheduler.RefusedConfig(d.in.session.Input); refusal != nil && len(d.refusedByNodes()) > 0 {
			c.minor = !slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Basis != trace.BasisCluster && l.Basis != trace.BasisOvercommit })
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
		needed, overstated := d.in.Overstated(d.w).Lookup(l.Resource)
		if d.in.outline().Total.Of(l.Resource) == 0 && l.Wanted > 0 && (needed > 0 || !overstated) {
			c := d.notOffered(l.Resource, l.Wanted, ptr.Deref(d.w.PodGroup.Spec.MinResources, nil))
			c.Event = d.recorded.Rejection(trace.PointEnqueueable)
			d.add(c)
			return
		}
	}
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
