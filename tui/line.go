package tui

import (
	"context"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/pane"
)

// openLine shows who was in line at a Queue, Turn or Task step.
func (m *model) openLine(at *pane.Position, step int) {
	in, err := at.Inspector()
	if err != nil {
		m.warn("%s", sentence(err))
		return
	}
	at.Step = step
	m.await("Running the session again up to this step", func(ctx context.Context) outcome {
		line, err := in.WithContext(ctx).LineAt(step)
		return func() {
			if err != nil {
				m.warn("Who was in line is unknown: %v.", err)
				return
			}
			list := &pane.List{Name: lineName(at)}
			list.Show(at.Line(step, line.Line))
			var caveat string
			if line.Derived {
				caveat = "Turns are as recorded; the line and its figures are derived from a re-run."
			}
			s := single("Line", list, at, captioned(at, &caveat))
			s.bindings = m.lineKeys()
			m.push(s)
		}
	})
}

func lineName(at *pane.Position) string {
	switch e := at.Current(); e.Kind {
	case trace.KindQueue:
		return "Queues in line for " + at.Action(at.Step)
	case trace.KindTurn:
		return "Jobs in line in queue " + e.Queue
	default:
		return "Pods in line of " + at.Owner(e.Job)
	}
}

func (m *model) lineKeys() []binding {
	return []binding{m.openBinding(), {keys: "d", hint: "its turn", help: "go to the step at which the selected one is served", run: func() {
		if target := m.target(); target.Kind != "" && target.Step >= 0 {
			m.jump(target.Step)
		} else {
			m.say("No step of this action serves it.")
		}
	}}}
}
