package volcano

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// operationKinds is indexed by Volcano's numbers for them.
var operationKinds = []trace.Kind{trace.KindEvict, trace.KindPipeline, trace.KindAllocate}

func (o *operation) step() (trace.Operation, error) {
	if o.Name < 0 || int(o.Name) >= len(operationKinds) {
		return trace.Operation{}, fmt.Errorf("a statement holds the unknown operation %d", o.Name)
	}
	return trace.Operation{Kind: operationKinds[o.Name], Pod: o.Task.pod(), Node: o.Task.TransactionContext.NodeName}, nil
}

func (r *recorder) allocate(args struct {
	Task     task
	NodeInfo struct{ Name string }
},
) error {
	if followed, err := r.enterTask(&args.Task); !followed {
		return err
	}
	r.choose(args.NodeInfo.Name)
	r.step = r.addStep(underTask, trace.KindAllocate, &args.Task, args.NodeInfo.Name, &trace.Step{})
	return nil
}

// pipeline also records the evictions that made the room, which the same
// statement holds: their own function runs for many nodes.
func (r *recorder) pipeline(args struct {
	S        statement
	Task     task
	Hostname string
},
) error {
	if followed, err := r.enterTask(&args.Task); !followed {
		return err
	}
	depth := underTask
	if r.action == allocate {
		r.choose(args.Hostname)
	} else if err := r.attempt(args.Hostname, args.S.Operations); err != nil {
		return err
	} else {
		depth = underAttempt
	}
	r.step = r.addStep(depth, trace.KindPipeline, &args.Task, args.Hostname, &trace.Step{})
	return nil
}

func (r *recorder) attempt(node string, operations []operation) error {
	var victims []*task
	attempt := &trace.Attempt{}
	for i := range operations {
		step, err := operations[i].step()
		if err != nil {
			return err
		}
		if step.Kind == trace.KindEvict && !slices.Contains(r.pending, step) {
			victims = append(victims, &operations[i].Task)
			attempt.Candidates = append(attempt.Candidates, trace.Candidate{Pod: step.Pod, Job: operations[i].Task.Job, Offered: true})
		}
	}
	r.add(underTask, trace.Event{Kind: trace.KindAttempt, Outcome: trace.Permit, Node: node, Detail: attempt})
	for i, victim := range victims {
		// The account already shows them all gone.
		var later []cluster.Resources
		for _, other := range victims[i+1:] {
			if r.queueOf(other) == r.queueOf(victim) {
				later = append(later, other.InitResreq)
			}
		}
		account, err := r.ledger.account(r.ledger.plugin, r.queueOf(victim))
		if err != nil {
			return err
		}
		r.addStep(underAttempt, trace.KindEvict, victim, node, &trace.Step{Share: account.shareWith(later), For: r.task.pod()})
	}
	return nil
}

func (r *recorder) queueOf(t *task) string {
	if j := r.jobs[t.Job]; j != nil {
		return j.queue
	}
	return ""
}

func (r *recorder) addStep(depth uint8, kind trace.Kind, t *task, node string, step *trace.Step) int {
	step.Request = t.InitResreq
	r.pending, r.readinessKnown = append(r.pending, trace.Operation{Kind: kind, Pod: t.pod(), Node: node}), false
	return r.add(depth, trace.Event{Kind: kind, Queue: r.queueOf(t), Job: t.Job, Pod: t.pod(), Node: node, Detail: step})
}

func (r *recorder) stepping() bool { return r.step != 0 }

// stepped reads the share that a step left, or takes the step back if it failed.
func (r *recorder) stepped(results struct{ Err peek.Value }) error {
	event := &r.events[r.step]
	r.step = 0
	if results.Err.Type() == "" {
		account, err := r.ledger.account(r.ledger.plugin, event.Queue)
		event.Detail.(*trace.Step).Share = account.Share
		return err
	}
	message, err := errorText(results.Err)
	r.pending = slices.DeleteFunc(r.pending, func(o trace.Operation) bool { return o.Pod == event.Pod })
	event.Kind, event.Detail = trace.KindSkip, &trace.Skip{Code: trace.CodeUnreadable, Subject: message}
	return err
}

// dispatch records one of backfill's binds. It has no statement: it binds each
// pod of a job that holds room as soon as the job is ready.
func (r *recorder) dispatch(args struct{ Task task }) error {
	bind := trace.Operation{Kind: trace.KindAllocate, Pod: args.Task.pod(), Node: args.Task.TransactionContext.NodeName}
	r.pending = slices.DeleteFunc(r.pending, func(o trace.Operation) bool { return o == bind })
	if last := r.events[len(r.events)-1]; last.Kind == trace.KindCommit {
		commit := last.Detail.(*trace.Statement)
		commit.Operations = append(commit.Operations, bind)
		return nil
	}
	step := r.step
	r.add(underTurn, trace.Event{Kind: trace.KindCommit, Detail: &trace.Statement{Operations: []trace.Operation{bind}}})
	r.step = step
	return nil
}

// awaitsCommit also watches the turns of jobs out of focus wherever they may
// evict the pods of one in focus.
func (r *recorder) awaitsCommit() bool {
	return r.following(allocate)() || r.action != "" && !r.in(enqueue, allocate, backfill)()
}

// awaitsDiscard passes over what the evicting actions discard node by node.
func (r *recorder) awaitsDiscard() bool { return r.following(allocate)() || r.discardDue }

func (r *recorder) conclude(kind trace.Kind) func(struct{ S statement }) error {
	return func(args struct{ S statement }) error {
		if err := r.turnFor(args.S.Operations); r.job == "" || err != nil {
			return err
		}
		concluded := &trace.Statement{}
		for i := range args.S.Operations {
			step, err := r.catchUp(&args.S.Operations[i])
			if err != nil {
				return err
			}
			concluded.Operations = append(concluded.Operations, step)
		}
		r.add(underTurn, trace.Event{Kind: kind, Detail: concluded})
		r.pending = nil
		r.leaveTurn()
		return nil
	}
}

// turnFor begins a turn for a statement whose making was not followed, if it
// touches a job in focus. Its last operation is for the job that made it.
func (r *recorder) turnFor(operations []operation) error {
	if r.job != "" || !slices.ContainsFunc(operations, func(o operation) bool {
		return r.jobs[o.Task.Job] != nil && r.focus.Includes(r.jobs[o.Task.Job].group)
	}) {
		return nil
	}
	if maker := operations[len(operations)-1].Task.Job; r.jobs[maker] != nil {
		return r.beginTurn(maker)
	}
	return nil
}

// catchUp records an operation's step, if that was not seen being taken.
func (r *recorder) catchUp(o *operation) (trace.Operation, error) {
	step, err := o.step()
	if err != nil || slices.Contains(r.pending, step) {
		return step, err
	}
	account, err := r.ledger.account(r.ledger.plugin, cmp.Or(r.queueOf(&o.Task), r.queue))
	r.addStep(underTurn, step.Kind, &o.Task, step.Node, &trace.Step{Share: account.Share})
	return step, err
}
