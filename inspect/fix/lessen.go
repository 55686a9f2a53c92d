package fix

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/inspect"
)

// works tries a lesser plan, which becomes the finding's if the outcome stays.
func (s *search) works(ctx context.Context, f *finding, p plan) bool {
	if !s.budget.spend(ctx, p) {
		f.cutShort = true
		return false
	}
	t := s.try(p, s.input.Seed)
	if t.outcome != f.outcome && t.outcome != inspect.Runs {
		return false
	}
	s.assess(f, t)
	return true
}

// spareBystanders leaves a plan only the running jobs that it cannot do without.
// It reports whether there were trials enough to show that of each.
func (s *search) spareBystanders(ctx context.Context, f *finding) bool {
	for _, m := range filter(f.plan, func(m move) bool { return m.stops }) {
		if !s.dropMove(ctx, f, m.id) {
			s.dropVictims(ctx, f, m.id)
		}
	}
	s.cutShort = s.cutShort || f.cutShort
	return !f.cutShort
}

// lessen drops the other moves and victims that a plan can do without, and
// turns each dial down as far as the outcome stays.
func (s *search) lessen(ctx context.Context, f *finding) {
	rest := filter(f.plan, func(m move) bool { return !m.stops })
	for _, m := range slices.Backward(rest) {
		s.dropMove(ctx, f, m.id)
	}
	for _, m := range filter(rest, func(m move) bool { return f.plan.index(m.id) >= 0 }) {
		if m.dial != nil {
			s.turnDown(ctx, f, m.dial)
		}
		s.dropVictims(ctx, f, m.id)
	}
}

func (s *search) dropMove(ctx context.Context, f *finding, id string) bool {
	return len(f.plan) > 1 && s.works(ctx, f, filter(f.plan, func(m move) bool { return m.id != id }))
}

func (s *search) dropVictims(ctx context.Context, f *finding, id string) {
	current := func() move { return f.plan[f.plan.index(id)] }
	for i := current().victims - 1; i >= 0 && current().victims > 1 && !f.cutShort; i-- {
		s.works(ctx, f, f.plan.with(current().sparing(i)))
	}
}

func (s *search) turnDown(ctx context.Context, f *finding, d *dial) {
	// An estimate is often right, so the amount just below it goes first.
	fails, passes := d.least-1, d.value
	for next := passes - 1; next > fails && !f.cutShort; next = (fails + passes) / 2 {
		if s.works(ctx, f, f.plan.with(d.at(next))) {
			passes = next
		} else {
			fails = next
		}
	}
}
