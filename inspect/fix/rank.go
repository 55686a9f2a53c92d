package fix

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// A finding is a plan that works.
type finding struct {
	*trial
	harm harm
	// cutShort is set if a lesser plan was left untried.
	cutShort bool
	// ahead is as in a candidate.
	ahead []string
	// chance counts the other seeds that were tried, and those under which it worked.
	chance inspect.Chance
}

func (f *finding) isLucky() bool { return f.chance.Placed < f.chance.Tried }

func (f *finding) cost() cost {
	return f.harm.cost() + f.plan.cost() + costChance*cost(lists.OneIf(f.isLucky()))
}

func (f *finding) isLastResort() bool {
	return f.harm.thrashes() || slices.ContainsFunc(f.plan, func(m move) bool { return m.lastResort }) ||
		slices.ContainsFunc(f.harm.objections, func(o objection) bool { return o.lastResort })
}

// isSane reports whether it gets the whole job going, in a way that an admin might choose.
func (f *finding) isSane() bool { return f.outcome != inspect.Partial && !f.isLastResort() }

// contains reports whether it does all that another does, and gains nothing by the rest.
func (f *finding) contains(other *finding) bool {
	return f.plan.covers(other.plan) && other.isAsGoodAs(f)
}

func (f *finding) isAsGoodAs(other *finding) bool {
	return (f.outcome != inspect.Partial || other.outcome == inspect.Partial) && (!f.isLastResort() || other.isLastResort())
}

// rank puts the best findings first, and drops those that add nothing: one that
// contains a smaller one, and a variant of a better one.
func (s *search) rank() {
	slices.SortStableFunc(s.found, func(a, b *finding) int { return cmp.Or(s.class(a)-s.class(b), cmp.Compare(a.cost(), b.cost())) })
	var kept []*finding
	for _, f := range s.found {
		smaller := func(other *finding) bool { return f.contains(other) && !other.contains(f) }
		outdoes := func(better *finding) bool {
			return f.contains(better) || slices.ContainsFunc(better.plan, f.plan.gist().isVariantOf)
		}
		if !slices.ContainsFunc(s.found, smaller) && !slices.ContainsFunc(kept, outdoes) {
			kept = append(kept, f)
		}
	}
	s.found = kept
}

// class orders findings before their cost does. It is 0 for one that is sane and verified.
func (s *search) class(f *finding) int {
	return 4*lists.OneIf(f.isLastResort()) + 2*lists.OneIf(s.caveat(f.trial) != "") + lists.OneIf(f.outcome == inspect.Partial)
}

// placeOf returns how many findings go before a piece of advice. An admin would try it
// before a last resort, a dearer fix that is not verified either, and one that adds to
// it only to spare the job a wait.
func (s *search) placeOf(advice move) int {
	for i, f := range s.found {
		if f.isLastResort() || s.caveat(f.trial) != "" && f.cost() > advice.cost || advice.leavesWaiting != nil && f.plan.index(advice.sets) >= 0 {
			return i
		}
	}
	return len(s.found)
}

// dropPoorFixes drops last resorts and partial fixes, if no job need be removed or crippled
// to avoid them. Where the whole answer is in doubt, a fix need not be verified to count.
// Nor is a correction advised that a good fix makes.
func (s *search) dropPoorFixes() {
	if slices.ContainsFunc(s.found, func(f *finding) bool {
		return f.isSane() && f.cost() < costStopLower && cmp.Or(s.caveat(f.trial), s.answer.Doubt) == s.answer.Doubt
	}) {
		s.found = lists.Filter(s.found, (*finding).isSane)
		s.advice = slices.DeleteFunc(s.advice, func(m move) bool { return m.lastResort })
	}
	if slices.ContainsFunc(s.found, func(f *finding) bool { return f.isSane() && f.cost() < costCrippling && f.plan.index(spelling) >= 0 }) {
		s.advice = slices.DeleteFunc(s.advice, func(m move) bool { return m.sets == spelling })
	}
}
