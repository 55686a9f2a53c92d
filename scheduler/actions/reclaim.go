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
	if work.queues.Len() > 1 {
		work.followHeap(lineOfReclaim(work))
	}
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		if s.Overused(q) {
			return false
		}
		for jobs.Len() > 0 {
			job := s.BeginTurn(jobs)
			e.gangTurn(job, work.tasks[job], claim)
			s.End()
			if jobs.Len() > 0 {
				work.pushOnHeap(q)
			}
		}
		return false
	})
}

// lineOfReclaim starts with every queue that has an admitted job, even with nothing
// to reclaim for (actions/reclaim/reclaim.go, Execute).
func lineOfReclaim(work *agenda) (queues []*session.Queue) {
	s := work.s
	joined := make([]bool, len(s.Queues))
	for _, job := range s.Jobs {
		if !joined[job.Queue.ID] && job.Admitted() && len(s.AskAllValid(job)) == 0 {
			joined[job.Queue.ID], queues = true, append(queues, job.Queue)
		}
	}
	return queues
}
