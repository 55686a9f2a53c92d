package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// tolerance absorbs the error of summing cores and devices as floats.
const tolerance = 1e-6

func near(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(a)) }

func limitOf(l trace.Limit) Limit {
	return Limit{
		Resource: l.Resource, Wanted: l.Wanted, Held: l.Held, Reserved: l.Reserved, Elastic: l.Elastic,
		Bound: l.Bound, Shortfall: l.Excess(), Basis: l.Basis,
	}
}

// limitsOf returns the sums that a check failed, each with its holders.
func (d *diagnosis) limitsOf(check scheduler.Check) []Limit {
	limits := lists.Map(check.Limits, limitOf)
	if d.in.isUnread(cluster.KindNode) {
		limits = d.withoutNodes(limits, check.Subject)
	}
	for i := range limits {
		for _, h := range check.Holders {
			if h.Resource == limits[i].Resource {
				limits[i].Holders = append(limits[i].Holders, d.holderOf(h))
			}
		}
	}
	return limits
}

// withoutNodes keeps the sums that fail however large the cluster is.
func (d *diagnosis) withoutNodes(limits []Limit, queue string) (certain []Limit) {
	for _, l := range limits {
		if capability, set := d.in.capability(queue, l.Resource); set && capability > 0 {
			l.Basis, l.Bound, l.Shortfall = trace.BasisCapability, capability, l.Shortfall+l.Bound-capability
		}
		if l.Shortfall > tolerance && (l.Basis == trace.BasisCapability || l.Basis == trace.BasisQuota) {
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
	holder.Job = d.in.Ref(groupKey(h.Job))
	if root := d.shared.stuck[h.Job]; root != nil {
		holder.Stuck = root.Code
	}
	return holder
}

// Sum writes the limit as the test that failed, without its holders.
func (l Limit) Sum() string { return sum(l) }

func sum(l Limit) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s in use", text.Amount(l.Resource, l.Held))
	if l.Reserved != 0 {
		fmt.Fprintf(&b, " + %s reserved", text.Amount(l.Resource, l.Reserved))
	}
	if l.Elastic != 0 {
		fmt.Fprintf(&b, " - %s beyond jobs' minimums", text.Amount(l.Resource, l.Elastic))
	}
	fmt.Fprintf(&b, " + %s needed > limit %s", text.Amount(l.Resource, l.Wanted), quantity(l.Resource, l.Bound))
	return b.String()
}

// holderFacts says who makes up a sum.
func (d *diagnosis) holderFacts(l Limit) []string {
	var facts []string
	held := d.holderList(l, l.Held, func(h Holder) float64 { return h.Held })
	if held != "" {
		facts = append(facts, "in use by "+held)
	}
	stuck := lists.Filter(l.Holders, func(h Holder) bool { return h.Stuck != "" })
	reserved := d.holderList(l, l.Reserved, func(h Holder) float64 { return h.Reserved })
	if reserved == "" {
		return facts
	}
	reserved = "reserved by " + reserved
	switch waiting := lists.Filter(l.Holders, func(h Holder) bool { return h.Reserved > 0 }); {
	case len(stuck) == 0:
		reserved += ", admitted and still waiting"
	case len(stuck) == len(waiting) && !slices.ContainsFunc(stuck, d.hasPods):
		reserved += ", which " + agree(len(stuck), "is admitted but has", "are admitted but have") + " no pods"
	case len(waiting) == 1:
		reserved += ", which cannot start: " + d.shared.stuck[stuck[0].Job.String()].Headline
	case len(stuck) == 1:
		reserved += "; " + d.stuckClause(stuck[0])
	default:
		reserved += fmt.Sprintf("; %d of them are stuck, and %s", len(stuck), d.stuckClause(stuck[0]))
	}
	if len(stuck) > 0 {
		return append([]string{reserved}, facts...)
	}
	return append(facts, reserved)
}

func (d *diagnosis) hasPods(h Holder) bool { return len(d.in.Group(h.Job.String()).Pods) > 0 }

func (d *diagnosis) stuckClause(h Holder) string {
	return ownerName(h.Job) + " cannot start: " + d.shared.stuck[h.Job.String()].Headline
}

// holderList writes "a (4), b (2) and other jobs (9)", the largest first.
func (d *diagnosis) holderList(l Limit, total float64, amount func(Holder) float64) string {
	holders := lists.Filter(l.Holders, func(h Holder) bool { return amount(h) > 0 })
	slices.SortStableFunc(holders, func(a, b Holder) int { return cmp.Compare(amount(b), amount(a)) })
	var named []string
	rest := 0.0
	for _, h := range holders {
		total -= amount(h)
		if h.Others == 0 && (len(named) < maxNames || len(holders) == maxNames+1) {
			named = append(named, d.holderName(h)+" ("+d.holderShare(l, h, amount(h))+")")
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

func (d *diagnosis) holderName(h Holder) string {
	switch {
	case !d.isSelf(h):
		return ownerName(h.Job)
	case d.hasMinimum() || d.hasPlacedPods():
		return "this job's own pods"
	}
	return "the pods of this gang that are tried first"
}

func (d *diagnosis) holderShare(l Limit, h Holder, value float64) string {
	if h.Queue != "" && h.Queue != d.answer.Queue {
		return text.Amount(l.Resource, value) + ", in queue " + h.Queue
	}
	return text.Amount(l.Resource, value)
}

func (d *diagnosis) isSelf(h Holder) bool { return h.Job.String() == d.w.Group }

// holderRefs returns the other jobs behind the limits, the stuck ones first.
func (d *diagnosis) holderRefs(limits []Limit) []Object {
	var stuck, others []Object
	for _, l := range limits {
		for _, h := range l.Holders {
			switch {
			case h.Others > 0 || d.isSelf(h):
			case h.Stuck != "":
				stuck = append(stuck, h.Job)
			default:
				others = append(others, h.Job)
			}
		}
	}
	return lists.First(distinct(append(stuck, others...)), maxObjects)
}

// waitingHelps says whether the limits would pass once the jobs that can end
// have ended.
func (d *diagnosis) waitingHelps(limits []Limit, need func(Limit) float64) Prospect {
	for _, l := range limits {
		permanent := need(l)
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

func resourceNames(limits []Limit) string {
	if len(limits) == 0 {
		return "room"
	}
	return text.List(lists.Map(limits, func(l Limit) string { return string(l.Resource) }), maxNames)
}
