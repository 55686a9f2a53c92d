package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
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
	n := len(warningsOf(at.Session.Session))
	warnings := draw.Join(draw.Warn.Text(text.Count(n, "warning")+"  "), hint("i", "shows"), draw.Space(1))
	return draw.Ends(draw.Dim.Text(sourceOf(at)), draw.If(n > 0, warnings), width)
}

func (m *model) showSource() {
	at, damage := m.top().at, m.timeline.Damage
	m.togglePage("Source", "What this session rests on.", func(width int) []draw.Line { return writeSource(at, damage, width) })
}

func writeSource(at *pane.Position, damage string, width int) []draw.Line {
	s := at.Session.Session
	lines := draw.Plain.Wrap(sourceOf(at), width)
	section := func(heading string, style draw.Style, body string) {
		if body := strings.TrimRight(body, "\n"); body != "" {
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
	section("Absent or not read", draw.Plain, strings.Join(lists.Map(s.Origin.Unread, cluster.Kind.Name), ", "))
	const noConfig = "None was read, so the default stands in. The stepper's Plugins pane lists its tiers."
	section("Scheduler configuration", draw.Plain, cmp.Or(cluster.TrimConfig(s.Input.Setup.Config), noConfig))
	return lines
}
