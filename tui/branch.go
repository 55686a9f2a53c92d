package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// lineage ties together the timelines that are open. Each has a model of its
// own, so every command works on a branch and none can confuse it with the record.
type lineage struct {
	// trunk is the model that this one was opened from, and shoot the one opened from this, which is then on view.
	trunk, shoot *model
	// wither ends the work of shoot.
	wither context.CancelFunc
	// branch is set in a branch, and twin in the unchanged run beside one.
	branch *branch
	twin   bool
	// draft is what was last made of a configuration in the editor.
	draft struct{ of, text string }
}

// branch is what a changed run is held against. It is immutable.
type branch struct {
	*rerun.Branch
	unchanged *record.Feed
	caveats   []string
}

// twin is the [rival] of a branch's session.
func (b *branch) twin(own *record.Session) (*record.Session, error) {
	return b.unchanged.Timeline().Load(record.Ref{ID: b.Twin(own.Ref.ID)}, own)
}

// holds reports whether s is of the unchanged run. b may be nil.
func (b *branch) holds(s *record.Session) bool {
	return b != nil && slices.Contains(b.Unchanged, s.Session)
}

// front returns the model that is on view.
func (m *model) front() *model {
	for m.trunk != nil {
		m = m.trunk
	}
	for m.shoot != nil {
		m = m.shoot
	}
	return m
}

func finishedFeed(sessions []*trace.Session) *record.Feed {
	feed := record.NewFeed(trace.NewMemory(sessions...), false)
	feed.Finish()
	return feed
}

// sprout puts a model of other sessions on view, and returns it.
func (m *model) sprout(feed *record.Feed, s *record.Session) *model {
	ctx, wither := context.WithCancel(m.ctx)
	options := Options{Namespace: m.options.Namespace, KubectlArgs: m.options.KubectlArgs, Reader: m.options.Reader}
	shoot := modelOf(ctx, feed, options)
	shoot.trunk, shoot.breakpoints, shoot.entered = m, m.breakpoints, m.entered
	m.shoot, m.wither = shoot, wither
	m.shareTerminal()
	shoot.overview.watchCaptions(0)
	shoot.show(s)
	return shoot
}

// shareTerminal hands the size and the colours on.
func (m *model) shareTerminal() {
	for s := m.shoot; s != nil; s = s.shoot {
		s.width, s.height, s.theme = m.width, m.height, m.theme
	}
}

// leave goes back to the timeline that m was opened from, with the breakpoints set meanwhile.
func (m *model) leave() {
	trunk := m.trunk
	trunk.wither()
	trunk.shoot = nil
	trunk.setBreakpoints(m.breakpoints)
	if !m.twin {
		trunk.say("Left the branch. To make it again, press : and ↑.")
	}
}

func (m *model) leaveAll() {
	if m.trunk == nil {
		m.say("This is no branch. :whatif makes one.")
	}
	for ; m.trunk != nil; m = m.trunk {
		m.leave()
	}
}

// atFoot reports whether esc leaves a branch, or the unchanged run beside one, which is opened in the stepper.
func (m *model) atFoot() bool { return m.trunk != nil && len(m.stack) <= 1+lists.OneIf(m.twin) }

func (m *model) openTwin(s *record.Session, at int) {
	twin := m.sprout(m.branch.unchanged, s)
	twin.twin = true
	twin.stepper.enter(at)
}

// descent says in the top line that the session is no record, and of what it was made. It is empty for any other.
func (m *model) descent(s *trace.Session) draw.Line {
	whatIf, kind := s.Origin.WhatIf, "what-if"
	if m.twin {
		return draw.Warn.Textf("unchanged re-run of session %d", m.trunk.trunk.session.Ref.ID)
	} else if m.branch != nil {
		kind = "branch"
	}
	if whatIf.Session != 0 {
		kind += fmt.Sprint(" of session ", whatIf.Session)
	}
	return draw.If(len(whatIf.Changes) > 0, draw.Join((draw.Warn|draw.Strong).Text(kind+": "), draw.Warn.Text(strings.Join(whatIf.Changes, ", "))))
}

// branchOff plays the session on view on with changes, and opens the result beside the unchanged run.
// prepare completes the scenario off the UI loop.
func (m *model) branchOff(prepare func(*rerun.Scenario) error) {
	m.hold()
	from, scenario := m.session, &rerun.Scenario{Namespace: m.options.Namespace}
	m.await(fmt.Sprintf("Playing on from session %d with the changes", from.Ref.ID), func(ctx context.Context) outcome {
		var g grown
		err := prepare(scenario)
		if err == nil {
			err = g.grow(ctx, from, scenario, m.options)
		}
		return func() {
			if err != nil {
				m.warn("%s", sentence(err))
				return
			}
			shoot := m.sprout(g.changed, g.first.Sides[step.After])
			shoot.branch = g.branch
			shoot.openDiff(g.first, step.After, g.twin)
		}
	})
}

// grown is a branch that is ready to be shown.
type grown struct {
	*branch
	changed *record.Feed
	// first compares the first sessions that go different ways or, if none do, the first of all.
	first *record.Comparison
}

func (g *grown) grow(ctx context.Context, from *record.Session, scenario *rerun.Scenario, o Options) error {
	if slices.Contains(scenario.Manifests, "-") {
		return errors.New("standard input is the keyboard here; give a file")
	}
	warnings, err := scenario.Read(o.Reader)
	if err != nil {
		return err
	}
	inspector, err := from.Inspector()
	if err != nil {
		return err
	}
	b, err := scenario.Branch(ctx, from.Session, inspector.Scheduler())
	if err != nil {
		return err
	}
	g.branch = &branch{b, finishedFeed(b.Unchanged), slices.Concat(caveatsOf(b, from.Ref.ID), warnings.WarningTexts)}
	g.changed = finishedFeed(b.Changed)
	id, err := b.Parting(ctx)
	if err == nil {
		g.first, _, err = comparisonOf(ctx, g.changed.Timeline(), record.Ref{ID: id}, nil, g.twin)
	}
	return err
}

func caveatsOf(b *rerun.Branch, original uint64) (caveats []string) {
	if c := b.Departure; c != nil {
		caveats = append(caveats, fmt.Sprintf("The unchanged side is a re-run. Session %d itself went another way, and not by your change: %s; the re-run: %s.",
			original, c.Before.Text, c.After.Text))
	}
	if b.Doubt != "" {
		caveats = append(caveats, "The cluster may do otherwise: "+b.Doubt+".")
	}
	return append(caveats, b.Notes...)
}
