package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// watchTimeline takes in the next change of the timeline, and so on.
func (m *model) watchTimeline() {
	ctx, feed, seen := m.ctx, m.feed, m.timeline
	m.spawn(ctx, func() outcome {
		feed.Await(ctx, func(t *record.Timeline) bool { return t != seen })
		return func() {
			m.takeTimeline()
			m.watchTimeline()
		}
	})
}

func (m *model) takeTimeline() {
	was := m.timeline
	m.timeline = m.feed.Timeline()
	if m.timeline == was || m.session == nil {
		return
	}
	if m.timeline.Damage != was.Damage {
		m.warn("%s", m.timeline.Damage)
	}
	if len(m.timeline.News) > len(was.News) {
		m.announceNews()
	}
	m.overview.showTimeline()
	m.keepUp()
	if m.options.Live && !m.live.following {
		m.fetchResults()
	}
}

// announceNews shows the latest notice for a while, since the timeline that
// keeps it may be out of sight.
func (m *model) announceNews() {
	const shownFor = 8 * time.Second
	news := m.timeline.News
	if len(news) == 0 || m.notice.style == draw.Warn {
		return
	}
	m.say("%s", news[len(news)-1])
	shown := m.notice
	m.commands = append(m.commands, tea.Tick(shownFor, func(time.Time) tea.Msg {
		return outcome(func() {
			if m.notice == shown {
				m.notice = notice{}
			}
		})
	}))
}

func (m *model) openFirst() {
	feed, id := m.feed, m.options.Session
	// As in a debugger, breakpoints are run to from the start.
	fromStart := id == 0 && len(m.breakpoints) > 0 && !m.options.Live && m.options.Step == 0
	wanted := func(t *record.Timeline) (record.Ref, bool) {
		if fromStart {
			return t.Beyond(record.Ref{}, step.Forward)
		}
		if r, ok := t.Named(id); ok || id != 0 && !t.Complete {
			return r, ok
		}
		return t.Newest()
	}
	m.await("Waiting for the first session", func(ctx context.Context) outcome {
		t := feed.Await(ctx, func(t *record.Timeline) bool {
			_, ok := wanted(t)
			return ok || t.Complete
		})
		if t == nil {
			return nil
		}
		r, ok := wanted(t)
		if !ok {
			return func() { m.fail(errors.New(cmp.Or(t.Damage, t.Lost, "there is no session to show"))) }
		}
		s, err := loadFrom(ctx, feed, r, step.Backward, nil)
		if s == nil {
			s, err = loadFrom(ctx, feed, r, step.Forward, nil)
		}
		return func() { m.begin(s, err) }
	})
}

func (m *model) fail(err error) {
	m.failure, m.work.keys = err, nil
	m.quit()
}

func (m *model) begin(s *record.Session, err error) {
	if s == nil {
		m.fail(err)
		return
	}
	m.timeline = m.feed.Timeline()
	m.show(s)
	m.announceNews()
	switch {
	case m.timeline.Damage != "":
		m.warn("%s", m.timeline.Damage)
	case err != nil:
		m.warn("%v", err)
	case s.Session.Check != nil && !s.Session.Check.Agrees():
		m.warn("%s", narrate.Check(s.Session.Check))
	}
	switch {
	case len(m.breakpoints) > 0:
		m.runToFirst()
	case m.options.Step > 0:
		m.openStep()
	case m.options.Live:
		m.follow(s.Ref)
	}
}

// loadFrom loads r or else the nearest session in direction d that can be
// read. The error is r's, also when another session stands in.
func loadFrom(ctx context.Context, feed *record.Feed, r record.Ref, d step.Direction, near *record.Session) (*record.Session, error) {
	t := feed.Timeline()
	s, failure := t.Load(r, near)
	if failure == nil {
		return s, nil
	}
	// Damage is found by reading, and belongs in the timeline.
	defer feed.Refresh()
	for r, ok := t.Beyond(r, d); ok && ctx.Err() == nil; r, ok = t.Beyond(r, d) {
		if s, err := t.Load(r, near); err == nil {
			return s, failure
		}
	}
	return nil, failure
}

// show makes s the session of the overview and the stepper.
func (m *model) show(s *record.Session) {
	if s == m.session {
		return
	}
	m.session = s
	m.overview.show()
	m.stepper.show()
	m.fetchResults()
}

// fetchResults reads what became of the session's binds and evictions, which
// a scheduler records later than the session.
func (m *model) fetchResults() {
	s := m.session
	at := m.timeline.Entry(s.Ref)
	if at < 0 || !s.Session.Origin.Kind.Recorded() {
		return
	}
	if decided := m.timeline.Entries[at].Summary; len(m.stepper.at.Results) >= decided.Binds+decided.Evictions {
		return
	}
	m.spawn(m.ctx, func() outcome {
		results, err := s.Results()
		return func() {
			if err == nil && m.session == s {
				m.overview.at.Results, m.stepper.at.Results = results, results
				m.stepper.refresh()
			}
		}
	})
}

// visit holds the view on a session, or on the next readable one in direction
// d, and then calls arrived.
func (m *model) visit(r record.Ref, d step.Direction, arrived func()) {
	m.hold()
	if r == m.session.Ref {
		arrived()
		return
	}
	feed, near := m.feed, m.session
	m.await(fmt.Sprintf("Loading session %d", r.ID), func(ctx context.Context) outcome {
		s, err := loadFrom(ctx, feed, r, d, near)
		return func() {
			m.takeTimeline()
			if s != nil {
				m.show(s)
				arrived()
			}
			if err != nil {
				m.warn("%v", err)
			}
		}
	})
}

// changeSession goes to the next or previous session: with distinct, the next one
// that does not repeat this one.
func (m *model) changeSession(d step.Direction, distinct bool, arrived func()) {
	r, ok := m.timeline.Beside(m.session.Ref, d)
	if distinct {
		r, ok = m.timeline.Beyond(m.session.Ref, d)
	}
	switch {
	case ok:
		m.visit(r, d, arrived)
	case d == step.Forward && m.timeline.Damage != "":
		m.warn("%s", m.timeline.Damage)
	case distinct:
		m.say("No %s session differs from this one.", ordinal(d))
	default:
		m.say("There is no %s session.", ordinal(d))
	}
}

func ordinal(d step.Direction) string {
	if d == step.Forward {
		return "later"
	}
	return "earlier"
}

// stay ends a change of session on the overview or the stepper, whichever
// was nearer.
func (m *model) stay() {
	for m.top() != m.overview.screen && m.top() != m.stepper.screen {
		m.pop()
	}
}
