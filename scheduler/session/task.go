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
	// Volumes holds the bindings that its place on Node assumes.
	Volumes []VolumeBinding
	// Tried is its last Allocate or Pipeline step, even if that was undone.
	Tried Step
	// Nominate is set once victims were chosen for it.
	Nominate bool
	// Refused counts the nodes by reason, if it fitted none.
	Refused []trace.Tally

	preemptable bool
	// held is set while its allocation waits for its gang; see [Session.SetHeld].
	held bool
	// ordinal is the number that ends a name like job-worker-3, or -1.
	ordinal  int
	serial   uint64
	ruledOut Bitset
}

// VolumeBinding settles a claim that waited for its first consumer. Without
// a Volume, one is to be provisioned.
type VolumeBinding struct{ Claim, Volume string }

// NewTask returns a task for a pod outside the session's jobs.
func NewTask(pod *index.Pod) *Task {
	t := new(Task)
	t.init(pod)
	return t
}

func (t *Task) init(pod *index.Pod) {
	t.Pod, t.Name, t.Status = pod, cluster.NameOf(pod.Pod), pod.Initial
	t.Role, t.Priority, t.preemptable, t.ordinal = pod.Role(), pod.TaskPriority(), pod.Preemptable(), -1
	if name := pod.Name; strings.Count(name, "-") >= 2 {
		if suffix := name[strings.LastIndexByte(name, '-')+1:]; strings.Trim(suffix, "0123456789") == "" {
			if ordinal, err := strconv.Atoi(suffix); err == nil {
				t.ordinal = ordinal
			}
		}
	}
}

// Preemptable reports whether the pod's owner allows evicting it.
func (t *Task) Preemptable() bool { return t.preemptable }

// Pending reports whether the task still needs a node.
func (t *Task) Pending() bool { return t.Status == taskstatus.Pending }

func (t *Task) setStatus(status taskstatus.Status) {
	tallies := [2]*index.StatusCounts{&t.Job.Counts}
	if role := index.RoleNamed(t.Job.Roles, t.Role); role != nil {
		tallies[1] = &role.Counts
	}
	for _, counts := range tallies {
		if counts != nil {
			counts.Count(t.Status, t.Pod.BestEffort, -1)
			counts.Count(status, t.Pod.BestEffort, 1)
		}
	}
	t.Status = status
}
