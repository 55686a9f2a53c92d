package scheduler

import (
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// resultOf closes a session and gathers what it decided.
func resultOf(ssn *session.Session) *Result {
	r := &Result{Session: ssn.Close(), Jobs: make([]JobOutcome, len(ssn.Jobs)), Queues: queueOutcomes(ssn)}
	for _, step := range ssn.Bound {
		bind := Bind{Placement: Placement{step.Task.Pod.Pod, step.Node.Name()}}
		for _, volume := range step.Task.Volumes {
			bind.Volumes = append(bind.Volumes, VolumeBinding(volume))
		}
		r.Binds = append(r.Binds, bind)
	}
	for _, step := range ssn.Evicted {
		r.Evictions = append(r.Evictions, Eviction{Pod: step.Task.Pod.Pod, For: step.For.Pod.Pod, Action: step.Action})
	}
	for i, job := range ssn.Jobs {
		by := &job.Counts.By
		r.Jobs[i] = JobOutcome{
			Name: job.Name, PodGroup: job.Group.Object, Queue: job.Queue.Name, Phase: job.Phase,
			Gang: job.Gang(), Condition: ssn.Condition(job),
			Running: by[taskstatus.Running], Succeeded: by[taskstatus.Succeeded], Failed: by[taskstatus.Failed],
		}
		if by[taskstatus.Pending]+by[taskstatus.Allocated]+by[taskstatus.Pipelined] > 0 {
			r.addWaiting(&r.Jobs[i], job)
		}
		if job.Unlucky {
			r.Unlucky = append(r.Unlucky, job.Name)
		}
	}
	return r
}

func (r *Result) addWaiting(outcome *JobOutcome, job *session.Job) {
	unbound := func(t *session.Task) bool {
		return t.Pod.Initial == taskstatus.Pending && t.Status != taskstatus.Binding
	}
	for _, t := range job.Tasks(unbound) {
		waiting := WaitingPod{Pod: t.Pod.Pod, Refused: t.Refused}
		if t.Tried.Node != nil {
			waiting.Node, waiting.Pipelined, waiting.Nominate = t.Tried.Node.Name(), t.Tried.Kind == trace.KindPipeline, t.Nominate
		}
		if t.Status == taskstatus.Pipelined {
			r.Pipelined = append(r.Pipelined, Placement{waiting.Pod, waiting.Node})
		}
		outcome.Waiting = append(outcome.Waiting, waiting)
	}
}

func queueOutcomes(ssn *session.Session) []QueueOutcome {
	held := make([]vector.Vector, len(ssn.Queues))
	for i := range held {
		held[i] = ssn.Space.Zero()
	}
	// The count ends the walk on a cycle of parents. Without a root, no ancestor counts.
	levels := len(ssn.Queues)
	if ssn.QueueNamed(session.RootQueue) == nil {
		levels = 1
	}
	for _, q := range ssn.Queues {
		own := ssn.Space.Zero()
		for _, job := range q.Jobs {
			own.Add(job.Held())
		}
		for above, steps := q, 0; above != nil && steps < levels; above, steps = ssn.ParentOf(above), steps+1 {
			held[above.ID].Add(own)
		}
	}
	outcomes := make([]QueueOutcome, len(ssn.Queues))
	for i, q := range ssn.Queues {
		outcomes[i] = QueueOutcome{Name: q.Name, QueueState: ssn.QueueState(q), Status: ssn.Space.Resources(held[i])}
	}
	return outcomes
}
