package shares

import (
	"cmp"
	"iter"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// This file holds what only probes ask of proportion and capacity.

func (l *queueAttrs) Itemise(verdict trace.Verdict, limit trace.Limit) iter.Seq[session.Holding] {
	d, _ := l.s.Space.Dim(limit.Resource)
	return func(yield func(session.Holding) bool) {
		for below := []*queueAttr{l.of(l.s.QueueNamed(verdict.Subject))}; len(below) > 0; below = append(below[1:], below[0].children...) {
			for _, job := range below[0].queue.Jobs {
				if h := l.holding(job, d, limit); h.Held+h.Reserved > 0 && !yield(h) {
					return
				}
			}
		}
	}
}

// holding returns job's part of those terms that the limit has.
func (l *queueAttrs) holding(job *session.Job, d int, limit trace.Limit) session.Holding {
	h := session.Holding{Job: job, Held: l.s.Space.Public(d, job.Share[d])}
	if limit.Reserved > 0 {
		h.Reserved = l.s.Space.Public(d, l.reserves[job].At(d))
	}
	if limit.Elastic > 0 && isElastic(l.s, job) {
		h.Elastic = l.s.Space.Public(d, elasticPart(job, d))
	}
	return h
}

func (l *queueAttrs) LimitOf(q *session.Queue, d int) trace.QueueLimit {
	own, space := l.of(q), l.s.Space
	limit, line := trace.QueueLimit{Bound: space.Public(d, own.realCapability[d]), Basis: own.basis[d]}, slices.Collect(own.lineage())
	for _, above := range slices.Backward(line[1:]) {
		if _, limited := Capability(above.queue.Object)[space.Name(d)]; limited && above.basis[d] == trace.BasisCapability {
			limit.Ancestor = above.queue.Name
		}
	}
	for _, other := range l.attrs {
		beside := other.parent == own.parent || slices.Contains(line[1:], other.parent)
		if beside && other.guarantee[d] > 0 && !slices.Contains(line, other) {
			limit.Guarantees = append(limit.Guarantees, trace.QueueAmount{Queue: other.queue.Name, Value: space.Public(d, other.guarantee[d])})
		}
	}
	slices.SortStableFunc(limit.Guarantees, func(a, b trace.QueueAmount) int { return cmp.Compare(b.Value, a.Value) })
	return limit
}

func (l *queueAttrs) WithinCapability(q *session.Queue, wanted vector.Vector) trace.Verdict {
	space := l.s.Space
	for a := range l.of(q).lineage() {
		test := sum{wanted: wanted, held: a.allocated}
		if limits := test.beyond(space, l.capability(a, space.Unlimited()), everywhere(space, trace.BasisCapability)); limits != nil {
			return session.Reject(trace.CodeQueueLimit, a.queue.Name, limits...)
		}
	}
	return session.Permit
}

func (*proportion) Lends() bool { return false }

func (*capacity) Lends() bool { return true }

func (*queueAttrs) Entitles() {}
