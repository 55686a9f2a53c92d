package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/step"
)

// binding declares a key once, for dispatch, the hints and the help.
type binding struct {
	// keys names the key that calls run and, after a space, the one that calls
	// reverse. also is a second such pair.
	keys, also string
	// label stands for keys where they would read badly.
	label string
	// hint, if set, puts the key in the line of hints.
	hint, help   string
	run, reverse func()
}

func (b binding) action(key string) func() {
	for _, pair := range [...]string{b.keys, b.also} {
		switch forward, backward, _ := strings.Cut(pair, " "); key {
		case forward:
			return b.run
		case backward:
			return b.reverse
		}
	}
	return nil
}

func (b binding) name() string { return cmp.Or(b.label, strings.ReplaceAll(b.keys, " ", "/")) }

func (m *model) press(key tea.KeyPressMsg) {
	m.notice = notice{}
	if m.prompt != nil {
		m.typeKey(key)
		return
	}
	name := key.String()
	for _, b := range slices.Concat(m.top().bindings, m.commonKeys(), m.paneKeys()) {
		if run := b.action(name); run != nil {
			run()
			return
		}
	}
	if n, ok := digit(name); ok {
		m.top().board.FocusNumber(n)
	}
}

func digit(key string) (int, bool) {
	if len(key) != 1 || key[0] < '1' || key[0] > '9' {
		return 0, false
	}
	return int(key[0] - '0'), true
}

// commonKeys work on every screen.
func (m *model) commonKeys() []binding {
	continueUnlisted := m.continueBinding()
	continueUnlisted.hint, continueUnlisted.help = "", ""
	turn := func(d step.Direction, distinct bool) func() { return func() { m.changeSession(d, distinct, m.stay) } }
	catchUp := binding{keys: "f", help: "go to the newest session and, if live, follow the scheduler", run: m.catchUp}
	if m.options.Live && !m.live.following {
		catchUp.hint = "catch up"
	}
	return []binding{
		catchUp,
		{keys: "] [", label: "]/[", hint: "session", help: "next session; previous", run: turn(step.Forward, false), reverse: turn(step.Backward, false)},
		{keys: "} {", help: "next session that differs; previous", run: turn(step.Forward, true), reverse: turn(step.Backward, true)},
		{keys: "b B", label: "b/B", hint: "break", help: "set or clear a breakpoint on the selected row or step; list them", run: m.toggleBreakpoint, reverse: m.listBreakpoints},
		continueUnlisted,
		{keys: "/", hint: "search", help: "search the steps or a text; filter a list", run: m.promptSearch},
		{keys: ". ,", label: ". ,", help: "next match; previous", run: func() { m.search(step.Forward) }, reverse: func() { m.search(step.Backward) }},
		{keys: ":", hint: "command", help: "type a command", run: m.promptCommand},
		{keys: "esc", help: "go back, clear a filter, or cancel a slow move", run: m.back},
		{keys: "i", help: "show the source, its warnings and the scheduler's configuration", run: m.showSource},
		{keys: "?", help: "show this help", run: m.showHelp},
		{keys: "q", help: "quit", run: m.quit},
		{keys: "ctrl+z", run: func() { m.commands = append(m.commands, tea.Suspend) }},
	}
}

// paneKeys move within and between the panes of a screen.
func (m *model) paneKeys() []binding {
	board := m.top().board
	scroll := func(by int) func() { return func() { board.Focused().Scroll(by) } }
	return []binding{
		{keys: "j k", also: "down up", help: "down; up (also ↓ ↑ and the mouse wheel)", run: scroll(1), reverse: scroll(-1)},
		{keys: "pgdown pgup", also: "ctrl+f ctrl+b", help: "a page down; up (also ctrl+f, ctrl+b)", run: scroll(board.Page()), reverse: scroll(-board.Page())},
		{keys: "G g", also: "end home", help: "to the end; to the start", run: scroll(pane.Far), reverse: scroll(-pane.Far)},
		{keys: "tab shift+tab", label: "tab, 1-8", help: "focus the next pane, or one by its number", run: func() { board.Cycle(1) }, reverse: func() { board.Cycle(-1) }},
		{keys: "z", help: "let the focused pane fill the screen", run: board.Zoom},
	}
}

func (m *model) continueBinding() binding {
	return binding{
		keys: "c C", hint: "continue", help: "continue to the next breakpoint; back to the previous",
		run: func() { m.run(step.Forward) }, reverse: func() { m.run(step.Backward) },
	}
}

func (m *model) openBinding() binding {
	return binding{
		keys: "enter", hint: "open", help: "explain the selected job, queue, pod or node; step through the selected session",
		run: func() { m.open(m.target()) },
	}
}

// target returns what the selected row of the focused pane stands for.
func (m *model) target() pane.Target {
	if list, ok := m.top().board.Focused().(interface{ Target() pane.Target }); ok {
		return list.Target()
	}
	return pane.Target{}
}

// subject is the target, or else what the whole screen is about.
func (m *model) subject() pane.Target {
	if target := m.target(); target.Kind != "" && target.Kind != pane.Fix {
		return target
	}
	return m.top().subject
}

func (m *model) open(target pane.Target) {
	switch target.Kind {
	case pane.Session:
		m.visit(target.Session, step.Forward, func() { m.stepper.enter(m.stepper.at.Step) })
	case pane.Step:
		m.jump(target.Step)
	case pane.Job, pane.Pod, pane.Queue, pane.Node:
		m.explain(target)
	}
}
