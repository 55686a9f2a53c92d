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
		case job.Counts.By[taskstatus.Pending] > job.Counts.BestEffort:
			if eligible(s, job) {
				work.addTasks(job, ungatedTasks(s, job, func(t *session.Task) bool { return !t.Pod.BestEffort }))
			}
		case job.Phase == vcscheduling.PodGroupInqueue && s.Tracing():
			// There is nothing to place; the answer says whether pods are missing.
			s.JobValid(job)
		}
	}
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		if s.Overused(q) {
			return false
		}
		job := beginTurn(s, jobs)
		t := turn{s: s, job: job, statement: s.NewStatement(), errorCache: s.NewPredicateErrorCache("allocate")}
		if t.run(work.tasks[job]) && work.tasks[job].Len() > 0 {
			jobs.Push(job)
		}
		s.End()
		if t.failed {
			hooks.AfterFailedTurn(job)
		}
		return true
	})
}

// A turn is one job's chance to place pods, in one statement.
type turn struct {
	s          *session.Session
	job        *session.Job
	statement  *session.Statement
	errorCache session.PredicateErrorCache

	failed bool
	// tied is set once a tie has decided a placement.
	tied bool
	// first is the table shape of the first pod tried, and mixed is set if
	// where one pod goes can decide whether another fits.
	first *session.Shape
	mixed bool
}

// run places tasks and settles the statement. It reports whether the job is ready.
func (t *turn) run(tasks *session.PriorityQueue[*session.Task]) (ready bool) {
	for goOn := true; goOn && !ready && tasks.Len() > 0; {
		var placed bool
		if placed, goOn = t.try(beginTask(t.s, tasks)); placed {
			ready = t.s.JobReady(t.job)
		}
		t.failed = t.failed || !placed
		t.s.End()
	}
	if !ready && t.failed {
		ready = t.s.JobReady(t.job)
	}
	switch {
	case ready:
		t.statement.Commit()
	case t.s.JobPipelined(t.job):
		t.statement.Hold(t.job)
	default:
		t.statement.Discard()
		t.job.Unlucky = t.tied && t.mixed && t.job.AnyUnfit()
	}
	return ready
}

func (t *turn) try(task *session.Task) (placed, goOn bool) {
	if !t.s.Allocatable(task) {
		return false, true
	}
	if earlier := t.job.Unfit(task.Role); earlier != nil && task.Role != "" {
		t.s.Skip(trace.CodeRoleFailed, earlier.Name)
		task.Refused = earlier.Refused
		return false, true
	}
	table := t.s.TableFor(task, session.Placing)
	t.noteShape(table)
	if !table.PrePredicate() {
		table.Fail(task)
		return false, worthGoingOn(t.job)
	}
	n := table.Nominated(task)
	if n == nil {
		if table.Filter(task, t.errorCache) == 0 {
			table.Fail(task)
			return false, worthGoingOn(t.job)
		}
		var ties int
		n, ties = table.Choose(task)
		t.tied = t.tied || ties > 1
	}
	t.statement.Place(table, task, n)
	return true, true
}

func (t *turn) noteShape(table *session.Table) {
	if t.first == nil {
		t.first = new(table.Shape())
	}
	t.mixed = t.mixed || table.DependsOnOtherNodes() || table.Shape() != *t.first
}

// worthGoingOn reports whether job could still become ready after one of its
// pods found no node.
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
