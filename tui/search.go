package tui

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/pane"
)

type filterable interface {
	Filter(q step.Query) (changed bool)
}

// promptSearch filters a list as the user types, and searches anything else.
func (m *model) promptSearch() {
	if list, ok := m.top().board.Focused().(filterable); ok {
		filter := func(text string) { list.Filter(step.ParseQuery(text)) }
		m.ask(&prompt{sign: "/", changed: filter, submit: filter})
		return
	}
	m.ask(&prompt{sign: "/", submit: func(text string) {
		if q := step.ParseQuery(text); len(q) > 0 {
			m.query = q
		}
		m.search(step.Forward)
	}})
}

// searchedText returns the text that the screen consists of, if it is one.
func (m *model) searchedText() (*pane.Text, bool) {
	text, ok := m.top().board.Focused().(*pane.Text)
	return text, ok && m.top() != m.stepper.screen
}

// highlight marks a query on the screen, and reports whether one was marked before.
func (m *model) highlight(q step.Query) (was bool) {
	if text, ok := m.searchedText(); ok {
		was, text.Query = len(text.Query) > 0, q
	} else if m.top() == m.stepper.screen {
		was, m.stepper.tree.Query = len(m.stepper.tree.Query) > 0, q
	}
	return was
}

func (m *model) search(d step.Direction) {
	q := m.query
	if len(q) == 0 {
		m.say("Type / and what to look for first.")
		return
	}
	m.highlight(q)
	if text, ok := m.searchedText(); ok && !text.Find(d) {
		m.say("No line has %q.", q.String())
	}
	if m.top() != m.stepper.screen {
		return
	}
	s, from := m.session, m.stepper.at.Step
	m.await("Searching", func(ctx context.Context) outcome {
		found := s.Search(ctx, from, d, q, func(i int) string { return pane.Words(s, i) })
		return func() {
			if found < 0 {
				m.say("No step of this session has %q. A breakpoint looks in all sessions.", q.String())
				return
			}
			m.stepper.moveTo(found)
			if (found-from)*int(d) <= 0 {
				m.say("The search went round the end of the session.")
			}
		}
	})
}
