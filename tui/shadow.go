package tui

import (
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

// comparedBadge counts a shadow's verdicts. Where room is short it gives only the
// differences, and leaves the rest to the timeline's frame.
func (m *model) comparedBadge() draw.Line {
	const fullFrom = 120
	c, style := m.timeline.Compared, draw.Dim
	if c.Differed > 0 {
		style = draw.Warn
	}
	if m.width < fullFrom {
		return draw.If(c.Differed > 0, style.Textf("%s %d ", pane.DifferenceMark, c.Differed))
	}
	return draw.If(!c.IsZero(), style.Text(pane.Agreements(c)+" "))
}

// openDifference goes to the step that shows a difference of the timeline.
func (m *model) openDifference(target pane.Target) {
	m.visit(target.Session, step.Forward, func() {
		s, first, words := m.session.Session, -1, ""
		for at, differences := range s.Differences() {
			for _, c := range differences {
				if c.Subject() == target.Differed && (first < 0 || at < first) {
					first, words = at, c.Text
				}
			}
		}
		if first < 0 || m.session.Ref != target.Session {
			m.warn("The session that shows this difference was not recorded, or cannot be read.")
			return
		}
		m.stepper.enter(first)
		m.say("%s.", text.Safe(words))
	})
}
