package tui

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect/seek"
)

// marking is the search for the stops in the session that the stepper shows.
type marking struct {
	// done is closed once stops is set.
	done  chan struct{}
	stops seek.Stops
	stop  context.CancelFunc
}

// markStops finds where the breakpoints stop in the session: at once if that is
// quick, else in the background.
func (s *stepper) markStops() {
	const quickTests = 100_000
	if s.marking != nil {
		s.marking.stop()
	}
	s.marking, s.tree.Stops = nil, nil
	breakpoints, scene := s.m.breakpoints, s.at.Scene()
	if seek.Cheap(breakpoints) && len(breakpoints)*scene.Len() <= quickTests {
		s.tree.Stops, _ = scene.Stops(s.m.ctx, breakpoints)
		return
	}
	ctx, stop := context.WithCancel(s.m.ctx)
	search := &marking{done: make(chan struct{}), stop: stop}
	s.marking = search
	s.m.spawn(ctx, func() outcome {
		search.stops, _ = scene.Stops(ctx, breakpoints)
		close(search.done)
		return func() { s.marked(search) }
	})
}

func (s *stepper) marked(search *marking) {
	if s.marking == search {
		search.stop()
		s.marking, s.tree.Stops = nil, search.stops
	}
}

// withStops makes a move that needs the session's stops, as soon as they are known.
func (s *stepper) withStops(move func()) {
	search := s.marking
	if search == nil {
		move()
		return
	}
	s.m.hold()
	s.m.await("Testing the breakpoints on this session", func(ctx context.Context) outcome {
		select {
		case <-search.done:
		case <-ctx.Done():
		}
		return func() {
			s.marked(search)
			s.withStops(move)
		}
	})
}
