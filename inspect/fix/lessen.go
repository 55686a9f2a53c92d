package fix

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// works tries a lesser plan, which becomes the finding's if the outcome stays.
func (s *search) works(ctx context.Context, f *finding, p plan) bool {
	t, taken := s.try(ctx, p)
	if !taken {
		f.cutShort = true
		return false
	}
	if t.outcome != f.outcome && t.outcome != inspect.Runs {
		return false
	}
	lesser := finding{trial: t, harm: s.harmOf(t)}
	if !lesser.isAsGoodAs(f) {
		return false
	}
	f.trial, f.harm = t, lesser.harm
	return true
}

// spareBystanders leaves a plan only the running jobs that it cannot do without.
// It reports whether there were trials enough to show that of each.
func (s *search) spareBystanders(ctx context.Context, f *finding) bool {
	for _, m := range lists.Filter(f.plan, func(m move) bool { return m.stops }) {
		if !s.dropMove(ctx, f, m.sets) {
			s.dropVictims(ctx, f, m.sets)
		}
	}
	s.cutShort = s.cutShort || f.cutShort
	return !f.cutShort
}

// lessen drops the other moves and victims that a plan can do without, and
// lowers each amount as far as the outcome stays.
func (s *search) lessen(ctx context.Context, f *finding) {
	rest := lists.Filter(f.plan, func(m move) bool { return !m.stops })
	for _, m := range slices.Backward(rest) {
		s.dropMove(ctx, f, m.sets)
	}
	for _, m := range lists.Filter(rest, func(m move) bool { return f.plan.index(m.sets) >= 0 }) {
		if m.amount != nil {
			s.lowerAmount(ctx, f, m.amount)
		}
		s.dropVictims(ctx, f, m.sets)
	}
}

func (s *search) dropMove(ctx context.Context, f *finding, sets setting) bool {
	return len(f.plan) > 1 && s.works(ctx, f, lists.Filter(f.plan, func(m move) bool { return m.sets != sets }))
}

func (s *search) dropVictims(ctx context.Context, f *finding, sets setting) {
	current := func() move { return f.plan[f.plan.index(sets)] }
	for i := len(current().victims) - 1; i >= 0 && len(current().victims) > 1 && !f.cutShort; i-- {
		s.works(ctx, f, f.plan.with(current().sparing(i)))
	}
}

func (s *search) lowerAmount(ctx context.Context, f *finding, r *searchRange) {
	// An estimate is often right, so the amount just below it goes first.
	fails, passes := r.least-1, r.value
	for next := passes - 1; next > fails && !f.cutShort; next = (fails + passes) / 2 {
		if s.works(ctx, f, f.plan.with(r.at(next))) {
			passes = next
		} else {
			fails = next
		}
	}
}

// tryOtherSeeds finds out whether a plan relies on how ties between nodes fall.
func (s *search) tryOtherSeeds(ctx context.Context, f *finding) {
	const seeds = 3
	if s.goal.foreign || s.goal.podless {
		return
	}
	if s.budget.isSpent() {
		s.cutShort = true
		return
	}
	ahead, ctx := newLookahead(ctx)
	defer ahead.end()
	var trials []*trial
	for i := range uint64(seeds) {
		trials = append(trials, s.prepare(ctx, f.plan, s.input.Seed+1+i, s.budget.forTrial()))
	}
	for i, t := range trials {
		for _, next := range lists.First(trials[i:], ahead.steps)[1:] {
			ahead.begin(next.play)
		}
		if !s.take(ctx, t) {
			s.cutShort = true
			return
		}
		f.chance.Tried++
		f.chance.Placed += lists.OneIf(t.outcome == f.outcome || t.outcome == inspect.Runs)
	}
}
