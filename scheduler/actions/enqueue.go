package actions

import (
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// enqueue admits pending jobs, one from the first queue in line at a time.
// A job that is refused does not hold up those behind it.
func enqueue(s *session.Session, hooks ProbeHooks) {
	work := newAgenda(s)
	for _, job := range s.Jobs {
		if !job.Admitted() && !held(s, job) {
			work.add(job)
		}
	}
	work.serve(func(_ *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		job := s.BeginTurn(jobs)
		defer s.End()
		if job.Group.MinResources == nil {
			s.Admit(job, trace.CodeNoMinResources)
			return true
		}
		hooks.BeforeVote(job)
		if s.Enqueueable(job) {
			s.Admit(job, "")
		}
		return true
	})
}

// admitWithoutVote does enqueue's part in a configuration that lacks it
// (actions/allocate/allocate.go, buildAllocateContext).
func admitWithoutVote(s *session.Session) {
	if s.Config.HasAction("enqueue") {
		return
	}
	for _, job := range s.Jobs {
		if !job.Admitted() && !held(s, job) {
			s.Admit(job, trace.CodeNoEnqueueAction)
		}
	}
}
