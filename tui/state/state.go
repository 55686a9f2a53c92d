package state

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// State holds a session's objects as of every step. It is immutable.
type State struct {
	Queues Table[Queue]
	Nodes  Table[Node]
	Jobs   Table[Job]
	// Pods is ordered by job.
	Pods Table[Pod]
	// Plugins lists the plugins in the order they registered.
	Plugins []Plugin
	// Resources names those worth a column: CPU, memory and any other that is requested.
	Resources []corev1.ResourceName

	statements history[*Operation]
}

// Queue is a queue's account.
type Queue struct {
	// Account is nil until the session has recorded one. Its Allocated and
	// Share are superseded by the fields below.
	Account   *trace.QueueState
	Allocated cluster.Resources
	// Share is NaN where the session did not record it.
	Share float64
	// Skipped is set while the last answer to Overused has been yes.
	Skipped bool
}

// Node is a node's room.
type Node struct {
	// Known is false if the record is too thin to tell.
	Known                                   bool
	Allocatable, Idle, Releasing, Pipelined cluster.Resources
}

// Job is a PodGroup and the count of its pods in each status.
type Job struct {
	// Known is false if the input lacks the job or its pods.
	Known   bool
	Queue   string
	Phase   vcscheduling.PodGroupPhase
	Minimum int32
	Pods    [taskstatus.Count]int32
}

// Pod is where a pod stands.
type Pod struct {
	Job, Node string
	Status    taskstatus.Status
}

// Plugin is a plugin in force from a step on.
type Plugin struct {
	*trace.Registration
	Step int
}

// Operation is an Allocate, Pipeline or Evict step that is not yet settled.
type Operation struct {
	Step     int
	previous *Operation
	// What an undo puts back.
	pod   Pod
	share float64
}

// Statement returns the steps of the open statement, oldest first. At a
// Commit, Discard or Hold it is already empty: the event lists them.
func (s *State) Statement(step int) []int {
	at, found := slices.BinarySearch(s.statements.steps, int32(step))
	if !found {
		at--
	}
	var steps []int
	for op := s.statements.values[max(at, 0)]; op != nil; op = op.previous {
		steps = append(steps, op.Step)
	}
	slices.Reverse(steps)
	return steps
}

func (s *State) noteResources(requested cluster.Resources) {
	for _, amount := range requested {
		if amount.Name != corev1.ResourcePods && !slices.Contains(s.Resources, amount.Name) {
			s.Resources = append(s.Resources, amount.Name)
		}
	}
}

// plus returns a + times × b, and changes neither.
func plus(a cluster.Resources, times float64, b cluster.Resources) cluster.Resources {
	sum := slices.Clone(a)
	for _, amount := range b {
		at, found := slices.BinarySearchFunc(sum, amount, func(x, y cluster.Amount) int {
			return strings.Compare(string(x.Name), string(y.Name))
		})
		if !found {
			sum = slices.Insert(sum, at, cluster.Amount{Name: amount.Name})
		}
		sum[at].Value = exact(sum[at].Value + times*amount.Value)
	}
	return sum
}

// exact drops the error that sums of thousandths gather, which would show
// an emptied node as slightly overdrawn.
func exact(value float64) float64 {
	const millionths, largestExact = 1e6, 1 << 32
	if math.Abs(value) > largestExact {
		return value
	}
	return math.Round(value*millionths) / millionths
}
