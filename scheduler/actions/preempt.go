package actions

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// preempt evicts within each queue for its starving jobs: first from other
// jobs, then from each job's own pods.
func preempt(s *session.Session, _ ProbeHooks) {
	p, work := preemptor{newEvictor(s, trace.PointPreemptable), sampleOf(s)}, starving(s)
	p.errorCache = s.NewPredicateErrorCache("preempt")
	work.serve(func(_ *session.Queue, jobs *session.PriorityQueue[*session.Job]) bool {
		var served []*session.Job
		for seen := map[*session.Job]bool{}; jobs.Len() > 0; {
			job := s.BeginTurn(jobs)
			if !seen[job] {
				seen[job], served = true, append(served, job)
			}
			placed := p.gangTurn(job, work.tasks[job], func(statement *session.Statement, t *session.Task) bool {
				return p.claim(statement, t, otherJobs)
			})
			s.End()
			if placed && work.tasks[job].Len() > 0 {
				jobs.Push(job)
			}
		}
		for _, job := range served {
			p.within(job)
		}
		return false
	})
}

type preemptor struct {
	*evictor
	// sample is set in the topology-aware mode.
	sample *sample
}

// within lets each waiting task displace its own job's, until one cannot.
func (p preemptor) within(job *session.Job) {
	tasks := session.NewPriorityQueue(job.Tasks(func(t *session.Task) bool { return t.Pending() && !t.Pod.Gated() }), p.s.CompareTasks)
	if tasks.Len() == 0 || p.s.Stopped() {
		return
	}
	p.s.BeginTurn(session.InOrder([]*session.Job{job}))
	defer p.s.End()
	for tasks.Len() > 0 {
		statement := p.s.NewStatement()
		placed := p.claim(statement, p.s.BeginTask(tasks), ownJob)
		p.s.End()
		if !placed {
			statement.Discard()
			return
		}
		statement.Commit()
	}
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
	if t.Pod.Status.NominatedNodeName == "" {
		return false
	}
	n := p.s.NodeNamed(t.Pod.Status.NominatedNodeName)
	if n == nil {
		return true
	}
	objections := table.Objections(n)
	if len(objections) == 0 {
		return true
	}
	return objections[len(objections)-1].Resolvable && slices.ContainsFunc(p.s.TasksOn(n), func(other *session.Task) bool {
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
