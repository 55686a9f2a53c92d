package tui

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/tui/draw"
)

// A topic is a heading of the help, with a term and its meaning on each row.
type topic struct {
	name string
	rows [][2]string
}

var breakpointHelp = topic{"Breakpoints: all terms must hold", [][2]string{
	{"job= pod= node=", "a name, with or without its namespace; * stands for any text"},
	{"queue= action=", "likewise; a name alone stops where its part of the session begins"},
	{"plugin= code=", "steps where that plugin answers, or where that rule applies"},
	{"discard", "a kind of step: open, admit, task, filter, score, choice, " +
		"allocate, pipeline, attempt, evict, commit, hold, skip, job-status…"},
	{"JobReady", "a question: JobEnqueueable, Overused, Allocatable, Preemptable…"},
	{"reject", "an answer: permit, reject or abstain"},
	{"for example", "job=lab/train discard"},
	{"", "plugin=proportion reject"},
	{"", "evict node=gpu-*"},
}}

var markHelp = topic{"Marks", [][2]string{
	{"▶ ●", "the current step or session; a step that a breakpoint stops at"},
	{"*", "changed by the current step"},
	{"★ ✗", "the chosen node, or the first in line; a rejected or dead node"},
	{"◀ !", "the figure that puts one ahead of the next in line; one that would not"},
}}

func (m *model) showHelp() {
	var topics []topic
	for _, s := range []*screen{m.top(), m.stepper.screen, m.overview.screen} {
		if !slices.ContainsFunc(topics, func(t topic) bool { return t.name == s.name }) {
			topics = append(topics, keyHelp(s.name, s.bindings))
		}
	}
	topics = slices.Insert(topics, 1, keyHelp("Everywhere", slices.Concat(m.commonKeys(), m.paneKeys())))
	topics = append(topics, m.commandHelp(), breakpointHelp, expressionHelp, markHelp)
	m.togglePage("Help", "Of two keys, the second does the reverse.", func(width int) []draw.Line { return writeHelp(topics, width) })
}

func keyHelp(name string, bindings []binding) topic {
	t := topic{name: name}
	for _, b := range bindings {
		if b.help != "" {
			t.rows = append(t.rows, [2]string{b.name(), b.help})
		}
	}
	return t
}

func (m *model) commandHelp() topic {
	t := topic{name: "Commands: tab completes, ↑ recalls"}
	for _, c := range m.commandList() {
		help := c.help
		if len(c.names) > 1 {
			help += " (also :" + strings.Join(c.names[1:], ", :") + ")"
		}
		t.rows = append(t.rows, [2]string{":" + c.names[0] + " " + c.args, help})
	}
	return t
}

// writeHelp sets the topics in one column or, where there is room, in two.
func writeHelp(topics []topic, width int) []draw.Line {
	if width < wideFrom {
		return writeTopics(topics, width)
	}
	const gap = 4
	width = (width - gap) / 2
	split := len(topics) - 4
	left, right := writeTopics(topics[:split], width), writeTopics(topics[split:], width)
	lines := make([]draw.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] = draw.Join(lines[i].Fit(width+gap), line)
	}
	return lines
}

func writeTopics(topics []topic, width int) (lines []draw.Line) {
	const termWidth = 18
	for i, t := range topics {
		if i > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, draw.Strong.Text(t.name))
		for _, row := range t.rows {
			term := draw.Accent.Text("  " + row[0])
			if term.Width() >= termWidth {
				lines, term = append(lines, term), nil
			}
			for _, meaning := range draw.Plain.Wrap(row[1], width-termWidth) {
				lines, term = append(lines, draw.Join(term.Fit(termWidth), meaning)), nil
			}
		}
	}
	return lines
}
