package actions

import (
	"iter"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// Claims yields those of the running tasks that t has a right to displace at
// PointPreemptable or PointReclaimable, each with the rule that would spare it
// all the same. The action need not be on, nor t's job admitted. It returns nil
// if t may not evict at all.
func Claims(s *session.Session, point trace.Point, t *session.Task, running []*session.Task) iter.Seq2[*session.Task, trace.Veto] {
	e, r := &evictor{s: s}, otherJobs
	if point == trace.PointReclaimable {
		r = otherQueues
	}
	if e.neverPreempts(t) || t.Job.Size() > 0 && !s.JobStarving(t.Job) || r == otherQueues && (s.Overused(t.Job.Queue) || !s.Preemptive(t)) {
		return nil
	}
	return func(yield func(*session.Task, trace.Veto) bool) {
		selector := s.NewVictimSelector(point)
		for _, other := range running {
			excluded := r.exclusion(t, other)
			optsOut := excluded == trace.CodeNotPreemptable || excluded == trace.CodeNotReclaimable
			if excluded != "" && !optsOut || !selector.Entitles(t, other) {
				continue
			}
			veto := trace.Veto{Code: excluded}
			if !optsOut {
				veto = selector.Veto(t, other)
			}
			if !yield(other, veto) {
				return
			}
		}
	}
}
