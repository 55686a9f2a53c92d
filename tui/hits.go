package tui

import (
	"context"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
)

func (m *model) hitsCommand(_, terms string) {
	switch {
	case terms != "":
		m.vetted(terms, func(b seek.Breakpoint, _ string) { m.listHits([]seek.Breakpoint{b}) })
	case len(m.breakpoints) > 0:
		m.listHits(m.breakpoints)
	default:
		m.say("No breakpoint is set. Give terms, as in :hits job=NAME discard.")
	}
}

// wholeTimeline returns what waits for all the sessions, unless they never end.
func (m *model) wholeTimeline() func(context.Context) *record.Timeline {
	feed, live := m.feed, m.options.Live
	return func(ctx context.Context) *record.Timeline {
		return feed.Await(ctx, func(t *record.Timeline) bool { return t.Complete || live })
	}
}

func (m *model) listHits(breakpoints []seek.Breakpoint) {
	whole := m.wholeTimeline()
	m.await("Looking for hits in all sessions", func(ctx context.Context) outcome {
		t := whole(ctx)
		if t == nil {
			return nil
		}
		hits := t.Hits(ctx, breakpoints, record.MaxHits)
		var absence string
		if hits.Total.Hits == 0 {
			absence = t.Absence(ctx, breakpoints...)
		}
		return func() {
			m.showHits(breakpoints, hits)
			m.addWarning(absence)
		}
	})
}

func (m *model) showHits(breakpoints []seek.Breakpoint, hits *record.Hits) {
	const name = "Hits"
	if m.top().name == name {
		m.pop()
	}
	summary := hits.Total.String()
	if hits.More {
		summary += ", the first " + text.Number(record.MaxHits) + " rows shown"
	}
	terms := strings.Join(lists.Map(breakpoints, seek.Breakpoint.String), "; ")
	list := &pane.List{Name: name}
	list.Show(pane.Hits(hits.Rows))
	s := single(name, list, m.top().at, func(int) draw.Line { return draw.Join(draw.Strong.Text(summary), draw.Dim.Text(": "+terms)) })
	s.bindings = []binding{{keys: "enter", hint: "go", help: "step from the selected hit; esc comes back to the list", run: func() {
		if list.Selected() >= 0 {
			m.goToHit(s, hits.Rows[list.Selected()])
		}
	}}}
	m.push(s)
	if gaps := hits.Total.Gaps(); gaps != "" {
		m.warn("The list may lack hits: %s.", gaps)
	}
}

// goToHit puts the list under the stepper, wherever that was.
func (m *model) goToHit(list *screen, hit record.HitRow) {
	m.visit(hit.First, step.Forward, func() {
		if m.session.Ref == hit.First {
			m.push(m.overview.screen)
			list.at = m.stepper.at
			m.push(list)
			m.stepper.enter(hit.Step - 1)
		}
	})
}
