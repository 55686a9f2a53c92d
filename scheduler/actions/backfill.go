package actions

import (
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// backfill places the pods that request nothing, whatever their queue says.
func backfill(s *session.Session, hooks ProbeHooks) {
	work := newAgenda(s)
	for _, job := range s.Jobs {
		if job.Group.Counts.BestEffort == 0 || !eligible(s, job) {
			continue
		}
		for _, t := range job.Tasks(func(t *session.Task) bool { return t.Pod.BestEffort && t.Status == taskstatus.Pipelined }) {
			s.Unpipeline(t)
		}
		work.addTasks(job, ungatedTasks(s, job, func(t *session.Task) bool { return t.Pod.BestEffort }))
	}
	// The order is fixed before the first placement moves any share (actions/backfill/backfill.go, pickUpPendingTasks).
	queues := work.queues.Drain()
	for _, q := range queues {
		work.jobs[q.ID] = session.InOrder(work.jobs[q.ID].Drain())
	}
	work.queues = session.InOrder(queues)
	var stopper *session.Task
	work.serve(func(_ *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		for jobs.Len() > 0 {
			job, failed := s.BeginTurn(jobs), false
			tasks := work.tasks[job]
			for tasks.Len() > 0 && stopper == nil {
				t := s.BeginTask(tasks)
				failed = !placeAlone(s, t, session.Backfilling) || failed
				if failed && s.Profile.MisfitEndsBackfill {
					stopper = t
				}
				s.End()
			}
			if tasks.Len() > 0 {
				s.Skip(trace.CodeBackfillStopped, stopper.Name)
			}
			s.End()
			if failed {
				hooks.AfterFailedTurn(job)
			}
		}
		return false
	})
}

// placeAlone places one task with no way back. If that makes its job ready,
// all that the job holds is bound; if not, the room stays taken (framework/session.go, Allocate).
func placeAlone(s *session.Session, t *session.Task, mode session.Mode) (placed bool) {
	s.SetHeld(t.Job, false)
	table := s.TableFor(t, mode)
	if !table.PrePredicate() || table.Filter(t, nil) == 0 {
		table.Fail(t)
		s.SetHeld(t.Job, true)
		return false
	}
	n, _ := table.Choose(t)
	if declined := table.Decline(n); declined != "" {
		crashOnDeclined(s, session.Search{Task: t, Node: n, Declined: declined})
		s.SetHeld(t.Job, true)
		return false
	}
	statement := s.NewStatement()
	statement.Allocate(table, t, n)
	if s.JobReady(t.Job) {
		statement.Resume(t.Job)
		statement.Commit()
	} else {
		statement.Hold(t.Job)
	}
	return true
}
