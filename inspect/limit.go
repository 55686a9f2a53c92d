package inspect

import (
	"fmt"
	"math"
	"strings"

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
	limits := mapped(check.Limits, limitOf)
	for i := range limits {
		for _, h := range check.Holders {
			if h.Resource == limits[i].Resource {
				limits[i].Holders = append(limits[i].Holders, d.holderOf(h))
			}
		}
	}
	return limits
}

func (d *diagnosis) holderOf(h scheduler.Holder) Holder {
	holder := Holder{Queue: h.Queue, Held: h.Held, Reserved: h.Reserved}
	if h.Job == "" {
		holder.Others = h.Jobs
		return holder
	}
	holder.Job = d.in.Ref(groupKey(h.Job))
	if root := d.batch.stuck[h.Job]; root != nil {
		holder.Stuck = root.Code
	}
	return holder
}

// sum writes a limit as the test that failed.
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
	held := d.holderList(l, func(h Holder) float64 { return h.Held })
	if held != "" {
		facts = append(facts, "in use by "+held)
	}
	stuck := filter(l.Holders, func(h Holder) bool { return h.Stuck != "" })
	reserved := d.holderList(l, func(h Holder) float64 { return h.Reserved })
	if reserved == "" {
		return facts
	}
	reserved = "reserved by " + reserved
	switch waiting := filter(l.Holders, func(h Holder) bool { return h.Reserved > 0 }); {
	case len(stuck) == 0:
		reserved += ", admitted and still waiting"
	case len(waiting) == 1:
		reserved += ", which cannot start: " + d.batch.stuck[stuck[0].Job.String()].Headline
	case len(stuck) == len(waiting) && d.sameFault(stuck):
		reserved += ", none of which can start; as for " + d.stuckClause(stuck[0])
	default:
		reserved += fmt.Sprintf("; %d of them cannot start, such as %s", len(stuck), d.stuckClause(stuck[0]))
	}
	if len(stuck) > 0 {
		return append([]string{reserved}, facts...)
	}
	return append(facts, reserved)
}

func (d *diagnosis) sameFault(stuck []Holder) bool {
	return len(filter(stuck, func(h Holder) bool { return h.Stuck == stuck[0].Stuck })) == len(stuck)
}

func (d *diagnosis) stuckClause(h Holder) string {
	return ownerName(h.Job) + ": " + d.batch.stuck[h.Job.String()].Headline
}

// holderList writes "a (4), b (2) and 7 other jobs (9)".
func (d *diagnosis) holderList(l Limit, amount func(Holder) float64) string {
	var named []string
	others, rest := 0, 0.0
	for _, h := range l.Holders {
		switch {
		case amount(h) <= 0:
		case h.Others == 0 && len(named) < maxNames:
			named = append(named, d.holderName(h)+" ("+d.holderShare(l, h, amount(h))+")")
		default:
			others, rest = others+max(h.Others, 1), rest+amount(h)
		}
	}
	if others > 0 {
		named = append(named, text.Count(others, "other job")+" ("+text.Amount(l.Resource, rest)+")")
	}
	return text.List(named, 0)
}

func (d *diagnosis) holderName(h Holder) string {
	if d.isSelf(h) {
		return "this job's own pods"
	}
	return ownerName(h.Job)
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
	return first(distinct(append(stuck, others...)), maxObjects)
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
	return text.Either(first(mapped(limits, func(l Limit) string { return string(l.Resource) }), maxNames))
}
