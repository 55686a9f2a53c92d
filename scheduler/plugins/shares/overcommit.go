package shares

import (
	"iter"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

const defaultOvercommitFactor = 1.2

// overcommit admits jobs while all that is promised stays within a multiple
// of the cluster.
type overcommit struct {
	s                      *session.Session
	budget, used, reserved vector.Vector
	reserves               map[*session.Job]vector.Vector
}

var _ interface {
	session.EnqueueVoter
	session.AdmissionObserver
	session.Itemiser
} = (*overcommit)(nil)

// OpenOvercommit opens the plugin overcommit.
func OpenOvercommit(s *session.Session, entry *config.Plugin) session.Plugin {
	o := &overcommit{s: s, budget: s.Space.Zero(), used: s.Space.Zero(), reserved: s.Space.Zero(), reserves: map[*session.Job]vector.Vector{}}
	factor := entry.Float("overcommit-factor", defaultOvercommitFactor)
	if factor < 1 {
		s.Warn(trace.CodeConfiguration, "overcommit-factor", "overcommit ignores a factor below 1, and uses %v", defaultOvercommitFactor)
		factor = defaultOvercommitFactor
	}
	o.budget.AddTimes(s.Index.Total, factor)
	for _, n := range s.Nodes {
		for d := range o.used {
			o.used[d] += n.Used(d)
		}
	}
	for _, job := range s.Jobs {
		if job.Phase == vcscheduling.PodGroupInqueue && job.Group.MinResources != nil {
			// Its whole minimum counts, even the part that it already holds (overcommit.go, OnSessionOpen).
			o.Admitted(job)
		} else {
			o.reserve(job, unmetMinimum(s, job))
		}
	}
	return o
}

func (o *overcommit) reserve(job *session.Job, amount vector.Vector) {
	if amount != nil {
		o.reserves[job] = amount
		o.reserved.Add(amount)
	}
}

func (o *overcommit) Admitted(job *session.Job) {
	o.reserve(job, lessGated(job, job.Group.MinResources))
}

func (o *overcommit) Enqueueable(job *session.Job) trace.Verdict {
	test, verdict := sum{wanted: job.Group.MinResources, held: o.used, reserved: o.reserved}, session.Permit
	for d, wanted := range test.wanted {
		if o.passes(d, wanted) {
			limit := test.limit(o.s.Space, d, o.budget[d], trace.BasisOvercommit)
			verdict = session.Reject(trace.CodeOvercommitted, "", append(verdict.Limits, limit)...)
		}
	}
	return verdict
}

// passes reports whether so much more would pass the budget.
func (o *overcommit) passes(d int, wanted float64) bool {
	// The budget is fractional, so the side that each term is on decides ties.
	promised, room := wanted+o.reserved[d], o.budget[d]-o.used[d]
	if o.s.Profile.LimitsTestEverything {
		return (d <= vector.Memory || promised > 0) && promised-room >= o.s.Space.Tolerance(d)
	}
	return d != vector.Pods && wanted > 0 && promised > room
}

func (o *overcommit) Itemise(_ trace.Verdict, limit trace.Limit) iter.Seq[session.Holding] {
	space := o.s.Space
	d, _ := space.Dim(limit.Resource)
	return func(yield func(session.Holding) bool) {
		for _, job := range o.s.Jobs {
			h := session.Holding{Job: job, Held: space.Public(d, job.Group.Held[d]), Reserved: space.Public(d, o.reserves[job].At(d))}
			if h.Held+h.Reserved > 0 && !yield(h) {
				return
			}
		}
	}
}
