package inspect

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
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

func (d *diagnosis) isSelf(h Holder) bool {
	namespace, name := cluster.SplitName(d.w.Group)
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
