package session

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Queue is a queue and its jobs.
type Queue struct {
	Object *vcscheduling.Queue
	Name   string
	// ID is its position in [Session.Queues].
	ID   int
	Jobs []*Job
	// Open is set if it takes new work. That and Priority are as the release reads them.
	Open     bool
	Priority int32
}

// Reclaimable reports whether other queues may take its pods' room.
func (q *Queue) Reclaimable() bool {
	return q.Object.Spec.Reclaimable == nil || *q.Object.Spec.Reclaimable
}

func (s *Session) openQueues() {
	s.queues = make(map[string]*Queue, s.Cluster.Queues().Len())
	for object := range s.Cluster.Queues().All() {
		q := &Queue{Object: object, Name: object.Name, ID: len(s.Queues)}
		q.Open = object.Status.State == vcscheduling.QueueStateOpen || s.Profile.QueueStateIgnored
		if !s.Profile.QueuePriorityUnknown {
			q.Priority = object.Spec.Priority
		}
		s.Queues, s.queues[q.Name] = append(s.Queues, q), q
	}
}

// QueueNamed returns the named queue, or nil.
func (s *Session) QueueNamed(name string) *Queue { return s.queues[name] }

// ParentOf returns nil for the root, and for a queue whose parent is missing.
func (s *Session) ParentOf(q *Queue) *Queue { return s.queues[cluster.ParentOf(q.Object)] }

// Job is a PodGroup as the session has left it so far.
type Job struct {
	// Group is the job before the session.
	Group *index.Group
	Name  string
	// ID is its position in [Session.Jobs].
	ID       int
	Queue    *Queue
	Priority int32
	Minimum  int32
	Phase    vcscheduling.PodGroupPhase
	Counts   index.StatusCounts
	Roles    []index.Role
	// Share sums the holding and the pipelined tasks.
	Share vector.Vector
	// Unlucky is set if another choice among ties might have saved a turn.
	Unlucky bool
	// ByChance is the first thing that was passed to [Session.ByChance] for it.
	ByChance string

	// tasks is made on first use: most jobs just run, and are only summed.
	tasks []Task
	// unfit holds, by role, the first task that fitted no node.
	unfit map[string]*Task
}

func (s *Session) openJobs() (dropped []*index.Group) {
	priorities := NewPriorities(s.Index.Input)
	jobs := make([]Job, len(s.Index.Jobs))
	s.jobAt, s.Jobs = make([]*Job, len(jobs)), make([]*Job, 0, len(jobs))
	for i, group := range s.Index.Jobs {
		queue := s.queues[s.Index.Input.Setup.QueueOr(group.Queue)]
		if queue == nil {
			dropped = append(dropped, group)
			continue
		}
		jobs[i] = Job{
			Group: group, Name: group.Name, ID: len(s.Jobs), Queue: queue,
			Priority: priorities.Of(group.PriorityClass), Minimum: group.Minimum,
			Phase: group.Phase, Counts: group.Counts, Roles: group.Roles, Share: group.Held,
		}
		s.jobAt[i], s.Jobs, queue.Jobs = &jobs[i], append(s.Jobs, &jobs[i]), append(queue.Jobs, &jobs[i])
	}
	return dropped
}

func (s *Session) jobOf(pod *index.Pod) *Job {
	if at, ok := s.Index.FindJob(pod); ok {
		return s.jobAt[at]
	}
	return nil
}

// Priorities resolves the priority classes of jobs.
type Priorities struct {
	byName   map[string]int32
	fallback int32
}

// NewPriorities reads the input's priority classes.
func NewPriorities(in cluster.Input) Priorities {
	p := Priorities{byName: map[string]int32{}}
	if in.Setup.NoPriorityClasses {
		return p
	}
	for class := range in.Cluster.PriorityClasses().All() {
		p.byName[class.Name] = class.Value
		if class.GlobalDefault {
			p.fallback = class.Value
		}
	}
	return p
}

// Of returns the priority of a job that names this class.
func (p Priorities) Of(class string) int32 {
	if value, ok := p.byName[class]; ok {
		return value
	}
	return p.fallback
}

// Admitted reports whether the job is past enqueue.
func (j *Job) Admitted() bool { return j.Phase != "" && j.Phase != vcscheduling.PodGroupPending }

// Size returns the number of the job's pods, of any status.
func (j *Job) Size() int32 { return int32(len(j.Group.Pods)) }

// RolesApply reports whether the roles' own minimums count.
func (j *Job) RolesApply() bool { return j.Minimum >= j.Group.RoleMinimum }

// Held returns Share without the pipelined tasks. It must not be changed.
func (j *Job) Held() vector.Vector {
	if j.Counts.By[taskstatus.Pipelined] == 0 {
		return j.Share
	}
	held := j.Share.Clone()
	for _, t := range j.Tasks(func(t *Task) bool { return t.Status == taskstatus.Pipelined }) {
		held.Sub(t.Pod.Request)
	}
	return held
}

// Gang returns the job's counts.
func (j *Job) Gang() trace.Gang {
	return trace.Gang{
		Minimum: j.Minimum, Ready: j.Counts.Ready(), Pipelined: j.Counts.By[taskstatus.Pipelined],
		Pending: j.Counts.By[taskstatus.Pending], BestEffort: j.Counts.BestEffort, Total: j.Size(),
	}
}

// Tasks returns the job's tasks that keep says yes to, by name.
func (j *Job) Tasks(keep func(*Task) bool) []*Task {
	j.touch()
	var kept []*Task
	for i := range j.tasks {
		if keep(&j.tasks[i]) {
			kept = append(kept, &j.tasks[i])
		}
	}
	return kept
}

// Untouched reports whether the session has yet to look at any of the job's tasks.
func (j *Job) Untouched() bool { return j.tasks == nil }

func (j *Job) touch() {
	if j.tasks != nil {
		return
	}
	j.Share, j.Roles = j.Share.Clone(), slices.Clone(j.Roles)
	j.tasks = make([]Task, len(j.Group.Pods))
	for i, pod := range j.Group.Pods {
		j.tasks[i].init(pod)
		j.tasks[i].Job, j.tasks[i].serial = j, uint64(j.ID)<<32|uint64(i)
	}
}

func (j *Job) taskOf(pod *index.Pod) *Task {
	j.touch()
	at, _ := j.Group.FindPod(pod)
	return &j.tasks[at]
}

// markUnfit notes that t, one of j's tasks, fitted no node.
func (j *Job) markUnfit(t *Task) {
	if j.unfit == nil {
		j.unfit = map[string]*Task{}
	}
	if j.unfit[t.Role] == nil {
		j.unfit[t.Role] = t
	}
}

// Unfit returns the first task of the role that fitted no node, or nil.
func (j *Job) Unfit(role string) *Task { return j.unfit[role] }

// AnyUnfit reports whether any task fitted no node.
func (j *Job) AnyUnfit() bool { return len(j.unfit) > 0 }

// Unmodelled lists what the job uses that no session reads: fields that are
// not implemented, and a value that was left out of its PodGroup or queue.
func (j *Job) Unmodelled() []string {
	fields := slices.Clip(j.Group.Unmodelled)
	if group := j.Group.Object; group != nil && intake.Fault(group) != "" {
		fields = append(fields, intake.Subject("PodGroup", group))
	}
	if queue := j.Queue.Object; queue != nil && intake.Fault(queue) != "" {
		fields = append(fields, intake.Subject("Queue", queue))
	}
	return fields
}
