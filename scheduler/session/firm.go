package session

import (
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// otherRules are a table's rules once more, in another outlook. A node that fails
// only the [Firm] ones fits later, like one whose room is still being freed.
// A nil *otherRules passes every node.
type otherRules struct {
	rules   []Rule
	scratch trace.Refusal
}

// needsFirmRules spares most sessions the second set of rules: until a pod is
// evicted, pipelined or held, it would say what the first does.
func (t *Table) needsFirmRules() bool {
	return t.s.diverged && t.s.Profile.FirmBinds && t.shape.mode < Preempting && t.rejection == nil
}

func (s *Session) rulesIn(outlook Outlook, t *Task) *otherRules {
	other := &otherRules{}
	for _, m := range s.plugins.predicates {
		if predicate, ok := m.impl.(FirmPredicate); ok {
			other.rules = append(other.rules, predicate.RulesIn(outlook, t)...)
		}
	}
	return other
}

func (f *otherRules) follow(change Change) (elsewhere bool) {
	if f == nil {
		return false
	}
	for _, rule := range f.rules {
		if follower, ok := rule.(Follower); ok {
			elsewhere = follower.Follow(change) || elsewhere
		}
	}
	return elsewhere
}

// objection returns the first rule that refuses n, if any.
func (f *otherRules) objection(n *Node) trace.Code {
	if f == nil {
		return ""
	}
	for _, rule := range f.rules {
		f.scratch = rule.Refuse(n, f.scratch[:0])
		if len(f.scratch) > 0 {
			return f.scratch[0].Code
		}
	}
	return ""
}

// backfillOverbooks tests the one resource that a pod without requests takes.
// Volcano leaves that to the plugin predicates, which sees no evicted pod (plugins/predicates/predicates.go, Predicate).
func (t *Table) backfillOverbooks(free vector.Vector) bool {
	return t.shape.mode == Backfilling && t.s.Profile.FirmBinds && free[vector.Pods] < 1
}
