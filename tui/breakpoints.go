package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
)

// run continues to the next breakpoint in either direction, in any session.
func (m *model) run(d step.Direction) { m.runOn(d, "") }

// runOn is run with a warning to add to wherever it ends.
func (m *model) runOn(d step.Direction, note string) {
	if m.stepper.marking != nil {
		m.stepper.withStops(func() { m.runOn(d, note) })
		return
	}
	at := m.stepper.at
	from := at.Step
	if !slices.Contains(m.stack, m.stepper.screen) {
		from = at.Edge(d)
	}
	if len(m.breakpoints) == 0 {
		m.stepper.enter(at.Edge(-d) - int(d))
		m.say("No breakpoint is set. Press b on a step, or type :break job=NAME.")
		return
	}
	if stop := m.stepper.tree.Stops.Between(from, at.Edge(-d)); stop >= 0 {
		m.stepper.enter(stop)
		m.announceStop()
		m.addWarning(note)
		return
	}
	m.hold()
	feed, breakpoints, here, live := m.feed, m.breakpoints, at.Ref, m.options.Live
	m.await("Looking for a breakpoint in "+ordinal(d)+" sessions", func(ctx context.Context) outcome {
		t := feed.Await(ctx, func(t *record.Timeline) bool { return t.Complete || live || d == step.Backward })
		if t == nil {
			return nil
		}
		hit := t.Seek(ctx, here, true, d, breakpoints)
		if hit.Unread > 0 {
			feed.Refresh()
		}
		var absence string
		if !hit.Found {
			absence = t.Absence(ctx, breakpoints...)
		}
		return func() { m.ran(hit, d, t, note, absence) }
	})
}

func (m *model) ran(hit record.Hit, d step.Direction, searched *record.Timeline, warnings ...string) {
	m.takeTimeline()
	switch {
	case hit.Found:
		m.stopAt(hit, d, warnings...)
		return
	case m.options.Live && d == step.Forward:
		latest, _ := searched.Latest()
		m.follow(latest)
		m.say("Following the scheduler until a breakpoint is hit.%s", unread(hit))
	default:
		m.say("No %s step hits a breakpoint, repeated sessions aside.%s", ordinal(d), unread(hit))
	}
	m.addWarning(warnings...)
}

// addWarning adds those that are not empty to the notice, as sentences.
func (m *model) addWarning(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" {
			m.warn("%s", strings.TrimSpace(m.notice.text+" "+sentence(errors.New(strings.TrimSuffix(warning, ".")))))
		}
	}
}

func unread(hit record.Hit) string {
	if hit.Unread == 0 {
		return ""
	}
	return fmt.Sprintf(" %s on the way could not be read.", text.Count(hit.Unread, "session"))
}

func (m *model) stopAt(hit record.Hit, d step.Direction, warnings ...string) {
	m.visit(hit.Session, d, func() {
		if m.session.Ref != hit.Session {
			return
		}
		m.stepper.enter(hit.Step)
		m.stepper.withStops(func() {
			m.announceStop()
			m.notice.text += unread(hit)
			m.addWarning(warnings...)
		})
	})
}

func (m *model) announceStop() {
	stop, found := m.stepper.tree.Stops.At(m.stepper.at.Step)
	if !found {
		return
	}
	number, b := stop.Breakpoint+1, m.breakpoints[stop.Breakpoint]
	if stop.Failure != "" {
		m.warn("Breakpoint %d cannot be tested here: %s.", number, stop.Failure)
	} else {
		m.say("%s.", text.Colon(fmt.Sprintf("Breakpoint %d (%s) in session %d", number, b, m.session.Ref.ID), stop.Why))
	}
	if m.options.Live {
		m.notice.text += " The scheduler runs on; f catches up."
	}
}

// setBreakpoints never changes the old list, which a search may be reading.
func (m *model) setBreakpoints(breakpoints []seek.Breakpoint) {
	m.breakpoints, m.live.rearmed = breakpoints, true
	m.stepper.markStops()
}

func (m *model) breakpointAt(terms string) int {
	return slices.IndexFunc(m.breakpoints, func(b seek.Breakpoint) bool { return b.String() == terms })
}

func (m *model) addBreakpoint(terms string) {
	m.vetted(terms, func(b seek.Breakpoint, note string) {
		if m.setBreakpoint(b); note != "" {
			m.warn("Breakpoint %d set. %s", m.breakpointAt(b.String())+1, note)
		}
	})
}

// vetted goes on with the breakpoint that terms make, unless it can never stop.
func (m *model) vetted(terms string, then func(b seek.Breakpoint, note string)) {
	b, err := seek.ParseBreakpoint(terms)
	if err != nil {
		m.warn("%v", err)
		return
	}
	vet := m.vetter()
	m.await(vetting, func(ctx context.Context) outcome {
		note, err := vet(ctx, b)
		if err != nil {
			return func() { m.warn("It can never stop: %v", err) }
		}
		return func() { then(b, note) }
	})
}

const vetting = "Looking for what the terms name"

// vetter returns [seek.Vet] for the sessions on the screen. Only a refusal waits for a simulation to end.
func (m *model) vetter() func(context.Context, seek.Breakpoint) (note string, err error) {
	whole, scene, live, complete := m.wholeTimeline(), m.session.Scene(), m.options.Live, m.feed.Timeline().Complete
	return func(ctx context.Context, b seek.Breakpoint) (string, error) {
		note, err := seek.Vet(ctx, scene, live, b)
		if err != nil && !live && !complete && whole(ctx) != nil {
			return seek.Vet(ctx, scene, live, b)
		}
		return note, err
	}
}

