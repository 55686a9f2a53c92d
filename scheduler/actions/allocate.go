package actions

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// allocate gives turns to the first job of the first queue in line. A turn
// lasts until the job is ready, so a gang's first turn places its minimum
// and each later one a single pod.
func allocate(s *session.Session, hooks ProbeHooks) {
	if s.Profile.OnePodAPass {
		allocateSingly(s, hooks)
		return
	}
	admitWithoutVote(s)
	work := newAgenda(s)
	for _, job := range s.Jobs {
		switch {
		case job.Counts.By[taskstatus.Pending] > job.Counts.BestEffort || s.Profile.AllocatesBestEffort && hasPending(job):
			if eligible(s, job) {
				work.addTasks(job, ungatedTasks(s, job, func(t *session.Task) bool { return s.ModeOf(t) == session.Placing }))
			}
		case job.Phase == vcscheduling.PodGroupInqueue && s.Tracing():
			// There is nothing to place; the answer says whether pods are missing.
			s.JobValid(job)
		}
	}
	turn := newTurn(s)
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		if s.Overused(q) {
			return false
		}
		job := s.BeginTurn(jobs)
		outcome := turn.take(job, work.tasks[job])
		if turn.ready && work.tasks[job].Len() > 0 {
			jobs.Push(job)
		}
		s.End()
		if outcome.Failed {
			hooks.AfterFailedTurn(job)
		}
		return true
	})
}

// A turn is one job's chance to place pods, in one statement.
type turn struct {
	s      *session.Session
	placer session.Placer
	ready  bool
}

func newTurn(s *session.Session) *turn {
	t := &turn{s: s}
	t.placer = session.Placer{Statement: s.NewStatement(), Allow: t.allow, GoOn: t.goOn}
	return t
}

// take places tasks and settles the statement.
func (t *turn) take(job *session.Job, tasks *session.PriorityQueue[*session.Task]) session.Outcome {
	t.ready = false
	outcome := t.placer.Place(tasks, nil)
	if !t.ready && outcome.Failed {
		t.ready = t.s.JobReady(job)
	}
	switch {
	case t.ready:
		t.placer.Commit()
	case t.s.JobPipelined(job):
		t.placer.Hold(job)
	default:
		t.placer.Discard()
		job.Unlucky = outcome.Tied && outcome.OrderMatters && job.AnyUnfit()
	}
	return outcome
}

// allow passes over a role once one of its pods has fitted no node
// (api/job_info.go, TaskHasFitErrors).
func (t *turn) allow(task *session.Task) bool {
	if !t.s.Allocatable(task) {
		return false
	}
	earlier := task.Job.Unfit(task.Role)
	if earlier == nil || task.Role == "" {
		return true
	}
	t.s.Skip(trace.CodeRoleFailed, earlier.Name)
	task.Refused = earlier.Refused
	return false
}

func (t *turn) goOn(search session.Search) bool {
	if search.Node == nil {
		return search.Table == nil || worthGoingOn(search.Task.Job)
	}
	t.ready = t.s.JobReady(search.Task.Job)
	return !t.ready
}

// worthGoingOn reports whether job could still become ready after one of its
// pods found no node (api/job_info.go, NeedContinueAllocating).
func worthGoingOn(job *session.Job) bool {
	if job.Minimum >= job.Size() {
		return false
	}
	if !job.RolesApply() {
		hopeful := job.Tasks(func(t *session.Task) bool { return t.Pending() && job.Unfit(t.Role) == nil })
		return job.Counts.Ready()+int32(len(hopeful)) >= job.Minimum
	}
	for _, role := range job.Roles {
		if job.Unfit(role.Name) != nil && role.Counts.Ready()+role.Counts.BestEffort < role.Minimum {
			return false
		}
	}
	return true
}
