// Package step moves through a session's events as a debugger moves through
// a program: by calls and by search, in both directions.
package step

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// Tree indexes a session's events so that every move takes constant time.
// It is immutable. A move that leaves the session returns -1 or [Tree.Len].
type Tree struct {
	Session     *trace.Session
	parent, end []int32
	// kinds spares a search for a breakpoint from reading every event.
	kinds   []trace.Kind
	effects map[int]*Effects
}

// NewTree indexes s.
func NewTree(s *trace.Session) *Tree {
	t := nest(len(s.Events), func(i int) uint8 { return s.Events[i].Depth })
	t.Session, t.kinds = s, make([]trace.Kind, len(s.Events))
	for i := range s.Events {
		t.kinds[i] = s.Events[i].Kind
	}
	t.effects = effectsOf(t)
	return t
}

// nest returns a tree that has only its shape.
func nest(count int, depth func(i int) uint8) *Tree {
	t := &Tree{parent: make([]int32, count), end: make([]int32, count)}
	open := int32(-1)
	for i := range count {
		for open >= 0 && depth(int(open)) >= depth(i) {
			t.end[open] = int32(i)
			open = t.parent[open]
		}
		t.parent[i], open = open, int32(i)
	}
	for ; open >= 0; open = t.parent[open] {
		t.end[open] = int32(count)
	}
	return t
}

// Len returns the number of steps.
func (t *Tree) Len() int { return len(t.parent) }

// Has reports whether i is a step of the session.
func (t *Tree) Has(i int) bool { return i >= 0 && i < t.Len() }

// Event returns step i.
func (t *Tree) Event(i int) *trace.Event { return &t.Session.Events[i] }

// Kind returns that of step i.
func (t *Tree) Kind(i int) trace.Kind { return t.kinds[i] }

// Parent returns the step that i is part of.
func (t *Tree) Parent(i int) int { return int(t.parent[i]) }

// Leaf reports whether step i has no parts.
func (t *Tree) Leaf(i int) bool { return t.Next(i) == i+1 }

// Next returns the step after i and all its parts.
func (t *Tree) Next(i int) int { return int(t.end[i]) }

// Previous returns the sibling before i or, for a first child, its parent.
func (t *Tree) Previous(i int) int {
	before := i - 1
	for before != t.Parent(i) && t.Parent(before) != t.Parent(i) {
		before = t.Parent(before)
	}
	return before
}

// Out returns the step after the one that i is part of.
func (t *Tree) Out(i int) int {
	if parent := t.Parent(i); parent >= 0 {
		return t.Next(parent)
	}
	return t.Next(i)
}

// Stack returns the steps that lead to i, outermost first, and i itself.
func (t *Tree) Stack(i int) []int {
	var stack []int
	for ; i >= 0; i = t.Parent(i) {
		stack = append(stack, i)
	}
	slices.Reverse(stack)
	return stack
}

// Enclosing returns i or its nearest ancestor of the given kind, or -1.
func (t *Tree) Enclosing(i int, kind trace.Kind) int {
	for i >= 0 && t.Event(i).Kind != kind {
		i = t.Parent(i)
	}
	return i
}

// Parts returns the steps directly below i.
func (t *Tree) Parts(i int) (parts []int) {
	for part := i + 1; part < t.Next(i); part = t.Next(part) {
		parts = append(parts, part)
	}
	return parts
}

// Action returns the name of the action that step i is part of, or "".
func (t *Tree) Action(i int) string {
	if at := t.Enclosing(i, trace.KindAction); at >= 0 {
		if action, ok := t.Event(at).Detail.(*trace.Action); ok {
			return action.Name
		}
	}
	return ""
}

// Direction is Forward or Backward in time.
type Direction int

// The directions, as what they add to an index.
const (
	Forward  Direction = 1
	Backward Direction = -1
)

// Edge returns the position just outside the session from which going in
// direction d visits every step.
func (t *Tree) Edge(d Direction) int {
	if d == Forward {
		return -1
	}
	return t.Len()
}

// Effects counts the jobs that an action admitted, and the pods that it moved.
type Effects struct {
	Admitted, Bound, Pipelined, Evicted int
	// Undone counts the operations of discarded statements.
	Undone int
}

// Effects returns those of the action at step i.
func (t *Tree) Effects(i int) Effects { return *t.effects[i] }

func effectsOf(t *Tree) map[int]*Effects {
	// What happens outside any action is counted for -1.
	all := map[int]*Effects{-1: {}}
	of := func(i int) *Effects { return all[t.Enclosing(i, trace.KindAction)] }
	for i, kind := range t.kinds {
		switch statement, _ := t.Event(i).Detail.(*trace.Statement); {
		case kind == trace.KindAction:
			all[i] = &Effects{}
		case kind == trace.KindAdmit:
			of(i).Admitted++
		case kind == trace.KindDiscard && statement != nil:
			of(i).Undone += len(statement.Operations)
		}
	}
	for decision := range t.Session.Decisions() {
		switch effects := of(decision.Commit); decision.Kind {
		case trace.KindAllocate:
			effects.Bound++
		case trace.KindPipeline:
			effects.Pipelined++
		default:
			effects.Evicted++
		}
	}
	return all
}

// Destination returns the node that the task at step i gave its pod, or "".
func (t *Tree) Destination(i int) (node string) {
	for _, part := range t.Parts(i) {
		e := t.Event(part)
		if e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline || e.Kind == trace.KindAttempt && e.Outcome == trace.Permit {
			node = e.Node
		}
	}
	return node
}
