package actions

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// preempt evicts within each queue for its starving jobs: first from other
// jobs, then from each job's own pods.
func preempt(s *session.Session, _ ProbeHooks) {
	p := preemptor{newEvictor(s, trace.PointPreemptable), sampleOf(s), starving(s)}
	p.errorCache = s.NewPredicateErrorCache("preempt")
	if s.Profile.PreemptsQueuesByChance {
		p.serveByChance()
		return
	}
	p.work.serve(func(_ *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		for _, job := range p.between(jobs) {
			p.within(job)
		}
		return false
	})
}

type preemptor struct {
	*evictor
	// sample is set in the topology-aware mode.
	sample *sample
	work   *agenda
}

// serveByChance visits every queue that has an admitted job. After each, the jobs of
// all queues preempt within themselves, and keep only the pods that they did not try.
func (p preemptor) serveByChance() {
	s, queues := p.s, p.work.queues.Drain()
	starving := lists.Filter(s.Jobs, func(job *session.Job) bool { return p.work.tasks[job] != nil })
	if len(starving) == 0 {
		return
	}
	for _, q := range s.Queues {
		if p.work.jobs[q.ID] == nil && slices.ContainsFunc(q.Jobs, (*session.Job).Admitted) {
			queues = append(queues, q)
		}
	}
	first := s.Draw(starving[0].Tasks(anyTask)[0], len(queues))
	for _, job := range starving {
		holdsRoom := func(other *session.Job) bool { return other != job && other.Counts.Ready() > 0 }
		if len(queues) > 1 && slices.ContainsFunc(job.Queue.Jobs, holdsRoom) {
			s.ByChance(job, "the order of queues in preempt")
		}
	}
	changed := true
	for line := session.InDrawnOrder(slices.Concat(queues[first:], queues[:first])); line.Len() > 0 && s.CrashedIn() == ""; {
		before, q := s.State(), s.BeginQueue(line)
		p.between(p.work.jobs[q.ID])
		s.End()
		if !changed && s.State() == before {
			continue // They would fail as they just did.
		}
		before = s.State()
		for _, job := range starving {
			s.BeginQueue(session.InOrder([]*session.Queue{job.Queue}))
			p.work.tasks[job] = p.within(job)
			s.End()
		}
		changed = s.State() != before
	}
}

// between lets each of a queue's jobs displace the others' pods. It returns the jobs in the order of their first turns.
func (p preemptor) between(jobs *session.PriorityQueue[*session.Job]) (served []*session.Job) {
	done := func(job *session.Job) bool { return p.work.tasks[job].Len() == 0 }
	for seen := map[*session.Job]bool{}; jobs.Len() > 0; {
		job := p.s.BeginTurn(jobs)
		if !seen[job] {
			seen[job], served = true, append(served, job)
		}
		placed := p.gangTurn(job, p.work.tasks[job], func(statement *session.Statement, t *session.Task) bool {
			return p.claim(statement, t, otherJobs)
		})
		p.s.End()
		// A job with no task left gets no turn, but it sorts part of the heap anew on its way through.
		if placed && !p.s.Profile.PreemptsOnceAJob && (!done(job) || !p.s.Profile.Uncorrected) {
			jobs.Push(job)
		}
		jobs.PopWhile(done)
	}
	return served
}

// within lets each waiting task displace its own job's, until one cannot. It returns those that are left untried.
func (p preemptor) within(job *session.Job) *session.PriorityQueue[*session.Task] {
	tasks := session.NewPriorityQueue(job.Tasks(func(t *session.Task) bool { return t.Pending() && !t.Pod.Gated() }), p.s.CompareTasks)
	if tasks.Len() == 0 || p.s.Stopped() {
		return tasks
	}
	r := ownJob
	if p.s.Profile.PreemptsOwnProtectedPods && !p.s.Profile.ProtectedPods {
		r = ownJobUnasked
	}
	p.s.BeginTurn(session.InOrder([]*session.Job{job}))
	defer p.s.End()
	for placed := true; placed && tasks.Len() > 0; {
		statement := p.s.NewStatement()
		placed = p.claim(statement, p.s.BeginTask(tasks), r)
		p.s.End()
		// Without a placement, only evictions in vain can have been left standing.
		if len(statement.Steps()) > 0 {
			statement.Commit()
		} else {
			statement.Discard()
		}
	}
	return tasks
}

func (p preemptor) claim(statement *session.Statement, t *session.Task, r reach) bool {
	if p.neverPreempts(t) {
		return false
	}
	table := p.s.TableFor(t, session.Preempting)
	if p.awaitsNominated(table, t) {
		p.s.Skip(trace.CodeNominated, t.Pod.Status.NominatedNodeName)
		return false
	}
	return p.search(table, t, r, func() bool {
		if p.sample != nil {
			return p.leastHarm(statement, table, t, r)
		}
		return p.inOrder(statement, table, t, r)
	})
}

// awaitsNominated reports whether t is to wait for the node that an earlier
// session cleared for it. As in Volcano, that node's resources are not tested
// (actions/preempt/preempt.go, taskEligibleToPreempt).
func (p preemptor) awaitsNominated(table *session.Table, t *session.Task) bool {
	if t.Pod.Status.NominatedNodeName == "" || p.s.Profile.PreemptIgnoresNominated {
		return false
	}
	n := p.s.NodeNamed(t.Pod.Status.NominatedNodeName)
	if n == nil {
		return true
	}
	passes, mayResolve := table.TestNominated(t, n)
	return passes || mayResolve && slices.ContainsFunc(p.s.TasksOn(n), func(other *session.Task) bool {
		return podPriority(other.Pod) < podPriority(t.Pod) && leavingForPreemption(other.Pod)
	})
}

func leavingForPreemption(pod *index.Pod) bool {
	return pod.DeletionTimestamp != nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue && c.Reason == corev1.PodReasonPreemptionByScheduler
	})
}

// podPriority is corev1.PodPriority, which takes only the API's own type.
func podPriority(pod *index.Pod) int32 { return ptr.Deref(pod.Spec.Priority, 0) }
