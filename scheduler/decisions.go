package scheduler

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/reservation"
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
}

// Placement is a pod on a node.
type Placement struct {
	Pod  *cluster.Pod
	Node string
}

// Bind sends a pod to a node, once its reservation is carried out.
type Bind struct {
	Placement
	reservation.Reservation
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
