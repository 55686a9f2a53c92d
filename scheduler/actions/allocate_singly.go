package actions

import "github.com/vcdebug/vcdebug/scheduler/session"

// allocateSingly places one pod a pass and asks before each whether the
// queue is overused. Pods that request nothing wait in the same line, so a
// queue whose share the others use up never gets to them.
func allocateSingly(s *session.Session, hooks ProbeHooks) {
	admitWithoutVote(s)
	work := newAgenda(s)
	for _, job := range s.Jobs {
		if hasPending(job) && !held(s, job) {
			work.addTasks(job, ungatedTasks(s, job, anyTask))
		}
	}
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		if s.Overused(q) {
			return false
		}
		job := s.BeginTurn(jobs)
		placed := placeAlone(s, s.BeginTask(work.tasks[job]), session.Placing)
		s.End()
		s.End()
		if !placed {
			hooks.AfterFailedTurn(job)
		} else if work.tasks[job].Len() > 0 {
			jobs.Push(job)
		}
		return true
	})
}
