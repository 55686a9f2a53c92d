package actions

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/internal/lists"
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
		case s.Profile.QueueRelinesEarly:
			// A turn with nothing to place still moves the job's queue in the line.
			if (job.Admitted() || hasPending(job)) && eligible(s, job) {
				work.tasks[job] = tasksToAllocate(s, job)
				work.add(job)
			}
		case job.Counts.By[taskstatus.Pending] > job.Counts.BestEffort || s.Profile.AllocatesBestEffort && hasPending(job):
			if eligible(s, job) {
				work.addTasks(job, tasksToAllocate(s, job))
			}
		case job.Phase == vcscheduling.PodGroupInqueue && s.Tracing():
			// There is nothing to place; the answer says whether pods are missing.
			s.JobValid(job)
		}
	}
	turn, queues := newTurn(s), work.queues.Len()
	// In drf's tree, a placement also moves the queues of other branches.
	if drf := s.Config.Plugin("drf"); drf != nil && drf.Hierarchy && !s.Profile.QueueRelinesEarly {
		work.followHeap(work.joined)
	}
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		if jobs.Len() == 0 || s.Overused(q) {
			return false
		}
		if s.Profile.QueueRelinesEarly {
			work.queues.Push(q)
		}
		job := s.BeginTurn(jobs)
		outcome := turn.take(job, work.tasks[job])
		if turn.earnsAnother && work.tasks[job].Len() > 0 {
			jobs.Push(job)
		}
		s.End()
		if outcome.Failed {
			hooks.AfterFailedTurn(job)
		}
		return !s.Profile.QueueRelinesEarly
	})
	if s.Profile.QueueRelinesEarly && queues > steadyQueues {
		doubtQueueOrder(s)
	}
}

// steadyQueues is the longest line whose order, with one share out of date, does not
// depend on the order in which the queues joined it. Volcano takes that from a map.
const steadyQueues = 3

// doubtQueueOrder warns the jobs that found no room after another queue's had taken some.
func doubtQueueOrder(s *session.Session) {
	var served []*session.Queue
	for _, t := range s.Bound {
		served = lists.AppendNew(served, t.Job.Queue)
	}
	for _, job := range s.Jobs {
		if job.AnyUnfit() && (len(served) > 1 || len(served) == 1 && served[0] != job.Queue) {
			s.ByChance(job, "the order of so many queues")
		}
	}
}

func tasksToAllocate(s *session.Session, job *session.Job) *session.PriorityQueue[*session.Task] {
	if !hasPending(job) {
		return nil
	}
	return ungatedTasks(s, job, func(t *session.Task) bool { return s.ModeOf(t) == session.Placing })
}

// A turn is one job's chance to place pods, in one statement.
type turn struct {
	s      *session.Session
	placer session.Placer
	ready  bool
	// earnsAnother is set if the job is to get back in line with its remaining tasks.
	earnsAnother bool
}

func newTurn(s *session.Session) *turn {
	t := &turn{s: s}
	t.placer = session.Placer{Statement: s.NewStatement(), Allow: t.allow, GoOn: t.goOn}
	return t
}

// take places tasks and settles the statement.
func (t *turn) take(job *session.Job, tasks *session.PriorityQueue[*session.Task]) session.Outcome {
	t.ready, t.earnsAnother = false, false
	if tasks.Len() == 0 {
		return session.Outcome{}
	}
	outcome := t.placer.Place(tasks, nil)
	endedOnPlacing := t.ready
	if !t.ready && outcome.Failed {
		t.ready = t.s.JobReady(job)
	}
	t.earnsAnother = endedOnPlacing || t.ready && !t.s.Profile.OnlyPlacingEarnsTurn || t.s.Profile.EveryTurnEarnsAnother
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
	if earlier == nil || task.Role == "" || t.s.Profile.MisfitEndsTurn {
		return true
	}
	t.s.Skip(trace.CodeRoleFailed, earlier.Name)
	task.Refused = earlier.Refused
	return false
}

func (t *turn) goOn(search session.Search) bool {
	crashOnDeclined(t.s, search)
	if search.Node == nil {
		return search.Table == nil || t.worthGoingOn(search)
	}
	t.ready = t.s.JobReady(search.Task.Job)
	return !t.ready
}

// worthGoingOn reports whether a job could still become ready after one of its
// pods found no node (api/job_info.go, NeedContinueAllocating).
func (t *turn) worthGoingOn(failed session.Search) bool {
	job, p := failed.Task.Job, t.s.Profile
	if p.MisfitEndsTurn || p.RejectionEndsTurn && failed.Table.FailsEarly() {
		return false
	}
	if job.Minimum == job.Size() || job.Minimum > job.Size() && !p.GoesOnBelowMinimum {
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
