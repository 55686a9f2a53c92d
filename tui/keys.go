package tui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/pane"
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

// both gives b a move that goes forward for its first key, and backward for its second.
func (b binding) both(move func(step.Direction)) binding {
	b.run, b.reverse = func() { move(step.Forward) }, func() { move(step.Backward) }
	return b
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
	if number, err := strconv.Atoi(name); err == nil {
		m.top().board.FocusNumber(number)
	}
}

// commonKeys work on every screen.
func (m *model) commonKeys() []binding {
	continueUnlisted := m.continueBinding()
	continueUnlisted.hint, continueUnlisted.help = "", ""
	turn := func(distinct bool) func(step.Direction) {
		return func(d step.Direction) { m.changeSession(d, distinct, m.arrive) }
	}
	catchUp := binding{keys: "f", help: "go to the newest session and, if live, follow the scheduler", run: m.catchUp}
	if m.options.Live && !m.live.following {
		catchUp.hint = "live"
	}
	return []binding{
		catchUp,
		binding{keys: "] [", hint: "session", help: "next session; previous"}.both(turn(false)),
		binding{keys: "} {", help: "next session that differs; previous"}.both(turn(true)),
		m.diffBinding(),
		{keys: "b B", hint: "break", help: "set or clear a breakpoint on the selected row or step; list them",
			run: m.toggleBreakpoint, reverse: m.listBreakpoints},
		continueUnlisted,
		{keys: "/", hint: "search", help: "search the steps or a text; filter a list", run: m.promptSearch},
		binding{keys: ". ,", label: ". ,", help: "next match; previous"}.both(m.search),
		{keys: ":", hint: "command", help: "type a command", run: m.promptCommand},
		{keys: "esc", help: "go back, clear a filter, or cancel a slow move", run: m.back},
		{keys: "space", help: "hold a live view, or let it go on", run: m.toggleHold},
		{keys: "m '", label: "m '", help: "set or clear a bookmark here; go to the next one", run: m.toggleBookmark, reverse: m.nextBookmark},
		{keys: "Y", help: "copy the command that opens this step again", run: m.copyReopening},
		{keys: "y", help: "YAML of the selected row or of the step's subject, with the session's figures", run: m.showYAML},
		{keys: "w", help: "go to the step that last changed the selected row, or what was just printed", run: m.lastChange},
		{keys: "i", help: "show the source, its warnings and the scheduler's configuration", run: m.showSource},
		{keys: "?", help: "show this help", run: m.showHelp},
		{keys: "q", help: "quit", run: m.quit},
		{keys: "ctrl+z", run: func() { m.commands = append(m.commands, tea.Suspend) }},
	}
}

// paneKeys move within and between the panes of a screen.
func (m *model) paneKeys() []binding {
	board := m.top().board
	scroll := func(by int) func(step.Direction) {
		return func(d step.Direction) { board.Focused().Scroll(by * int(d)) }
	}
	return []binding{
		binding{keys: "j k", also: "down up", help: "down; up (also ↓ ↑ and the mouse wheel)"}.both(scroll(1)),
		binding{keys: "pgdown pgup", also: "ctrl+f ctrl+b", help: "a page down; up (also ctrl+f, ctrl+b)"}.both(scroll(board.Page())),
		binding{keys: "G g", also: "end home", help: "to the end; to the start"}.both(scroll(pane.Far)),
		binding{keys: "tab shift+tab", label: "tab, 1-8", help: "focus the next pane, or one by its number"}.both(board.Cycle),
		{keys: "z", help: "let the focused pane fill the screen", run: board.Zoom},
	}
}

func (m *model) continueBinding() binding {
	return binding{keys: "c C", hint: "continue", help: "continue to the next breakpoint; back to the previous"}.both(m.run)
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
		if target.Differed != "" {
			m.openDifference(target)
			return
		}
		m.visit(target.Session, step.Forward, func() { m.stepper.enter(m.stepper.at.Step) })
	case pane.Step:
		m.jump(target.Step)
	case pane.Job, pane.Pod, pane.Queue, pane.Node:
		m.explain(target)
	}
}
