package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/report"
)

// A rival picks and loads the session that own is compared with. It runs off the UI loop.
type rival func(own *record.Session) (*record.Session, error)

// diff shows two sessions side by side.
type diff struct {
	*screen
	m     *model
	pairs *pane.Pairs
	// own is the side that ] and [ turn, after which rival picks the other again.
	own             step.Side
	rival           rival
	remarks         []remark
	changes, detail pane.Text
}

const diffScreen = "Diff"

func (m *model) diffBinding() binding {
	b := binding{keys: "D", hint: "diff", help: "compare this session with the last that differs, or a branch with its unchanged run", run: m.showDiff}
	if m.top().name == diffScreen { // There the key goes to the previous difference.
		b.hint, b.help = "", ""
	}
	return b
}

// showDiff compares the session on view with the one before it or, in a branch, with its unchanged twin.
func (m *model) showDiff() {
	if m.branch != nil {
		m.compare(m.session.Ref, m.branch.twin)
		return
	}
	feed := m.feed
	m.compare(m.session.Ref, func(own *record.Session) (*record.Session, error) {
		t := feed.Timeline()
		r, found := t.Predecessor(own.Ref)
		if !found {
			return nil, fmt.Errorf("no other session differs from session %d; :whatif makes one", own.Ref.ID)
		}
		return t.Load(r, own)
	})
}

func (m *model) diffCommand(_, number string) {
	id, _ := strconv.ParseUint(number, 10, 64)
	switch r, found := m.timeline.Named(id); {
	case number == "":
		m.showDiff()
	case !found:
		m.warn("There is no session %q to compare with. :sessions lists them.", number)
	case r == m.session.Ref:
		m.warn("This is session %d. Give another, or press D for the last that differs.", id)
	default:
		t := m.timeline
		m.compare(m.session.Ref, func(own *record.Session) (*record.Session, error) { return t.Load(r, own) })
	}
}

func (m *model) compare(r record.Ref, rival rival) {
	m.hold()
	t, shown := m.timeline, m.session
	m.await("Comparing the sessions", func(ctx context.Context) outcome {
		c, own, err := comparisonOf(ctx, t, r, shown, rival)
		return func() {
			if err != nil {
				m.warn("%s", sentence(err))
			} else {
				m.openDiff(c, own, rival)
			}
		}
	})
}

// comparisonOf puts the earlier session, or the unchanged one, on the left. shown may be nil.
func comparisonOf(ctx context.Context, t *record.Timeline, r record.Ref, shown *record.Session, rival rival) (c *record.Comparison, own step.Side, err error) {
	s := shown
	if s == nil || s.Ref != r {
		if s, err = t.Load(r, shown); err != nil {
			return nil, 0, err
		}
	}
	other, err := rival(s)
	if err != nil {
		return nil, 0, err
	}
	if other.Ref.Compare(r) > 0 {
		c, err = record.Compare(ctx, s, other)
		return c, step.Before, err
	}
	c, err = record.Compare(ctx, other, s)
	return c, step.After, err
}

func (m *model) openDiff(c *record.Comparison, own step.Side, rival rival) {
	if at := slices.IndexFunc(m.stack, func(s *screen) bool { return s.name == diffScreen }); at > 0 {
		m.push(m.stack[at-1])
	}
	m.show(c.Sides[own])
	d := &diff{m: m, own: own, rival: rival, remarks: m.remarksOn(c)}
	d.pairs = pane.NewPairs(c, m.sideNames(c), d.moveTo)
	d.changes.Name, d.detail.Name = "Changes", "Detail"
	d.changes.Show(d.writeChanges)
	d.screen = &screen{
		board: pane.NewBoard(d.pairs, &d.detail, &d.changes), name: diffScreen, layout: d.arrange, heading: d.crumbs,
		bindings: d.keys(), at: &pane.Position{Session: c.Sides[own]},
	}
	m.push(d.screen)
	d.moveTo(c.First())
}

func (m *model) sideNames(c *record.Comparison) [2]string {
	if m.branch.holds(c.Sides[step.Before]) {
		return [2]string{"unchanged", "branch"}
	}
	return [2]string{fmt.Sprint("session ", c.Sides[step.Before].Ref.ID), fmt.Sprint("session ", c.Sides[step.After].Ref.ID)}
}

