package actions

import (
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// reclaim evicts other queues' pods for starving jobs, a whole queue at a time.
func reclaim(s *session.Session, _ ProbeHooks) {
	if s.Profile.ReclaimsPodByPod {
		reclaimSingly(s)
		return
	}
	e, work := newEvictor(s, trace.PointReclaimable), starving(s)
	claim := func(statement *session.Statement, t *session.Task) bool {
		if e.neverPreempts(t) || !s.Preemptive(t) {
			return false
		}
		table := s.TableFor(t, session.Reclaiming)
		return e.search(table, t, otherQueues, func() bool { return e.inOrder(statement, table, t, otherQueues) })
	}
	line := newReclaimLine(work)
	line.advance()
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		defer line.advance()
		if s.Overused(q) {
			return false
		}
		for jobs.Len() > 0 {
			job := s.BeginTurn(jobs)
			e.gangTurn(job, work.tasks[job], claim)
			s.End()
			if line != nil && jobs.Len() > 0 {
				line.heap.Push(q)
			}
		}
		return false
	})
}

// A reclaimLine is Volcano's heap of queues. It also holds those with nothing to reclaim
// for, and a queue once more for each job that leaves others waiting. Such entries do
// nothing, but moving them sorts part of the heap by the shares after the evictions
// (actions/reclaim/reclaim.go, Execute). A nil *reclaimLine leaves the agenda's order alone.
type reclaimLine struct {
	work *agenda
	heap *session.PriorityQueue[*session.Queue]
}

func newReclaimLine(work *agenda) *reclaimLine {
	s := work.s
	if s.Profile.Uncorrected || work.queues.Len() < 3 {
		return nil
	}
	l, joined := &reclaimLine{work, session.NewPriorityQueue(nil, s.CompareQueues)}, make([]bool, len(s.Queues))
	for _, job := range s.Jobs {
		if !joined[job.Queue.ID] && job.Admitted() && len(s.AskAllValid(job)) == 0 {
			joined[job.Queue.ID] = true
			l.heap.Push(job.Queue)
		}
	}
	return l
}

// advance has the agenda serve next the first queue of the heap that has jobs left.
func (l *reclaimLine) advance() {
	for l != nil && l.heap.Len() > 0 && l.work.queues.Len() > 0 {
		next := l.heap.Pop()
		if l.work.jobs[next.ID].Len() > 0 {
			l.work.queues.PutFirst(func(q *session.Queue) bool { return q == next })
			return
		}
	}
}
