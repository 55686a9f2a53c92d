package tui

import (
	"context"
	"time"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/record"
)

// liveness says whether the view follows a running scheduler or is held.
type liveness struct {
	following bool
	// examined is the last session searched for breakpoints.
	examined record.Ref
	// rearmed is set by a new breakpoint, which a repeat of that session may hit.
	rearmed bool
	// stop ends the catching up that is under way, if any.
	stop context.CancelFunc
}

// hold stops following. The scheduler runs on, and the timeline grows.
func (m *model) hold() {
	if m.live.stop != nil {
		m.live.stop()
	}
	m.live = liveness{}
}

// toggleHold goes on from the session that was held, so that a breakpoint hit meanwhile stops it.
func (m *model) toggleHold() {
	switch {
	case !m.options.Live:
		m.say("This view follows no scheduler; attach does.")
	case m.live.following:
		m.hold()
		m.say("Held. The scheduler runs on; space goes on.")
	default:
		m.follow(m.session.Ref)
	}
}

// follow shows each new session, until one after examined hits a breakpoint.
func (m *model) follow(examined record.Ref) {
	m.hold()
	m.live = liveness{following: true, examined: examined}
	m.push(m.overview.screen)
	m.keepUp()
}

// catchUp skips to the newest session, past any breakpoints on the way.
func (m *model) catchUp() {
	if m.options.Live {
		latest, _ := m.timeline.Latest()
		m.follow(latest)
	} else {
		newest, _ := m.timeline.Newest()
		m.visit(newest, step.Backward, m.arrive)
	}
}

// keepUp moves a view that follows to the newest session, one load at a time.
func (m *model) keepUp() {
	latest, _ := m.timeline.Latest()
	newest, ok := m.timeline.Newest()
	if !ok || !m.live.following || m.live.stop != nil || newest == m.session.Ref {
		return
	}
	examined, searched := m.live.examined, !m.live.rearmed
	ctx, stop := context.WithCancel(m.ctx)
	m.live.stop, m.live.rearmed = stop, false
	t, near, breakpoints, namespace := m.timeline, m.session, m.breakpoints, m.options.Namespace
	m.spawn(ctx, func() outcome {
		if len(breakpoints) > 0 {
			if hit := t.Seek(ctx, examined, searched, step.Forward, breakpoints); hit.Found {
				return func() { m.holdAt(hit) }
			}
		}
		began := time.Now()
		s, err := t.Load(newest, near)
		if err != nil {
			return func() { m.keptUp(ctx, latest, time.Second) }
		}
		answers, err := s.Waiting(ctx, namespace)
		return func() {
			m.overview.diagnosed = diagnosis{s, answers, err}
			m.show(s)
			m.keptUp(ctx, latest, time.Since(began))
		}
	})
}

// keptUp rests for as long as the load took, so that a large cluster does not
// take a whole core, and looks again.
func (m *model) keptUp(ctx context.Context, examined record.Ref, rest time.Duration) {
	m.live.examined = examined
	m.spawn(ctx, func() outcome {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
		}
		return func() {
			m.live.stop()
			m.live.stop = nil
			m.keepUp()
		}
	})
}

// holdAt stops at a breakpoint that a new session hit. Whatever the user
// waits for or types at that moment gives way.
func (m *model) holdAt(hit record.Hit) {
	if m.work.busy() {
		m.work.cancel()
	}
	m.work, m.prompt = work{}, nil
	m.stopAt(hit, step.Forward)
}
