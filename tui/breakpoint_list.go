package tui

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

const breakpointList = "Breakpoints"

func (m *model) listBreakpoints() {
	const name = breakpointList
	if m.top().name == name {
		m.pop()
	}
	list := &pane.List{Name: name}
	s := single(name, list, m.top().at, func(int) draw.Line { return draw.Dim.Text("Add one with :break, or with b on a step or a row.") })
	counts := map[string]*seek.Tally{}
	ctx, stop := context.WithCancel(m.ctx)
	s.stop = stop
	m.countHits(ctx, counts)
	layout := s.layout
	s.layout = func(area draw.Rect) []pane.Slot {
		list.Show(breakpointRows(m.breakpoints, counts))
		return layout(area)
	}
	onSelected := func(run func(at int)) func() {
		return func() {
			// Keys that were typed ahead arrive with no frame between them.
			list.Show(breakpointRows(m.breakpoints, counts))
			if list.Selected() >= 0 {
				run(list.Selected())
			}
		}
	}
	s.bindings = []binding{
		{keys: "enter", hint: "hits", help: "list the hits of the selected breakpoint",
			run: onSelected(func(at int) { m.listHits(m.breakpoints[at : at+1]) })},
		{keys: "x", also: "delete", hint: "clear", help: "clear the selected breakpoint", run: onSelected(m.clearBreakpoint)},
	}
	m.push(s)
}

// countHits fills in, in the background, the counts of the breakpoints by their text.
func (m *model) countHits(ctx context.Context, counts map[string]*seek.Tally) {
	breakpoints, whole := m.breakpoints, m.wholeTimeline()
	if len(breakpoints) == 0 {
		return
	}
	m.spawn(ctx, func() outcome {
		t := whole(ctx)
		if t == nil {
			return nil
		}
		hits := t.Hits(ctx, breakpoints, 0)
		return func() {
			for at, b := range breakpoints {
				counts[b.String()] = &hits.Each[at]
			}
		}
	})
}

func breakpointRows(breakpoints []seek.Breakpoint, counts map[string]*seek.Tally) pane.Rows {
	return pane.Rows{
		Len:     len(breakpoints),
		Empty:   "No breakpoint is set. Try :break job=NAME discard",
		Columns: []draw.Column{pane.Column("#"), pane.Wrapping("STOPS AT", 20), pane.Wrapping("HITS", 30)},
		Key:     func(row int) string { return breakpoints[row].String() },
		Row: func(row int) pane.Row {
			b, hits := breakpoints[row], draw.Dim.Text("counting…")
			if tally := counts[b.String()]; tally != nil {
				hits = draw.Separated(draw.Plain.Text("; "), draw.Warn.Text(tally.Gaps()), draw.Plain.Text(tally.String()))
			}
			return pane.Row{Cells: []draw.Line{draw.Dim.Textf("%d", row+1), draw.Plain.Text(described(b)), hits}}
		},
	}
}

// described adds what the names of Volcano's functions stand for.
func described(b seek.Breakpoint) string {
	if b.Meaning() == "" {
		return b.String()
	}
	return b.String() + " (" + b.Meaning() + ")"
}
