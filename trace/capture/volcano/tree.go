package volcano

import "github.com/vcdebug/vcdebug/trace"

// The depths of events below an action.
const (
	underAction uint8 = iota + 1
	underQueue
	underTurn
	underTask
	underAttempt
)

// tree arranges hits, which come as a flat list, under the action, queue,
// turn and task that they belong to.
type tree struct {
	events        []trace.Event
	action, queue string
	// tables counts the Filter events.
	tables uint32
	turn
}

// turn is empty while no job in focus has one.
type turn struct {
	job string
	// pending holds the steps that no statement has concluded.
	pending []trace.Operation
	// failed holds, by role, a pod that fitted nowhere.
	failed                     map[string]string
	readinessKnown, discardDue bool
	taskTurn
}

// taskTurn is one pod's part of a turn.
type taskTurn struct {
	task *task
	// cleared is set once the queue has let the pod through, and tested once
	// the plugins have been asked about it.
	cleared, tested bool
	filter          *trace.Filter
	totals          map[int32]float64
	// step is the event whose function has yet to return, or 0.
	step int
}

// add appends an event, with the subjects of its ancestors unless it has its
// own, and returns its index.
func (t *tree) add(depth uint8, e trace.Event) int {
	e.Depth = depth
	if depth < underTask && e.Kind != trace.KindTask {
		t.leaveTask()
	}
	if e.Queue == "" && e.Job == "" {
		e.Queue, e.Job = t.queue, t.job
	}
	if e.Pod == "" && t.task != nil {
		e.Pod = t.task.pod()
	}
	t.events = append(t.events, e)
	return len(t.events) - 1
}

func (t *tree) enterAction(name string) {
	t.leaveTurn()
	t.action, t.queue = name, ""
	if name != "" {
		t.add(0, trace.Event{Kind: trace.KindAction, Detail: &trace.Action{Name: name}})
	}
}

func (t *tree) enterQueue(name string) {
	t.leaveTurn()
	t.queue = name
	t.add(underAction, trace.Event{Kind: trace.KindQueue})
}

// leaveTurn marks steps that were neither committed nor discarded as held.
func (t *tree) leaveTurn() {
	if len(t.pending) > 0 {
		t.add(underTurn, trace.Event{Kind: trace.KindHold, Detail: &trace.Statement{Operations: t.pending}})
	}
	t.leaveTask()
	t.turn = turn{}
}

// leaveTask explains a pod that its queue let through and that was then not
// tested: allocate has only two reasons for that.
func (t *tree) leaveTask() {
	if t.cleared && !t.tested {
		if like := t.failed[t.task.TaskRole]; t.task.SchGated {
			t.add(underTask, trace.Event{Kind: trace.KindSkip, Detail: &trace.Skip{Code: trace.CodeGated}})
		} else if like != "" {
			t.add(underTask, trace.Event{Kind: trace.KindSkip, Detail: &trace.Skip{Code: trace.CodeRoleFailed, Subject: like}})
		}
	}
	t.taskTurn = taskTurn{}
}

// enterTurn gives a job a turn, unless it has it. It reports whether the job
// is in focus.
func (r *recorder) enterTurn(name string) bool {
	if name == r.job {
		return true
	}
	r.leaveTurn()
	if r.follows(name) {
		r.beginTurn(name)
	}
	return r.job == name
}

// follows reports whether a job of the session is in focus.
func (r *recorder) follows(job string) bool {
	return r.jobs[job] != nil && r.focus.Includes(r.jobs[job].group)
}

func (r *recorder) beginTurn(name string) {
	j := r.jobs[name]
	gang := j.status().Gang
	if j.queue != r.queue {
		r.enterQueue(j.queue)
	}
	r.turn = turn{job: name, failed: map[string]string{}}
	r.add(underQueue, trace.Event{Kind: trace.KindTurn, Detail: &gang})
}

// enterTask is enterTurn for a pod.
func (r *recorder) enterTask(t *task) bool {
	followed := r.enterTurn(t.Job)
	if followed && (r.task == nil || r.task.pod() != t.pod()) {
		r.leaveTask()
		r.task = t
		r.add(underTurn, trace.Event{Kind: trace.KindTask, Detail: &trace.Task{Role: t.TaskRole, Request: t.InitResreq}})
	}
	return followed
}

func (r *recorder) allocateTurn(args struct{ SubJob struct{ Job string } }) {
	r.leaveTurn()
	if !r.enterTurn(args.SubJob.Job) {
		r.dropIdleQueue()
	}
}

// dropIdleQueue forgets that the queue was picked, if that was only to give a
// job out of focus its turn.
func (t *tree) dropIdleQueue() {
	n := len(t.events)
	if n >= 2 && t.events[n-2].Kind == trace.KindQueue && t.events[n-1].Point == trace.PointOverused && t.events[n-1].Outcome == trace.Permit {
		t.events, t.queue = t.events[:n-2], ""
	}
}