// runToFirst runs to the breakpoints that the program began with, unless it was given a step
// too. One that is refused does not end the program, whose sessions may be a capture's only copy.
func (m *model) runToFirst() {
	vet, given := m.vetter(), m.breakpoints
	m.await(vetting, func(ctx context.Context) outcome {
		var kept []seek.Breakpoint
		var refusals, notes []string
		for _, b := range given {
			if note, err := vet(ctx, b); err != nil {
				refusals = append(refusals, sentence(fmt.Errorf("the breakpoint %s can never stop, and is not set: %w", b, err)))
			} else {
				kept, notes = append(kept, b), append(notes, note)
			}
		}
		return func() { m.beginWith(kept, strings.TrimSpace(strings.Join(append(refusals, cmp.Or(notes...)), " "))) }
	})
}

func (m *model) beginWith(breakpoints []seek.Breakpoint, warning string) {
	if len(breakpoints) < len(m.breakpoints) {
		m.setBreakpoints(breakpoints)
	}
	switch {
	case m.options.Step > 0:
		m.openStep()
	case len(breakpoints) > 0:
		m.runOn(step.Forward, warning)
		return
	case m.options.Live:
		m.follow(m.session.Ref)
	}
	m.addWarning(warning)
}

func (m *model) setBreakpoint(b seek.Breakpoint) {
	if m.breakpointAt(b.String()) < 0 {
		m.setBreakpoints(append(slices.Clip(m.breakpoints), b))
	}
	if m.top().name == breakpointList {
		m.listBreakpoints()
	}
	m.say("Breakpoint %d set: %s. c runs to it, C runs back.", m.breakpointAt(b.String())+1, described(b))
}

func (m *model) clearBreakpoint(at int) {
	m.say("Breakpoint %d cleared: %s.", at+1, m.breakpoints[at])
	m.setBreakpoints(slices.Delete(slices.Clone(m.breakpoints), at, at+1))
}

// toggleBreakpoint sets or clears one on the selected object, or else on
// steps like the current one.
func (m *model) toggleBreakpoint() {
	terms := termsOf(m.top().at, m.subject())
	if terms == "" && m.top() == m.stepper.screen {
		terms = termsOfStep(m.stepper.at)
	}
	switch at := m.breakpointAt(terms); {
	case terms == "":
		m.say("Select a job, pod, queue, node or step first, or type :break.")
	case at >= 0:
		m.clearBreakpoint(at)
	default:
		// What is on the screen needs no vetting.
		if b, err := seek.ParseBreakpoint(terms); err != nil {
			m.warn("%v", err)
		} else {
			m.setBreakpoint(b)
		}
	}
}

func termsOf(at *pane.Position, target pane.Target) string {
	switch {
	case target.Kind == pane.Job && target.Answer != nil:
		return "job=" + target.Answer.Job
	case target.Name == "":
		return ""
	case target.Kind == pane.Job:
		return "job=" + at.Owner(target.Name)
	}
	return string(target.Kind) + "=" + target.Name
}

func termsOfStep(at *pane.Position) string {
	e := at.Current()
	what := e.Kind.String()
	if e.Kind == trace.KindAction {
		return "action=" + at.Action(at.Step)
	}
	if e.Kind == trace.KindAsk {
		what = e.Point.String()
	}
	switch {
	case e.Job != "":
		return "job=" + at.Owner(e.Job) + " " + what
	case e.Queue != "":
		return "queue=" + e.Queue + " " + what
	}
	return what
}

// jump opens the stepper at a step of the session on the screen, which a live
// view may since have left.
func (m *model) jump(to int) {
	m.show(m.top().at.Session)
	m.stepper.enter(to)
}

// decidingStep goes to the step behind a root cause. For what has none, it
// goes to the step that moved it, or else to the first about it.
func (m *model) decidingStep() {
	at, target := m.top().at, m.subject()
	if target.Kind == pane.Step || target.Kind == pane.Session {
		m.open(target)
		return
	}
	var root *inspect.Cause
	if target.Answer != nil {
		root = target.Answer.Root()
	}
	if root != nil && at.Has(root.Event) {
		m.jump(root.Event)
		return
	}
	terms := termsOf(at, target)
	switch first := firstOf(m.ctx, at, terms+" allocate pipeline evict admit", terms); {
	case terms == "":
		m.say("Select a job, pod, queue or node first.")
	case first >= 0 && root != nil:
		m.jump(first)
		m.say("No step decided %s; this is the first about the %s.", root.Code, target.Kind)
	case first >= 0:
		m.jump(first)
	case root != nil:
		m.say("No step decided this, and none is about the %s: %s.", target.Kind, root.Headline)
	default:
		m.say("No step of session %d is about this %s.", at.Ref.ID, target.Kind)
	}
}

// firstOf returns where the first of the breakpoints that stops at all does, or -1.
func firstOf(ctx context.Context, at *pane.Position, breakpoints ...string) int {
	for _, terms := range breakpoints {
		b, err := seek.ParseBreakpoint(terms)
		if err != nil {
			continue
		}
		if stops, _ := at.Scene().Stops(ctx, []seek.Breakpoint{b}); len(stops) > 0 {
			return stops[0].Step
		}
	}
	return -1
}
