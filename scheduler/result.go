package scheduler

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Result is what a session decided, and its record.
type Result struct {
	// Session has no events if the run was untraced.
	Session *trace.Session
	// Binds and Evictions are in the order they were committed.
	Binds     []Bind
	Evictions []Eviction
	// Pipelined pods end the session promised room that is being freed.
	Pipelined []Placement
	// Jobs and Queues hold every job and queue of the session, by name.
	Jobs   []JobOutcome
	Queues []QueueOutcome
	// Unlucky lists the jobs that lost a turn after a tie had decided where
	// one of their pods went. Another seed might place them.
	Unlucky []string
	// CrashedIn is the plugin or action in which Volcano panics, if it does.
	CrashedIn string
}

// Placement is a pod on a node.
type Placement struct {
	Pod  *cluster.Pod
	Node string
}

// Bind sends a pod to a node, once its reservation is carried out.
type Bind struct {
	Placement
	session.Reservation
	// Breaks is a node rule that refuses the bind, and that a bug of Volcano overlooks.
	Breaks trace.Code
}

// Eviction removes a pod from its node to make room for another.
type Eviction struct {
	Pod, For *cluster.Pod
	// Action is preempt or reclaim.
	Action string
}

// JobOutcome is a job at the end of a session.
type JobOutcome struct {
	// Name is the PodGroup's "namespace/name".
	Name     string
	PodGroup *vcscheduling.PodGroup
	Queue    string
	Phase    vcscheduling.PodGroupPhase
	Gang     trace.Gang
	// Condition is the condition that the gang plugin sets, if any.
	Condition                  vcscheduling.PodGroupConditionType
	Running, Succeeded, Failed int32
	// Waiting holds the pods that end the session without a bind.
	Waiting []WaitingPod
	// ByChance is what bears on it, and an older release leaves to the order of a map.
	ByChance string
}

// WaitingPod is a pod that a session did not bind.
type WaitingPod struct {
	Pod *cluster.Pod
	// Node is where it would have gone, had its gang been complete.
	Node string
	// Pipelined is set if the room on Node has yet to be freed, and Nominate
	// if the session chose victims there for this pod.
	Pipelined, Nominate bool
	// Refused counts the nodes by reason, if it was tried and fitted none.
	Refused []trace.Tally
}

// QueueOutcome is a queue at the end of a session.
type QueueOutcome struct {
	Name string
	trace.QueueState
	// Status is the queue's status.allocated, which includes its descendants.
	Status cluster.Resources
}

// resultOf closes a session and gathers what it decided.
func resultOf(ssn *session.Session) *Result {
	r := &Result{Session: ssn.Close(), Jobs: make([]JobOutcome, len(ssn.Jobs)), Queues: queueOutcomes(ssn), CrashedIn: ssn.CrashedIn()}
	r.Binds = slices.Grow(r.Binds, len(ssn.Bound))
	for _, t := range ssn.Bound {
		r.Binds = append(r.Binds, Bind{Placement{t.Pod.Pod, t.Node.Name()}, t.Tried.Reservation, t.Breaks})
	}
	for _, step := range ssn.Evicted {
		r.Evictions = append(r.Evictions, Eviction{Pod: step.Task.Pod.Pod, For: step.For.Pod.Pod, Action: step.Action})
	}
	for i, job := range ssn.Jobs {
		by := &job.Counts.By
		r.Jobs[i] = JobOutcome{
			Name: job.Name, PodGroup: job.Group.Object, Queue: job.Queue.Name, Phase: job.Phase,
			Gang: job.Gang(), Condition: ssn.Condition(job), ByChance: job.ByChance,
			Running: by[taskstatus.Running], Succeeded: by[taskstatus.Succeeded], Failed: by[taskstatus.Failed],
		}
		if by[taskstatus.Pending]+by[taskstatus.Allocated]+by[taskstatus.Pipelined] > 0 {
			r.addWaiting(&r.Jobs[i], job, !ssn.Profile.NeverNominates)
		}
		if job.Unlucky {
			r.Unlucky = append(r.Unlucky, job.Name)
		}
	}
	return r
}

func (r *Result) addWaiting(outcome *JobOutcome, job *session.Job, nominates bool) {
	outcome.Waiting = slices.Grow(outcome.Waiting, int(job.Counts.By[taskstatus.Pending]))
	if job.Untouched() { // Making the tasks of a long backlog would cost as much as the session.
		for _, pod := range job.Group.Pods {
			if pod.Initial == taskstatus.Pending {
				outcome.Waiting = append(outcome.Waiting, WaitingPod{Pod: pod.Pod})
			}
		}
		return
	}
	unbound := func(t *session.Task) bool {
		return t.Pod.Initial == taskstatus.Pending && t.Status != taskstatus.Binding
	}
	for _, t := range job.Tasks(unbound) {
		waiting := WaitingPod{Pod: t.Pod.Pod, Refused: t.Refused}
		if t.Tried.Node != nil {
			waiting.Node, waiting.Pipelined, waiting.Nominate = t.Tried.Node.Name(), t.Tried.Kind == trace.KindPipeline, t.Nominate && nominates
		}
		if t.Status == taskstatus.Pipelined {
			r.Pipelined = append(r.Pipelined, Placement{waiting.Pod, waiting.Node})
		}
		outcome.Waiting = append(outcome.Waiting, waiting)
	}
}

func queueOutcomes(ssn *session.Session) []QueueOutcome {
	held := lists.Map(ssn.Queues, func(*session.Queue) vector.Vector { return ssn.Space.Zero() })
	// Without a root, no ancestor counts (framework/session.go, updateQueueStatus).
	rooted := ssn.QueueNamed(cluster.RootQueue) != nil
	for _, q := range ssn.Queues {
		if len(q.Jobs) == 0 {
			continue
		}
		own := ssn.Space.Zero()
		for _, job := range q.Jobs {
			own.Add(job.Held())
		}
		for _, above := range ssn.Cluster.QueueChain(q.Name) {
			if rooted || above == q.Object {
				held[ssn.QueueNamed(above.Name).ID].Add(own)
			}
		}
	}
	return lists.Map(ssn.Queues, func(q *session.Queue) QueueOutcome {
		return QueueOutcome{Name: q.Name, QueueState: ssn.QueueState(q), Status: ssn.Space.Resources(held[q.ID])}
	})
}
