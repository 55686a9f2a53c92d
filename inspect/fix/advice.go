package fix

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
)

// advise keeps a move that no trial can judge. before is the plan that led to it.
func (s *search) advise(m move, before plan) {
	if s.advice.index(m.sets) >= 0 {
		return
	}
	if len(before) > 0 {
		m = m.noting("It comes after another change: " + before.words() + ".")
	}
	s.advice = append(s.advice, m)
}

// A simulated job never ends, so no trial shows that a job runs once it has waited its
// turn. The plans that get it that far are kept as advice.

// adviseEndOfDeadlock keeps a removal that fails only because another party goes first.
func (s *search) adviseEndOfDeadlock(t *trial) {
	if len(t.plan) > 1 || !t.plan[0].endsDeadlock || t.outcome != "" || t.refusal != nil {
		return
	}
	if helped := s.helped(t); len(helped) > 0 {
		s.adviseWaiting(&finding{trial: t, harm: s.harmOf(t)}, "The room then goes first to "+text.List(helped, maxNames)+", and this job starts only after that.")
	}
}

// adviseSpelling keeps the correction of a configuration that Volcano refuses, which is due even if the job needs more.
func (s *search) adviseSpelling(t *trial) {
	if t.plan.isOnly(spelling) && t.outcome == "" && t.refusal == nil && t.sim != nil {
		s.adviseWaiting(&finding{trial: t, harm: s.harmOf(t)}, "That alone does not start the job.")
	}
}

// adviseRepairAlone keeps the first plan of mere repairs after which a job that was stuck only waits.
func (s *search) adviseRepairAlone(t *trial, now situation) {
	if s.answer.Waiting != inspect.NoHelp || t.outcome != "" || t.refusal != nil ||
		now.answer == nil || now.answer.State != inspect.Pending || now.answer.Actor != inspect.Nobody {
		return
	}
	isNoRepair := func(m move) bool {
		remains := slices.ContainsFunc(now.answer.Causes, func(c inspect.Cause) bool { return c.Code == m.origin.cause.Code })
		return remains || m.cost > costLimit || m.victims != nil
	}
	if slices.ContainsFunc(t.plan, isNoRepair) || slices.ContainsFunc(s.advice, func(m move) bool { return m.leavesWaiting != nil }) {
		return
	}
	// The harm is that of the nodes which it then waits for.
	if now.cause = now.answer.Root(); now.cause != nil && now.pod() != nil {
		for _, n := range now.usableNodes() {
			t.landed[n.Node.Name]++
		}
	}
	if f := (&finding{trial: t, harm: s.harmOf(t)}); !f.isLastResort() && f.harm.cost() < costEviction {
		s.adviseWaiting(f, "The job then only waits its turn: "+now.answer.Verdict+".")
	}
}

func (s *search) adviseWaiting(f *finding, then string) {
	s.advice = append(s.advice, move{sets: f.plan[0].sets, words: f.plan.words(), cost: f.cost(), leavesWaiting: f, notes: []string{then}})
}
