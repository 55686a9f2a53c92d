package volcano

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// operationKinds is indexed by Volcano's numbers for them.
var operationKinds = []trace.Kind{trace.KindEvict, trace.KindPipeline, trace.KindAllocate}

func (o *operation) step() trace.Operation {
	if o.Name < 0 || int(o.Name) >= len(operationKinds) {
		peek.Fail("a statement holds the unknown operation %d", o.Name)
	}
	return trace.Operation{Kind: operationKinds[o.Name], Pod: o.Task.pod(), Node: o.Task.TransactionContext.NodeName}
}

type allocateArguments struct {
	Task     task
	NodeInfo struct{ Name string }
}

func (r *recorder) allocate(args allocateArguments) {
	if r.enterTask(&args.Task) {
		r.choose(args.NodeInfo.Name)
		r.step = r.addStep(underTask, trace.KindAllocate, &args.Task, args.NodeInfo.Name, trace.Step{})
	}
}

type pipelineArguments struct {
	S        statement
	Task     task
	Hostname string
}

// pipeline also records the evictions that made the room, which the same
// statement holds: their own function runs for many nodes.
func (r *recorder) pipeline(args pipelineArguments) {
	if !r.enterTask(&args.Task) {
		return
	}
	depth := underTask
	if r.action == allocate {
		r.choose(args.Hostname)
	} else {
		r.attempt(args.Hostname, args.S.Operations)
		depth = underAttempt
	}
	r.step = r.addStep(depth, trace.KindPipeline, &args.Task, args.Hostname, trace.Step{})
}

func (r *recorder) attempt(node string, operations []operation) {
	var victims []*task
	attempt := &trace.Attempt{}
	for i := range operations {
		if step := operations[i].step(); step.Kind == trace.KindEvict && !slices.Contains(r.pending, step) {
			victims = append(victims, &operations[i].Task)
			attempt.Candidates = append(attempt.Candidates, trace.Candidate{Pod: step.Pod, Job: operations[i].Task.Job, Offered: true})
		}
	}
	r.add(underTask, trace.Event{Kind: trace.KindAttempt, Outcome: trace.Permit, Node: node, Detail: attempt})
	for i, victim := range victims {
		// The plugin's figures already show them all gone.
		var later []cluster.Resources
		for _, other := range victims[i+1:] {
			if r.queueOf(other) == r.queueOf(victim) {
				later = append(later, other.InitResreq)
			}
		}
		share := r.limiters.share(r.queueOf(victim), later...)
		r.addStep(underAttempt, trace.KindEvict, victim, node, trace.Step{Share: share, For: r.task.pod()})
	}
}

func (r *recorder) queueOf(t *task) string {
	if j := r.jobs[t.Job]; j != nil {
		return j.queue
	}
	return ""
}

func (r *recorder) addStep(depth uint8, kind trace.Kind, t *task, node string, step trace.Step) int {
	step.Request = t.InitResreq
	r.pending, r.readinessKnown = append(r.pending, trace.Operation{Kind: kind, Pod: t.pod(), Node: node}), false
	return r.add(depth, trace.Event{Kind: kind, Queue: r.queueOf(t), Job: t.Job, Pod: t.pod(), Node: node, Detail: &step})
}

func (r *recorder) stepping() bool { return r.step != 0 }

// stepped reads the share that a step left, or takes the step back if it failed.
func (r *recorder) stepped(results struct{ Err peek.Value }) {
	event := &r.events[r.step]
	r.step = 0
	if results.Err.Type() == "" {
		event.Detail.(*trace.Step).Share = r.limiters.share(event.Queue)
		return
	}
	skip := &trace.Skip{Code: trace.CodeUnreadable}
	r.pending = slices.DeleteFunc(r.pending, func(o trace.Operation) bool { return o.Pod == event.Pod })
	event.Kind, event.Detail = trace.KindSkip, skip
	skip.Subject = errorText(results.Err) // Last, so that the step is taken back even if this fails.
}

// dispatch records one of backfill's binds. It has no statement: it binds each
// pod of a job that holds room as soon as the job is ready.
func (r *recorder) dispatch(args struct{ Task task }) {
	bind := trace.Operation{Kind: trace.KindAllocate, Pod: args.Task.pod(), Node: args.Task.TransactionContext.NodeName}
	r.pending = slices.DeleteFunc(r.pending, func(o trace.Operation) bool { return o == bind })
	if last := r.events[len(r.events)-1]; last.Kind == trace.KindCommit {
		commit := last.Detail.(*trace.Statement)
		commit.Operations = append(commit.Operations, bind)
		return
	}
	step := r.step
	r.add(underTurn, trace.Event{Kind: trace.KindCommit, Detail: &trace.Statement{Operations: []trace.Operation{bind}}})
	r.step = step
}

// awaitsCommit also watches the turns of jobs out of focus wherever they may
// evict the pods of one in focus.
func (r *recorder) awaitsCommit() bool {
	return r.following(allocate)() || r.action != "" && !r.in(enqueue, allocate, backfill)()
}

// awaitsDiscard passes over what the evicting actions discard node by node.
func (r *recorder) awaitsDiscard() bool { return r.following(allocate)() || r.discardDue }

func (r *recorder) conclude(kind trace.Kind) func(struct{ S statement }) {
	return func(args struct{ S statement }) {
		r.turnFor(args.S.Operations)
		if r.job == "" {
			return
		}
		concluded := &trace.Statement{}
		for _, o := range args.S.Operations {
			step := o.step()
			if !slices.Contains(r.pending, step) { // It was not seen being taken.
				r.addStep(underTurn, step.Kind, &o.Task, step.Node, trace.Step{Share: r.limiters.share(cmp.Or(r.queueOf(&o.Task), r.queue))})
			}
			concluded.Operations = append(concluded.Operations, step)
		}
		r.add(underTurn, trace.Event{Kind: kind, Detail: concluded})
		r.pending = nil
		r.leaveTurn()
	}
}

// turnFor begins a turn for a statement whose making was not followed, if it
// touches a job in focus. Its last operation is for the job that made it.
func (r *recorder) turnFor(operations []operation) {
	if r.job != "" || !slices.ContainsFunc(operations, func(o operation) bool { return r.follows(o.Task.Job) }) {
		return
	}
	if maker := operations[len(operations)-1].Task.Job; r.jobs[maker] != nil {
		r.beginTurn(maker)
	}
}
