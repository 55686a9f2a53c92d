package state

import (
	"math"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// fold applies a session's events to a State, once and in order.
type fold struct {
	*State
	events []trace.Event
	step   int
	// open is the last operation of the open statement.
	open *operation
	// failed is the rejected Attempt that the current step is part of, and
	// beforeFailed the operation that was last when it began.
	failed       *trace.Event
	beforeFailed *operation
}

func (f *fold) run() {
	for f.step = range f.events {
		e := &f.events[f.step]
		if f.failed != nil && e.Depth <= f.failed.Depth {
			f.undoTo(f.beforeFailed)
			f.failed = nil
		}
		f.apply(e)
		if f.open != f.statements.latest() {
			f.statements.set(f.step, f.open)
		}
	}
}

func (f *fold) apply(e *trace.Event) {
	switch e.Kind {
	case trace.KindAllocate, trace.KindPipeline, trace.KindEvict:
		f.operate(e)
	case trace.KindCommit, trace.KindHold:
		f.settle(e)
	case trace.KindDiscard:
		f.undoTo(nil)
	case trace.KindAction, trace.KindTurn, trace.KindClose:
		f.open = nil
	case trace.KindAdmit:
		f.setPhase(e, vcscheduling.PodGroupInqueue)
	case trace.KindAsk:
		f.noteOveruse(e)
		f.notePrePredicate(e)
	case trace.KindAttempt:
		if attempt, _ := e.Detail.(*trace.Attempt); e.Outcome == trace.Reject && (attempt == nil || attempt.Code != trace.CodeEvictedInVain) {
			f.failed, f.beforeFailed = e, f.open
		}
	default:
		f.describe(e)
	}
}

// describe takes in the events that state a fact rather than change one.
func (f *fold) describe(e *trace.Event) {
	switch detail := e.Detail.(type) {
	case *trace.Registration:
		f.Plugins = append(f.Plugins, Plugin{detail, f.step})
	case *trace.Task:
		f.noteResources(detail.Request)
		for _, amount := range detail.Request {
			f.largest[amount.Name] = max(f.largest[amount.Name], amount.Value)
		}
	case *trace.QueueState:
		f.noteResources(slices.Concat(detail.Allocated, detail.Request, detail.Reserved))
		f.Queues.update(e.Queue, f.step, func(q *Queue) { q.Account, q.Allocated, q.Share = detail, detail.Allocated, detail.Share })
	case *trace.JobStatus:
		f.setPhase(e, detail.Phase)
	}
}

func (f *fold) noteOveruse(e *trace.Event) {
	if skipped := e.Outcome == trace.Reject; e.Point == trace.PointOverused && skipped != f.Queues.add(e.Queue, Queue{}).latest().Skipped {
		f.Queues.update(e.Queue, f.step, func(q *Queue) { q.Skipped = skipped })
	}
}

// notePrePredicate adds the point to the plugins that answer it, since format 1 does not list it.
func (f *fold) notePrePredicate(e *trace.Event) {
	for i := 0; e.Point == trace.PointPrePredicate && i < len(f.Plugins); i++ {
		plugin := &f.Plugins[i]
		at := slices.Index(plugin.Points, trace.PointPredicate)
		answers := func(v trace.Verdict) bool { return v.Plugin == plugin.Plugin }
		if at >= 0 && !slices.Contains(plugin.Points, e.Point) && slices.ContainsFunc(e.Verdicts, answers) {
			plugin.Registration = new(*plugin.Registration)
			plugin.Points = slices.Insert(slices.Clone(plugin.Points), at, e.Point)
		}
	}
}

func (f *fold) setPhase(e *trace.Event, phase vcscheduling.PodGroupPhase) {
	f.Jobs.update(e.Job, f.step, func(j *Job) { j.Queue, j.Phase = e.Queue, phase })
}

var statusAfter = map[trace.Kind]taskstatus.Status{
	trace.KindAllocate: taskstatus.Allocated, trace.KindPipeline: taskstatus.Pipelined, trace.KindEvict: taskstatus.Releasing,
}

func (f *fold) operate(e *trace.Event) {
	f.open = &operation{
		step:     f.step,
		previous: f.open,
		pod:      f.Pods.add(e.Pod, Pod{Job: e.Job}).latest(),
		share:    f.Queues.add(e.Queue, Queue{}).latest().Share,
	}
	share := math.NaN()
	if detail, ok := e.Detail.(*trace.Step); ok {
		share = detail.Share
	}
	f.move(e.Pod, Pod{Job: e.Job, Node: e.Node, Status: statusAfter[e.Kind]})
	f.account(e, 1, share)
}

func (f *fold) undoTo(last *operation) {
	for ; f.open != nil && f.open != last; f.open = f.open.previous {
		e := &f.events[f.open.step]
		f.move(e.Pod, f.open.pod)
		f.account(e, -1, f.open.share)
	}
}

// settle ends the statement. A capture may list operations whose steps it
// did not see; their nodes' room is unknown from then on.
func (f *fold) settle(e *trace.Event) {
	f.open = nil
	statement, ok := e.Detail.(*trace.Statement)
	if !ok {
		return
	}
	for _, op := range statement.Operations {
		was := f.Pods.add(op.Pod, Pod{Job: e.Job}).latest()
		now := Pod{Job: was.Job, Node: op.Node, Status: statusAfter[op.Kind]}
		if was != now {
			f.Nodes.update(op.Node, f.step, func(n *Node) { n.Known = false })
		}
		if e.Kind == trace.KindCommit && op.Kind == trace.KindAllocate {
			now.Status = taskstatus.Binding
		}
		if was != now {
			f.move(op.Pod, now)
		}
	}
}

func (f *fold) move(pod string, to Pod) {
	f.Pods.update(pod, f.step, func(p *Pod) {
		f.Jobs.update(to.Job, f.step, func(j *Job) {
			j.Pods[p.Status]--
			j.Pods[to.Status]++
		})
		*p = to
	})
}

// account books an operation's request, once or minus once, with its node
// and its queues.
func (f *fold) account(e *trace.Event, times float64, share float64) {
	var request cluster.Resources
	if detail, ok := e.Detail.(*trace.Step); ok {
		request = detail.Request
	}
	f.Nodes.update(e.Node, f.step, func(n *Node) {
		switch e.Kind {
		case trace.KindAllocate:
			n.Idle = plus(n.Idle, -times, request)
		case trace.KindPipeline:
			n.Pipelined, f.Promises = plus(n.Pipelined, times, request), true
		default:
			n.Releasing, f.Promises = plus(n.Releasing, times, request), true
		}
	})
	if e.Kind == trace.KindEvict {
		times = -times
	}
	f.Queues.update(e.Queue, f.step, func(q *Queue) { q.Allocated, q.Share = plus(q.Allocated, times, request), share })
	// The scheduler goes on ordering the queues above by their shares at the opening.
	for _, queue := range f.Ancestors(e.Queue) {
		f.Queues.update(queue, f.step, func(q *Queue) { q.Allocated = plus(q.Allocated, times, request) })
	}
}
