package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A tableRule is a rule in its place among those of all plugins.
type tableRule struct {
	Rule
	plugin string
	// first is set for a plugin's first rule.
	first, regional bool
}

// A ruling is what the rules say of the nodes of a region. It holds for each
// that passes the first few of the table's nodeRules. The zero value is none.
type ruling struct {
	fit       trace.Fit
	nodeRules int16
	known     bool
}

type ruleFollower struct {
	Follower
	regional bool
}

func (t *Table) gatherRules(task *Task) {
	var keys []string
	concluded := false
	for _, m := range t.s.plugins.predicates {
		var rules []Rule
		verdict := trace.Verdict{Outcome: trace.NotAsked}
		if t.rejection == nil {
			rules, verdict = m.impl.Rules(task)
		}
		verdict.Plugin, verdict.Tier = m.name, m.tier
		t.verdicts = append(t.verdicts, verdict)
		if verdict.Outcome == trace.Reject {
			t.rejection = &verdict
		}
		if concluded {
			continue
		}
		concluder, ok := m.impl.(Concluder)
		concluded = ok && concluder.Concludes()
		for i, rule := range rules {
			if late, ok := rule.(Late); ok {
				t.late = append(t.late, tableRule{Rule: late.Rule, plugin: m.name})
				continue
			}
			own, regional := regionKeys(rule)
			if regional = regional && !t.s.Options.Unshared; regional {
				keys = append(keys, own...)
			} else {
				t.nodeRules = append(t.nodeRules, rule)
			}
			t.rules = append(t.rules, tableRule{rule, m.name, i == 0, regional})
			if follower, ok := rule.(Follower); ok {
				t.followers = append(t.followers, ruleFollower{follower, regional})
			}
		}
	}
	regions := t.s.regionsBy(keys)
	t.regionOf, t.rulings = regions.of, blank(t.rulings, regions.count)
}

// filter brings the fits of the stale rows up to date.
func (t *Table) filter() {
	for id := range t.stale.all() {
		ruled := t.rulings[t.regionOf[id]]
		fit := ruled.fit
		if !ruled.known || !t.sound.has(id) {
			fit = t.test(t.s.Nodes[id])
			t.sound.set(id, fit == trace.FitsIdle && t.shape.mode < Preempting)
		}
		if fit != t.fits[id] {
			t.setFit(id, fit)
		}
	}
}

func (t *Table) test(n *Node) trace.Fit {
	mode := t.shape.mode
	if mode == Placing {
		if dim := t.demand.Lacking(n.Future); dim >= 0 {
			return t.s.tables.refusals.lackOf(dim)
		}
	}
	switch fit := t.rule(n); {
	case fit.Refused():
		return fit
	case t.backfillOverbooks(n.Future):
		return t.s.tables.refusals.lackOf(vector.Pods)
	case mode < Preempting && !t.fitsNow(n):
		return trace.FitsLater
	}
	return trace.FitsIdle
}

// rule returns the rules' refusal of n, or FitsIdle.
func (t *Table) rule(n *Node) trace.Fit {
	ruled := &t.rulings[t.regionOf[n.ID]]
	if ruled.known && !slices.ContainsFunc(t.nodeRules[:ruled.nodeRules], func(r Rule) bool { return len(r.Refuse(n, t.reasons[:0])) > 0 }) {
		return ruled.fit
	}
	reasons, nodeRules, regional := t.objections(n)
	fit := trace.FitsIdle
	if t.shape.mode < Preempting || !resolvable(reasons) {
		fit = t.s.tables.refusals.of(reasons...)
	}
	if regional {
		*ruled = ruling{fit, int16(nodeRules), true}
	}
	return fit
}

// fitsNow reports whether a pod that passes on n may be bound there at once.
func (t *Table) fitsNow(n *Node) bool {
	return (t.shape.mode != Placing || t.demand.Fits(n.Idle)) && !t.backfillOverbooks(n.Idle) && t.firm.objection(n) == ""
}

// Objections returns the reasons of the first plugin that refuses n, up to
// the first that no eviction could lift. They are valid until the next call.
func (t *Table) Objections(n *Node) trace.Refusal {
	t.catchUp()
	reasons, _, _ := t.objections(n)
	return reasons
}

// objections also returns how many of nodeRules it asked, and whether all those passed.
func (t *Table) objections(n *Node) (reasons trace.Refusal, nodeRules int, regional bool) {
	reasons, regional = t.reasons[:0], true
	for i := range t.rules {
		rule, before := &t.rules[i], len(reasons)
		if rule.first && before > 0 && !t.s.Profile.GoesOnAfterCounts {
			break
		}
		nodeRules += lists.OneIf(!rule.regional)
		if reasons = rule.Refuse(n, reasons); len(reasons) == before {
			continue
		}
		reasons = reasons[:before+1]
		reasons[before].Plugin, t.reasons, regional = rule.plugin, reasons, regional && rule.regional
		if t.endsFilters(reasons[before]) {
			break
		}
	}
	return reasons, nodeRules, regional
}

func (t *Table) endsFilters(reason trace.Reason) bool {
	p := t.s.Profile
	if !p.StopsAtFirstFilter || !reason.Resolvable {
		return !reason.Resolvable
	}
	return reason.Code != trace.CodeTooManyPods && (reason.Code != trace.CodeVolumeCount || !p.GoesOnAfterCounts)
}

// PassesAsCounted reports whether every rule passes n as it is now, but with
// the counts that the [Counting] rules had at the last Filter.
func (t *Table) PassesAsCounted(n *Node) bool {
	if t.s.Profile.SoundRules {
		t.catchUp()
	}
	reasons, _, _ := t.objections(n)
	return len(reasons) == 0
}

func (t *Table) setFit(id int32, fit trace.Fit) {
	was := t.fits[id]
	if missing := int(fit-untested) + 1 - len(t.counts); missing > 0 {
		t.counts = append(t.counts, make([]int32, missing)...)
	}
	t.counts[was-untested]--
	t.counts[fit-untested]++
	t.fits[id], t.regrouped = fit, true
	if (was.Refused() || fit.Refused()) && (t.tallies != nil || t.finals != nil) {
		t.tallies, t.finals = nil, nil
	}
	t.refused.set(id, fit.Refused())
	t.unrecorded.set(id, true)
}
