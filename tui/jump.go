package tui

import (
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/step"
)

// jump opens the stepper at a step of the session on the screen, which a live
// view may since have left.
func (m *model) jump(to int) {
	m.show(m.top().at.Session)
	m.stepper.enter(to)
}

// decidingStep goes to the step behind a root cause. For what has none, it
// goes to the step that moved it, or else to the first about it.
func (m *model) decidingStep() {
	at, target := m.top().at, m.subject()
	if target.Kind == pane.Step || target.Kind == pane.Session {
		m.open(target)
		return
	}
	var root *inspect.Cause
	if target.Answer != nil {
		root = target.Answer.Root()
	}
	if root != nil && at.Has(root.Event) {
		m.jump(root.Event)
		return
	}
	terms := termsOf(at, target)
	switch first := firstOf(at, terms+" allocate pipeline evict admit", terms); {
	case terms == "":
		m.say("Select a job, pod, queue or node first.")
	case first >= 0 && root != nil:
		m.jump(first)
		m.say("No step decided %s; this is the first about the %s.", root.Code, target.Kind)
	case first >= 0:
		m.jump(first)
	case root != nil:
		m.say("No step decided this, and none is about the %s: %s.", target.Kind, root.Headline)
	default:
		m.say("No step of session %d is about this %s.", at.Ref.ID, target.Kind)
	}
}

// firstOf returns where the first of the breakpoints that stops at all does, or -1.
func firstOf(at *pane.Position, breakpoints ...string) int {
	for _, terms := range breakpoints {
		b, err := step.ParseBreakpoint(terms)
		if err != nil {
			continue
		}
		if first := step.NewHits(at.Tree, []step.Breakpoint{b}, at.Owner).Between(-1, at.Len()); first >= 0 {
			return first
		}
	}
	return -1
}
