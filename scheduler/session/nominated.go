package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// NotePrePredicate keeps what task's pre-predicates leave for a later test of its nominated node. Filter does so itself.
func (t *Table) NotePrePredicate(task *Task) {
	if task.Pod.Status.NominatedNodeName == "" {
		return
	}
	t.catchUp()
	task.prepared, task.counted = true, nil
	n := t.s.NodeNamed(task.Pod.Status.NominatedNodeName)
	for _, rule := range t.rules {
		if _, counting := rule.Rule.(Counting); counting && n != nil {
			task.counted = append(task.counted, lists.First(rule.Refuse(n, nil), 1)...)
		}
	}
}

// TestNominated reports whether the rules pass task's nominated node and, if not,
// whether an eviction could change that. Volcano does not run the pre-predicates
// first: it has the counts of their last run or, if there was none, gets an error
// (actions/preempt/preempt.go, taskEligibleToPreempt).
func (t *Table) TestNominated(task *Task, n *Node) (passes, mayResolve bool) {
	if objections := t.Objections(n); t.s.Profile.SoundRules {
		return len(objections) == 0, resolvable(objections)
	}
	for _, m := range t.s.plugins.predicates {
		preparer, stale := m.impl.(Preparer)
		stale = stale && preparer.NeedsPrePredicate()
		var reasons trace.Refusal
		for _, rule := range t.rules {
			if _, counting := rule.Rule.(Counting); rule.plugin == m.name && (!counting || !stale) {
				reasons = append(reasons, lists.First(rule.Refuse(n, nil), 1)...)
			}
		}
		switch {
		case stale && !task.prepared:
			return false, !slices.ContainsFunc(reasons, precedesPreparedFilters)
		case stale:
			reasons = append(reasons, task.counted...)
		}
		if len(reasons) > 0 {
			return false, !slices.ContainsFunc(reasons, func(r trace.Reason) bool { return !r.Resolvable })
		}
	}
	return true, true
}

func precedesPreparedFilters(r trace.Reason) bool {
	return r.Code == trace.CodeCordoned || r.Code == trace.CodeNodeSelector || r.Code == trace.CodeTaint
}
