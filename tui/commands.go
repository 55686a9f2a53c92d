package tui

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
)

// command is what may be typed after a colon.
type command struct {
	// names holds the command's names; run gets the one that was typed.
	names      []string
	args, help string
	run        func(name, args string)
}

func (m *model) commandList() []command {
	plain := func(run func()) func(_, _ string) { return func(_, _ string) { run() } }
	return []command{
		{[]string{"print", "p"}, "EXPR", "print an expression as of this step, such as pod.spec or queue/test.deserved", m.printCommand},
		{[]string{"display"}, "[EXPR]", "keep its value in view, or stop doing so; with none, clear them all", m.displayCommand},
		{[]string{"watch"}, "EXPR", "set a watchpoint: c and C stop where the value changes", m.watchCommand},
		{[]string{"break", "b"}, "TERM... [if EXPR]", "set a breakpoint; with no terms, list them", m.breakCommand},
		{[]string{"clear"}, "[N]", "clear one breakpoint, or all", m.clearCommand},
		{[]string{"hits"}, "[TERM...]", "list where the terms, or the breakpoints, stop in all sessions", m.hitsCommand},
		{[]string{"bt"}, "", "show the functions in which Volcano takes this step", plain(m.showBacktrace)},
		{[]string{"dlv"}, "", "show the commands that stop a real Delve at this step", plain(m.showDelve)},
		{[]string{"session"}, "N|TIME", "go to a session: a number, first, last, or a time in UTC such as 17:05", m.sessionCommand},
		{[]string{"diff"}, "[N]", "compare this session with session N, or with the last that differs", m.diffCommand},
		{[]string{"whatif"}, "CHANGE", "branch with changes: queue/lab weight=3, apply FILE, delete KIND/NAME, cordon NODE…", m.branchCommand},
		{[]string{"config"}, "[WHAT]", "branch with a configuration file, a setting such as binpack.weight=9, or what you write in $EDITOR", m.branchCommand},
		{[]string{"behavior"}, "NAME", "branch with another release's rules", m.branchCommand},
		{[]string{"seed"}, "N", "branch with another choice among equal nodes", m.branchCommand},
		{[]string{"original"}, "", "leave every branch", plain(m.leaveAll)},
		{[]string{"step"}, "N", "go to a step of this session", m.stepCommand},
		{[]string{"job", "pod", "queue", "node"}, "NAME", "explain an object", m.explainCommand},
		{[]string{"jobs", "pods", "queues", "nodes", "sessions"}, "", "let that list fill the screen", m.listCommand},
		{[]string{"save"}, "DIR", "copy the sessions into a new trace; after DIR may come the first, the last, and --redact", m.saveCommand},
		{[]string{"overview"}, "", "go back to the overview", plain(func() { m.push(m.overview.screen) })},
		{[]string{"help"}, "", "show this help", plain(m.showHelp)},
		{[]string{"quit", "q"}, "", "quit", plain(m.quit)},
	}
}

func (m *model) commandNames() (names []string) {
	for _, c := range m.commandList() {
		names = append(names, c.names...)
	}
	return names
}

func (m *model) promptCommand() {
	m.ask(&prompt{sign: ":", submit: m.execute, complete: m.completeCommand})
}

func (m *model) execute(line string) {
	name, args, _ := strings.Cut(strings.TrimSpace(line), " ")
	for _, c := range m.commandList() {
		if slices.Contains(c.names, name) {
			c.run(name, strings.TrimSpace(args))
			return
		}
	}
	if name == "" {
		return
	}
	if near := text.Near(name, m.commandNames()); len(near) > 0 {
		m.warn("There is no command %q. Did you mean %s?", name, near[0])
	} else {
		m.warn("There is no command %q. ? lists them.", name)
	}
}

func (m *model) completeCommand(line string) string {
	name, args, hasArgs := strings.Cut(line, " ")
	word := args[strings.LastIndexByte(args, ' ')+1:]
	key, value, keyed := strings.Cut(word, "=")
	switch {
	case !hasArgs:
		return completion(name, m.commandNames()...)
	case name == "whatif", name == "behavior":
		return m.completeChange(line)
	case slices.Contains([]string{"print", "p", "display", "watch"}, name):
		return m.completeExpression(args)
	case name != "break" && name != "b" && name != "hits":
		return m.completeName(name, word)
	case slices.Contains(strings.Fields(args), "if"), strings.HasPrefix(args, "watch "):
		return m.completeExpression(word)
	case keyed:
		return m.completeName(strings.TrimSuffix(key, "!"), value)
	}
	return completion(word, seek.Words()...)
}

