package actions

import (
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// reclaimSingly evicts for one pod at each visit to a queue, and takes nothing back.
// A job whose pod gets no room is done. One that may not even look ends its queue's part.
func reclaimSingly(s *session.Session) {
	e, work := newEvictor(s, trace.PointReclaimable), claimants(s)
	work.serve(func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		if jobs.Len() == 0 || s.Overused(q) {
			return false
		}
		job := s.BeginTurn(jobs)
		jobGoesOn, queueGoesOn := e.singleTurn(job, work.tasks[job])
		s.End()
		if jobGoesOn {
			jobs.Push(job)
		}
		if !queueGoesOn {
			for _, behind := range jobs.Drain() {
				s.SkipJob(behind, trace.CodeQueueDropped, job.Name)
			}
		}
		return queueGoesOn
	})
}

// claimants lines up the jobs that may reclaim, with or without a pod to do it for. Every
// queue with an admitted job joins the line too, and its place there changes the others'.
func claimants(s *session.Session) *agenda {
	work := newAgenda(s)
	for _, job := range s.Jobs {
		consider := func() {
			if !eligible(s, job) {
				return
			}
			work.addQueue(job.Queue)
			if wantsToReclaim(s, job) {
				work.tasks[job] = ungatedTasks(s, job, anyTask)
				work.add(job)
			}
		}
		if hasPending(job) {
			consider()
		} else {
			s.Unrecorded(consider)
		}
	}
	return work
}

func wantsToReclaim(s *session.Session, job *session.Job) bool {
	if s.Profile.ReclaimsForAnyJob {
		return hasPending(job)
	}
	return s.JobStarving(job)
}

// queueMayReclaim asks t's queue for leave to evict for it.
func queueMayReclaim(s *session.Session, t *session.Task) bool {
	return (!s.Profile.ReclaimAsksQueue || s.Allocatable(t)) && s.Preemptive(t)
}

func (e *evictor) singleTurn(job *session.Job, tasks *session.PriorityQueue[*session.Task]) (jobGoesOn, queueGoesOn bool) {
	if tasks.Len() == 0 || !e.s.Profile.ReclaimsForAnyJob && !e.s.JobStarving(job) {
		return false, false
	}
	statement := e.s.NewStatement()
	defer statement.Commit()
	t := e.s.BeginTask(tasks)
	defer e.s.End()
	if e.neverPreempts(t) {
		return true, true
	}
	if !queueMayReclaim(e.s, t) {
		return false, false
	}
	table := e.s.TableFor(t, session.Reclaiming)
	placed := e.search(table, t, otherQueues, func() bool {
		return e.selector.Walk(table, t, func(n *session.Node) trace.Code { return e.replace(statement, t, n) })
	})
	return placed, !table.FailsEarly()
}

// replace evicts on n until the victims' own requests cover t's. Idle room counts
// in the test that lets it begin, so it can evict them all and then pass the node by.
func (e *evictor) replace(statement *session.Statement, t *session.Task, n *session.Node) trace.Code {
	victims, failure := e.victimsOn(t, n, otherQueues)
	if failure != "" {
		return failure
	}
	if len(victims) == 0 {
		return trace.CodeNoVictims
	}
	freed := e.s.Space.Zero()
	for line := e.s.VictimQueue(t, victims); !t.Pod.Fits(freed); {
		if line.Len() == 0 {
			return trace.CodeEvictedInVain
		}
		victim := line.Pop()
		statement.Evict(victim, n, t)
		freed.Add(victim.Pod.Request)
	}
	statement.Pipeline(t, n)
	return ""
}
