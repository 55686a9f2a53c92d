package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/inspect/bridge"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

// showPlace opens a page on where Volcano takes the current step, and reports whether there is such a place.
func (m *model) showPlace(name string, write func(*bridge.Source, bridge.Place, int) []draw.Line) (bridge.Place, bool) {
	at := *m.top().at
	if !at.Has(at.Step) {
		m.say("There is no current step. Press s to step through the session.")
		return bridge.Place{}, false
	}
	source := at.Source()
	place := source.Place(at.Tree, at.Step)
	switch {
	case source.Release == "":
		m.say("%s", source.Caveat)
	case len(place.Stack) == 0:
		m.say("No function of %s is known to take this step.", source.Release)
	default:
		if m.top().name == name {
			m.pop()
		}
		m.togglePage(name, pane.Words(at.Session, at.Step), func(width int) []draw.Line { return write(source, place, width) })
	}
	return place, len(place.Stack) > 0
}

func (m *model) showBacktrace() { m.showPlace("Backtrace", pane.Backtrace) }

func (m *model) showDelve() {
	place, shown := m.showPlace("Delve", pane.Delve)
	if !shown {
		return
	}
	m.top().bindings = []binding{{keys: "y", hint: "copy", help: "copy the commands", run: func() {
		commands := place.Commands()
		m.commands = append(m.commands, tea.SetClipboard(strings.Join(commands, "\n")+"\n"))
		m.say("Sent %s to the clipboard, if the terminal allows that.", text.Count(len(commands), "command"))
	}}}
}
