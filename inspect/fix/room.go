package fix

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// manyTrials is the number after which a search without a sane fix turns to [search.addRoom].
const manyTrials = 64

// addsRoom reports whether a move takes nothing from anybody, so that more of it never keeps a job from running.
func (m move) addsRoom() bool {
	return m.sets == capabilities || m.idea == moreNodes && !m.lastResort
}

// addRoom raises the capabilities in the way and adds nodes, all at once and again, until the job runs.
// In a full cluster others take each gain, so that rounds of single moves would not get there.
func (s *search) addRoom(ctx context.Context, failed []candidate) {
	c, found := lists.Find(failed, func(c candidate) bool { return !c.detour && c.onlyAddsRoom() })
	known := len(s.found)
	for step := 0; found && step < maxMoves && !s.budget.isSpent(); step++ {
		now, work := s.situationAfter(ctx, c.trial)
		if s.pay(work); now.answer == nil {
			break
		}
		next := candidate{plan: c.plan, ahead: slices.Concat(c.ahead, s.helped(c.trial))}
		var added plan
		for _, proposed := range s.propose(now, c) {
			m := proposed.newest
			if p := next.plan.with(m); m.addsRoom() && !slices.ContainsFunc(added, m.isVariantOf) && len(p) <= maxMoves {
				next.plan, added = p, append(added, m)
			}
		}
		if len(added) == 0 {
			break
		}
		// A round may have seen it fail, but has not kept its trial.
		if next.trial = s.prepare(ctx, next.plan, s.input.Seed, s.budget.forTrial()); s.tried[next.trial.fingerprint()] == "" {
			delete(s.tried, next.trial.fingerprint())
		}
		c, found = lists.Find(s.tryAll(ctx, []candidate{next}), candidate.onlyAddsRoom)
	}
	// The amounts are generous, and further rounds may leave no trials to cut them.
	for _, f := range s.found[known:] {
		if f.isSane() {
			s.lessen(ctx, f)
			s.cutShort, f.cutShort = s.cutShort || f.cutShort, false
		}
	}
}

// onlyAddsRoom reports whether its plan does nothing else, but for what every fix must.
func (c candidate) onlyAddsRoom() bool {
	return !slices.ContainsFunc(c.plan, func(m move) bool { return !m.addsRoom() && !m.origin.cause.Permanent() })
}
