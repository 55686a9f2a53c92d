package session

import (
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// Task is a pod as the session has left it so far.
type Task struct {
	Pod *index.Pod
	// Name is "namespace/name".
	Name string
	// Job is nil for a pod that belongs to no job of the session.
	Job      *Job
	Role     string
	Priority int32
	Status   taskstatus.Status
	// Node is where this session put it.
	Node *Node
	// Nominate is set once victims were chosen for it.
	Nominate bool
	lastTry

	preemptable bool
	// held is set while its allocation waits for its gang; see [Session.SetHeld].
	held bool
	// unseen is set once the view has lost it.
	unseen  bool
	ordinal int
	serial  uint64
}

// lastTry is what is left on a task of the last try to place it.
type lastTry struct {
	// Tried is its Allocate or Pipeline step, even if that was discarded.
	Tried Step
	// Refused counts the nodes by reason, if it fitted none.
	Refused []trace.Tally
	// ruledOut holds those of them on which no eviction could help.
	ruledOut bitset
	// Breaks is a rule that refuses the node of its Allocate step, and that Volcano overlooked.
	Breaks trace.Code
	// allocatedOn is the node of its last Allocate step.
	allocatedOn *Node
	// prepared is set once its pre-predicates have run, and counted holds what
	// the [Counting] rules then had against its nominated node.
	counted  trace.Refusal
	prepared bool
}

// NewTask returns a task for a pod outside the session's jobs.
func NewTask(pod *index.Pod) *Task {
	t := new(Task)
	t.init(pod)
	return t
}

// TaskFor returns a task for probing with. It belongs to the job that pod
// names, if there is one, though the job does not count it.
func (s *Session) TaskFor(pod *index.Pod) *Task {
	t := NewTask(pod)
	t.Job = s.jobOf(pod)
	return t
}

func (t *Task) init(pod *index.Pod) {
	t.Pod, t.Name, t.Status = pod, cluster.NameOf(pod.Pod), pod.Initial
	t.Role, t.Priority, t.preemptable, t.ordinal = pod.Role(), pod.TaskPriority(), pod.Preemptable(), ordinalOf(pod.Name)
}

// ordinalOf returns the number that ends a name like job-worker-3, or -1
// (controllers/job/helpers/helpers.go, GetPodIndexUnderTask).
func ordinalOf(name string) int {
	suffix := name[strings.LastIndexByte(name, '-')+1:]
	if strings.Count(name, "-") < 2 || strings.Trim(suffix, "0123456789") != "" {
		return -1
	}
	if ordinal, err := strconv.Atoi(suffix); err == nil {
		return ordinal
	}
	return -1
}

// Preemptable reports whether the pod's owner allows evicting it.
func (t *Task) Preemptable() bool { return t.preemptable }

// Pending reports whether the task still needs a node.
func (t *Task) Pending() bool { return t.Status == taskstatus.Pending }

func (t *Task) setStatus(status taskstatus.Status) {
	t.count(-1)
	t.Status = status
	t.count(1)
}

func (t *Task) count(n int32) {
	t.Job.Counts.Count(t.Status, t.Pod.BestEffort, n)
	if role := index.RoleNamed(t.Job.Roles, t.Role); role != nil {
		role.Counts.Count(t.Status, t.Pod.BestEffort, n)
	}
}