// completeName completes the name of an object in the session, with or
// without its namespace.
func (m *model) completeName(kind, word string) string {
	state := m.session.State
	var count int
	var name func(row int) string
	switch kind {
	case "job":
		// A job without a PodGroup is only among those that wait.
		gangs, waiting := state.Jobs.Len(), m.overview.diagnosed.answers
		count, name = gangs+len(waiting), func(row int) string {
			if row >= gangs {
				return waiting[row-gangs].Job
			}
			return m.session.Owner(state.Jobs.Name(row))
		}
	case "pod":
		count, name = state.Pods.Len(), state.Pods.Name
	case "queue":
		count, name = state.Queues.Len(), state.Queues.Name
	case "node":
		count, name = state.Nodes.Len(), state.Nodes.Name
	case "plugin":
		count, name = len(state.Plugins), func(row int) string { return state.Plugins[row].Plugin }
	}
	var rest string
	for row := range count {
		qualified := name(row)
		bare := qualified[strings.IndexByte(qualified, '/')+1:]
		if word == qualified || word == bare {
			return ""
		}
		if rest == "" {
			rest = completion(word, qualified, bare)
		}
	}
	return rest
}

func (m *model) breakCommand(_, terms string) {
	if terms == "" {
		m.listBreakpoints()
	} else {
		m.addBreakpoint(terms)
	}
}

func (m *model) clearCommand(_, number string) {
	if number == "" {
		m.say("Cleared %s.", text.Count(len(m.breakpoints), "breakpoint"))
		m.setBreakpoints(nil)
	} else if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(m.breakpoints) {
		m.clearBreakpoint(n - 1)
	} else {
		m.warn("There is no breakpoint %q. B lists them.", number)
	}
}

func (m *model) sessionCommand(_, which string) {
	first, _ := m.timeline.Beyond(record.Ref{}, step.Forward)
	last, _ := m.timeline.Latest()
	id, _ := strconv.ParseUint(which, 10, 64)
	switch r, ok := m.timeline.Named(id); {
	case which == "first":
		m.visit(first, step.Forward, m.arrive)
	case which == "last":
		m.visit(last, step.Backward, m.arrive)
	case ok:
		m.visit(r, step.Forward, m.arrive)
	case m.visitTime(which):
	default:
		m.warn("There is no session %q. Give %d to %d, or a time such as 17:05.", which, first.ID, last.ID)
	}
}

// visitTime reports whether typed is a time. What it leaves out of the date is that of the latest such moment in the timeline.
func (m *model) visitTime(typed string) bool {
	first, last := m.timeline.Span()
	last = last.UTC()
	for _, layout := range []string{"15:04", "Jan 2 15:04", "2006-01-02 15:04", "2006-01-02T15:04"} {
		for rest, slack := range map[string]time.Duration{"": time.Minute, ":05": time.Second, ":05Z07:00": time.Second} {
			moment, err := time.Parse(layout+rest, typed)
			if err != nil {
				continue
			}
			switch layout {
			case "15:04":
				if moment = moment.AddDate(last.Year(), int(last.Month())-1, last.Day()-1); moment.After(last) {
					moment = moment.AddDate(0, 0, -1)
				}
			case "Jan 2 15:04":
				if moment = moment.AddDate(last.Year(), 0, 0); moment.After(last) {
					moment = moment.AddDate(-1, 0, 0)
				}
			}
			if r, found := m.timeline.At(moment, slack); found {
				m.visit(r, step.Forward, m.arrive)
			} else {
				m.warn("No session then. They run from %s to %s UTC.", pane.Clock(first), pane.Clock(last))
			}
			return true
		}
	}
	return false
}

func (m *model) stepCommand(_, number string) {
	if n, err := strconv.Atoi(number); err == nil && m.session.Has(n-1) {
		m.stepper.enter(n - 1)
	} else {
		m.warn("There is no step %q. This session has %s.", number, text.Count(m.session.Len(), "step"))
	}
}

func (m *model) explainCommand(kind, name string) {
	if name == "" {
		m.listCommand(kind+"s", "")
	} else {
		m.explain(pane.Target{Kind: pane.TargetKind(kind), Name: name})
	}
}

func (m *model) listCommand(name, _ string) {
	m.stay()
	if m.top().lists[name] == nil {
		m.push(m.overview.screen)
	}
	m.top().board.Fill(m.top().lists[name])
}
