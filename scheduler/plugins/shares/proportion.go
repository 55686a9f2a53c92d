package shares

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// proportion divides the cluster by weight, and holds each queue to its share.
type proportion struct {
	*queueAttrs
	// shareBasis says, by queue and dimension, what capped the share.
	shareBasis [][]trace.Basis
}

var _ interface {
	session.QueueOrderer
	session.EnqueueVoter
	session.PermitObserver
	session.OverusedVoter
	session.AllocatableVoter
	session.PreemptiveVoter
	session.ReclaimableVoter
	session.StepObserver
	session.QueueReporter
	session.Limiter
	session.Entitler
} = (*proportion)(nil)

// OpenProportion opens the plugin proportion.
func OpenProportion(s *session.Session, entry *config.Plugin) session.Plugin {
	p := &proportion{queueAttrs: newQueueAttrs(s, entry)}
	p.tally()
	p.boundByCluster()
	p.divide()
	for _, a := range p.attrs {
		p.updateShare(a)
		basis := everywhere(s.Space, trace.BasisShare)
		for d := range basis {
			if a.deserved[d] == a.deservedCap[d] {
				basis[d] = a.basis[d]
			}
		}
		p.shareBasis = append(p.shareBasis, basis)
	}
	return p
}

// maxRounds is far above the few that any weights need.
const maxRounds = 1000

// divide offers what remains to the queues that have jobs, round after round,
// until none of them can use more (proportion.go, OnSessionOpen).
func (p *proportion) divide() {
	remaining := shareable(p.s)
	unsatisfied := slices.DeleteFunc(slices.Clone(p.attrs), func(a *queueAttr) bool { return len(a.queue.Jobs) == 0 })
	for round := 1; len(unsatisfied) > 0; round++ {
		record := &trace.ShareRound{Round: round, Remaining: p.s.Space.Resources(remaining)}
		for _, a := range unsatisfied {
			record.Weights += int64(weightOf(a))
		}
		if record.Weights == 0 || round > maxRounds {
			p.s.Warn(trace.CodeConfiguration, unsatisfied[0].queue.Name,
				"proportion stops dividing in round %d: the queues that want more, such as %s, have weights that sum to %d",
				round, unsatisfied[0].queue.Name, record.Weights)
			return
		}
		taken, returned := p.s.Space.Zero(), p.s.Space.Zero()
		unsatisfied = slices.DeleteFunc(unsatisfied, func(a *queueAttr) bool {
			before := a.deserved.Clone()
			grant := p.grant(a, remaining, record.Weights)
			for d := range before {
				taken[d] += max(a.deserved[d]-before[d], 0)
				returned[d] += max(before[d]-a.deserved[d], 0)
			}
			grant.Satisfied = p.s.Space.Covers(a.deserved, p.claim(a)) || slices.Equal(before, a.deserved)
			record.Grants = append(record.Grants, grant)
			return grant.Satisfied
		})
		p.s.Record("", record)
		offered := remaining.Clone()
		if !p.s.Profile.RemainderMustFit {
			remaining.Add(returned)
			remaining.Deduct(taken)
		} else if !p.crashIfBeyond(remaining, taken, "the shares that it hands out in one round, guarantees included,", "what is left") {
			remaining.Sub(taken)
			remaining.Add(returned)
		}
		if remaining.Empty() || slices.Equal(offered, remaining) {
			return
		}
	}
}

func weightOf(a *queueAttr) int32 { return max(a.queue.Object.Spec.Weight, 0) }

// shareable returns the cluster's total, in the dimensions that shares count.
func shareable(s *session.Session) vector.Vector {
	total := s.Index.Total.Clone()
	if s.Profile.SharesIgnorePods {
		total[vector.Pods] = 0
	}
	return total
}

// claim returns what a requests, in the dimensions that shares count.
func (p *proportion) claim(a *queueAttr) vector.Vector {
	if !p.s.Profile.SharesIgnorePods {
		return a.request
	}
	request := a.request.Clone()
	request[vector.Pods] = 0
	return request
}

func (p *proportion) grant(a *queueAttr, remaining vector.Vector, weights int64) trace.Grant {
	grant := trace.Grant{Queue: a.queue.Name, Weight: weightOf(a)}
	a.deserved.AddTimes(remaining, float64(grant.Weight)/float64(weights))
	grant.Offered = p.s.Space.Resources(a.deserved)
	a.deserved.Lower(a.deservedCap)
	a.deserved.Lower(p.claim(a))
	a.deserved.Raise(a.guarantee)
	grant.Deserved = p.s.Space.Resources(a.deserved)
	return grant
}

func (p *proportion) CompareQueues(a, b *session.Queue) int {
	return cmp.Or(higherPriority(a, b), cmp.Compare(p.of(a).share, p.of(b).share))
}

// Overused needs every dimension used up, the number of pods among them (proportion.go, AddOverusedFn).
func (p *proportion) Overused(q *session.Queue) trace.Verdict {
	a := p.of(q)
	if !p.s.Space.Covers(a.allocated, a.deserved) {
		return session.Permit
	}
	verdict := session.Reject(trace.CodeQueueOverused, q.Name)
	for d, deserved := range a.deserved {
		if deserved > 0 {
			verdict.Limits = append(verdict.Limits, sum{held: a.allocated}.limit(p.s.Space, d, deserved, p.shareBasis[q.ID][d]))
		}
	}
	return verdict
}

func (p *proportion) Allocatable(t *session.Task) trace.Verdict {
	q := t.Job.Queue
	if !q.Open {
		return session.Reject(trace.CodeQueueNotOpen, q.Name)
	}
	a := p.of(q)
	if limits := podBeyond(p.s, t, a.allocated, a.deserved, p.shareBasis[q.ID]); limits != nil {
		return session.Reject(trace.CodeQueueShare, q.Name, limits...)
	}
	return session.Permit
}

func (p *proportion) Preemptive(t *session.Task) trace.Verdict { return p.Allocatable(t) }

// Reclaimable offers pods while their queue is above its share, so the last
// one may take it below (proportion.go, AddReclaimableFn).
func (p *proportion) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	left := remainder{}
	for i, t := range candidates {
		switch a := p.of(t.Job.Queue); {
		case p.s.Space.Covers(a.deserved, left.of(a)):
			vetoes[i] = trace.CodeWithinShare
		case p.holdsLess(left.of(a), claimant):
			vetoes[i] = trace.CodeQueueHoldsLess
		default:
			left.take(a, t)
		}
	}
}
