package tui

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/report"
)

func sourceOf(at *pane.Position) string {
	s := at.Session.Session
	if !s.Origin.Kind.Recorded() {
		return report.SourceLine(s.Origin, 0, "")
	}
	return report.SourceLine(s.Origin, s.ID, "")
}

// warningsOf returns the warnings about a session's facts, and what is in doubt.
func warningsOf(s *trace.Session) []string {
	source := inspect.SourceOf(s.Input, s.Origin)
	source.AssumedConfig = source.AssumedConfig && len(source.Doubts) > 0
	return slices.Concat(s.Origin.WarningTexts, source.Caveats())
}

// sourceLine says where the facts came from, and counts the warnings about them.
func sourceLine(at *pane.Position, width int) draw.Line {
	var warnings draw.Line
	if n := len(warningsOf(at.Session.Session)); n > 0 {
		warnings = draw.Join(draw.Warn.Text(text.Count(n, "warning")+"  "), hint("i", "shows"), draw.Space(1))
	}
	return draw.Ends(draw.Dim.Text(sourceOf(at)), warnings, width)
}

func (m *model) showSource() {
	const name = "Source"
	if m.top().name == name {
		m.pop()
		return
	}
	at, damage := m.top().at, m.timeline.Damage
	page := &pane.Text{Name: name}
	page.Show(func(width int) []draw.Line { return writeSource(at, damage, width) })
	m.push(single(name, page, at, func(int) draw.Line { return draw.Dim.Text("What this session rests on.") }))
}

func writeSource(at *pane.Position, damage string, width int) []draw.Line {
	s := at.Session.Session
	lines := draw.Plain.Wrap(sourceOf(at), width)
	section := func(heading string, style draw.Style, paragraphs ...string) {
		if body := strings.TrimRight(strings.Join(paragraphs, "\n"), "\n"); body != "" {
			lines = append(lines, nil, draw.Strong.Text(heading))
			for paragraph := range strings.SplitSeq(body, "\n") {
				lines = append(lines, style.Wrap("  "+paragraph, width)...)
			}
		}
	}
	section("Damage", draw.Warn, damage)
	for _, warning := range warningsOf(s) {
		section("Warning", draw.Warn, warning)
	}
	var unread []string
	for _, kind := range s.Origin.Unread {
		unread = append(unread, kind.Name())
	}
	section("Absent or not read", draw.Plain, strings.Join(unread, ", "))
	config := cluster.TrimConfig(s.Input.Setup.Config)
	if config == "" {
		config = "None was read, so the default stands in. The stepper's Plugins pane lists its tiers."
	}
	section("Scheduler configuration", draw.Plain, config)
	return lines
}
