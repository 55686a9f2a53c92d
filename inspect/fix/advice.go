package fix

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A simulated job never ends, so no trial shows that a job runs once it has waited its
// turn. The plans that get it that far are kept as advice.

// adviseEndOfDeadlock keeps a removal that fails only because another party goes first.
func (s *search) adviseEndOfDeadlock(t *trial) {
	if helped := s.helped(t); len(t.plan) == 1 && t.plan[0].endsDeadlock && t.outcome == "" && t.refusal == nil && len(helped) > 0 {
		s.advise(t.plan, "The room then goes first to "+text.List(helped, maxNames)+", and this job starts only after that.")
	}
}

// adviseRepairAlone keeps the first plan of mere repairs after which a job that was stuck only waits.
func (s *search) adviseRepairAlone(now situation) {
	if s.answer.Waiting != inspect.NoHelp || now.answer == nil || now.answer.State != inspect.Pending || now.answer.Actor != inspect.Nobody {
		return
	}
	isNoRepair := func(m move) bool {
		remains := slices.ContainsFunc(now.answer.Causes, func(c inspect.Cause) bool { return c.Code == m.origin.cause.Code })
		return remains || m.cost > costLimit || m.victims != nil
	}
	if slices.ContainsFunc(now.plan, isNoRepair) || slices.ContainsFunc(s.advice, func(m move) bool { return m.leavesWaiting }) {
		return
	}
	s.advise(now.plan, "The job then only waits its turn: "+now.answer.Verdict+".")
}

// advise turns a plan that leaves the job waiting into one piece of advice.
func (s *search) advise(p plan, then string) {
	advice := move{sets: p[0].sets, words: p.words(), cost: p.cost(), leavesWaiting: true, notes: []string{then}, unproved: func(d *draft.Draft) {
		for _, m := range p {
			m.apply(d)
		}
	}}
	for _, m := range p {
		advice.harm, advice.notes = append(advice.harm, m.harm...), append(advice.notes, m.notes...)
	}
	s.advice = append(s.advice, advice)
}
