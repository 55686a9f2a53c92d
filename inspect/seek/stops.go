package seek

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/vcdebug/vcdebug/internal/text"
)

// Stop is a step at which a breakpoint stops.
type Stop struct {
	// Step is an index into the session's events. People count from 1.
	Step int
	// Breakpoint is a position in the list that was searched for.
	Breakpoint int
	// Why is what a trigger has to add, if anything.
	Why string
	// Failure, if set, says why it is not known whether the breakpoint holds here.
	Failure string
}

// Stops are ordered by step, and then by breakpoint.
type Stops []Stop

// At returns the stop of the first breakpoint that has one at a step.
func (s Stops) At(step int) (Stop, bool) {
	if at := s.from(step); at < len(s) && s[at].Step == step {
		return s[at], true
	}
	return Stop{}, false
}

// Between returns the first stop on the way from one step to another, both
// left out, or -1.
func (s Stops) Between(from, to int) int {
	if at := s.from(from + 1); at < len(s) && s[at].Step < to {
		return s[at].Step
	}
	if at := s.from(from) - 1; at >= 0 && s[at].Step > to {
		return s[at].Step
	}
	return -1
}

func (s Stops) from(step int) int {
	return sort.Search(len(s), func(at int) bool { return s[at].Step >= step })
}

// Stops returns every stop of the breakpoints in the session. Its error is that of ctx.
func (s *Scene) Stops(ctx context.Context, breakpoints []Breakpoint) (Stops, error) {
	var stops Stops
	for at, b := range breakpoints {
		m := newMatcher(b, s)
		for i := 0; i < s.Len() && (i%1024 != 0 || ctx.Err() == nil); i++ {
			if !m.stopsAt(i) {
				continue
			}
			if stop, ok := m.triggered(ctx, i); ok {
				stop.Breakpoint = at
				stops = append(stops, stop)
			}
		}
	}
	if len(breakpoints) > 1 {
		slices.SortStableFunc(stops, func(a, b Stop) int { return cmp.Compare(a.Step, b.Step) })
	}
	return stops, ctx.Err()
}

// triggered asks the triggers about a step that meets the terms. Each is
// prepared only once a step gets as far as it.
func (m *matcher) triggered(ctx context.Context, i int) (Stop, bool) {
	stop := Stop{Step: i}
	for at, trigger := range m.triggers {
		if at == len(m.tests) {
			test, err := trigger.In(ctx, m.scene)
			if err != nil {
				// Once is enough to say that the session cannot be tested.
				m.tests = append(m.tests, func(int) (bool, string, error) { return false, "", nil })
				return Stop{Step: i, Failure: err.Error()}, true
			}
			m.tests = append(m.tests, test)
		}
		switch stops, why, err := m.tests[at](i); {
		case err != nil:
			return Stop{Step: i, Failure: err.Error()}, true
		case !stops:
			return Stop{}, false
		default:
			stop.Why = text.Colon(stop.Why, why)
		}
	}
	return stop, true
}
