package step

import "github.com/vcdebug/vcdebug/trace"

// Effects counts the jobs that an action admitted, and the pods that it moved.
type Effects struct {
	Admitted, Bound, Pipelined, Evicted int
	// Undone counts the operations of discarded statements.
	Undone int
}

// Effects returns those of the action at step i.
func (t *Tree) Effects(i int) Effects { return t.effects[i] }

func effectsOf(t *Tree) map[int]Effects {
	all := map[int]Effects{}
	count := func(i int, add func(*Effects)) {
		action := t.Enclosing(i, trace.KindAction)
		effects := all[action]
		add(&effects)
		all[action] = effects
	}
	for i := range t.Len() {
		if statement, ok := t.Event(i).Detail.(*trace.Statement); ok && t.Event(i).Kind == trace.KindDiscard {
			count(i, func(e *Effects) { e.Undone += len(statement.Operations) })
		} else if t.Event(i).Kind == trace.KindAdmit {
			count(i, func(e *Effects) { e.Admitted++ })
		}
	}
	for decision := range t.Session.Decisions() {
		count(decision.Commit, func(e *Effects) {
			switch decision.Kind {
			case trace.KindAllocate:
				e.Bound++
			case trace.KindPipeline:
				e.Pipelined++
			default:
				e.Evicted++
			}
		})
	}
	return all
}

// Destination returns the node that the task at step i gave its pod, or "".
func (t *Tree) Destination(i int) (node string) {
	for child := i + 1; child < t.Next(i); child = t.Next(child) {
		e := t.Event(child)
		if e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline || e.Kind == trace.KindAttempt && e.Outcome == trace.Permit {
			node = e.Node
		}
	}
	return node
}