func (d *diff) keys() []binding {
	onPair := func(run func()) func() {
		return func() {
			if len(d.pairs.Pairs) > 0 {
				run()
			}
		}
	}
	nesting := d.pairs.Nesting
	move := func(to func(from int) int) func() {
		return onPair(func() {
			if pair := to(d.pairs.At); nesting.Has(pair) {
				d.moveTo(pair)
			}
		})
	}
	open := func(s step.Side) func() { return onPair(func() { d.open(s) }) }
	return []binding{
		binding{keys: "d D", hint: "difference", help: "next place where the two go different ways; previous"}.both(d.seek(step.Course)),
		{keys: "< >", hint: "open side", help: "open the left side (-) in the stepper; the right side (+)", run: open(step.Before), reverse: open(step.After)},
		{keys: "n N", hint: "next", help: "next step of both, over the parts of this one; back", run: move(nesting.Next), reverse: move(nesting.Previous)},
		{keys: "s S", hint: "into", help: "step into the parts of this step; one step back",
			run: move(func(at int) int { return at + 1 }), reverse: move(func(at int) int { return at - 1 })},
		{keys: "o O", help: "step out of the enclosing step; back to its start", run: move(nesting.Out), reverse: move(nesting.Parent)},
		binding{keys: "x X", hint: "figures", help: "next step that differs at all, if only in its figures; previous"}.both(d.seek(step.Figures)),
		{keys: "enter", help: "open this step in the stepper", run: onPair(func() { d.open(d.side()) })},
		{keys: "l h", also: "right left", help: "unfold or enter; fold or leave (also → ←)",
			run: onPair(func() { d.pairs.Unfold(true) }), reverse: onPair(func() { d.pairs.Unfold(false) })},
		{keys: "/", run: func() { d.m.say("To search the steps, open a side with < or >.") }},
		binding{keys: "] [", help: "compare the next session; the previous"}.both(d.turn((*record.Timeline).Beside)),
		binding{keys: "} {", help: "compare the next session that differs; the previous"}.both(d.turn((*record.Timeline).Beyond)),
	}
}

func (d *diff) moveTo(pair int) {
	d.pairs.MoveTo(pair)
	d.at.Step = min(d.pairs.Near(d.own, d.pairs.At), max(d.at.Len()-1, 0))
	d.detail.Scroll(-pane.Far)
	d.detail.Show(d.pairs.Detail)
}

// seek goes by figures where no step goes another way.
func (d *diff) seek(least step.Match) func(step.Direction) {
	if d.pairs.Count(step.Course) == 0 {
		least = step.Figures
	}
	return func(direction step.Direction) {
		switch pair := d.pairs.Next(d.pairs.At, direction, least); {
		case pair >= 0:
			d.moveTo(pair)
		case d.pairs.Next(d.pairs.At, direction, step.Figures) >= 0:
			d.m.say("No %s step goes another way. x and X go to those with other figures.", ordinal(direction))
		default:
			d.m.say("No %s step differs.", ordinal(direction))
		}
	}
}

func (d *diff) turn(beside func(*record.Timeline, record.Ref, step.Direction) (record.Ref, bool)) func(step.Direction) {
	return func(direction step.Direction) {
		if r, found := beside(d.m.timeline, d.at.Ref, direction); found {
			d.m.compare(r, d.rival)
		} else {
			d.m.say("There is no %s session to compare.", ordinal(direction))
		}
	}
}

// side returns the side that has the current step: its own, if both do.
func (d *diff) side() step.Side {
	if d.pairs.Pairs[d.pairs.At].Step(d.own) < 0 {
		return d.own.Other()
	}
	return d.own
}

// open steps through one side, from where esc comes back here.
func (d *diff) open(s step.Side) {
	m, session, at := d.m, d.pairs.Sides[s], d.pairs.Near(s, d.pairs.At)
	if m.branch.holds(session) {
		m.openTwin(session, at)
		return
	}
	m.stack = slices.DeleteFunc(m.stack, func(s *screen) bool { return s == m.stepper.screen })
	m.show(session)
	m.stepper.enter(at)
}

func (d *diff) crumbs(width int) draw.Line {
	if len(d.pairs.Pairs) == 0 {
		return nil
	}
	s := d.side()
	return (&pane.Position{Session: d.pairs.Sides[s], Step: d.pairs.Pairs[d.pairs.At].Step(s)}).Crumbs(width)
}

// A remark is a labelled paragraph above the steps.
type remark struct {
	label, words string
	style        draw.Style
}

func (m *model) remarksOn(c *record.Comparison) []remark {
	remarks := []remark{
		{"Input", cmp.Or(c.Brief.Input(), "the same"), draw.Plain},
		{"Outcome", strings.TrimSuffix(report.Outcome(c.Decisions)+"; "+c.Brief.Causes(), "; "), draw.Plain},
	}
	if c.Partial {
		remarks = append(remarks, remark{"Note", report.PartlyCaptured, draw.Warn})
	}
	if b := m.branch; b.holds(c.Sides[step.Before]) {
		remarks = append(remarks, remark{"Settled", report.Settled(b.WhatIf), draw.Plain})
		for _, caveat := range b.caveats {
			remarks = append(remarks, remark{"Note", caveat, draw.Warn})
		}
	}
	return remarks
}

func (d *diff) writeChanges(width int) (lines []draw.Line) {
	const labelWidth = 9
	for _, r := range d.remarks {
		for _, line := range r.style.Wrap(r.words, width-labelWidth) {
			lines, r.label = append(lines, draw.Join(draw.Dim.Text(r.label).Fit(labelWidth), line)), ""
		}
	}
	return lines
}

func (d *diff) arrange(area draw.Rect) []pane.Slot {
	const frame, padding = 2, 4
	changes, rest := area.Above(min(len(d.writeChanges(area.Width-padding))+frame, area.Height/3))
	pairs, detail := rest.Above(rest.Height - min(max(area.Height/4+1, 5), rest.Height/2))
	return []pane.Slot{pane.In(changes, &d.changes), pane.In(pairs, d.pairs), pane.In(detail, &d.detail)}
}
