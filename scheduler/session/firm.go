package session

import (
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// firmRules are a table's rules once more, in the [Firm] outlook. A node that
// fails only these fits later, like one whose room is still being freed.
// A nil *firmRules passes every node.
type firmRules struct {
	rules   []Rule
	scratch trace.Refusal
}

// needsFirmRules spares most sessions the second set of rules: until a pod is
// evicted, pipelined or held, it would say what the first does.
func (t *Table) needsFirmRules() bool {
	return t.s.diverged && t.s.Profile.FirmBinds && t.shape.mode < Preempting && t.rejection == nil
}

func (s *Session) firmRules(t *Task) *firmRules {
	firm := &firmRules{}
	for _, m := range s.plugins.predicates {
		if predicate, ok := m.impl.(FirmPredicate); ok {
			firm.rules = append(firm.rules, predicate.FirmRules(t)...)
		}
	}
	return firm
}

func (f *firmRules) follow(change Change) (elsewhere bool) {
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

func (f *firmRules) pass(n *Node) bool {
	if f == nil {
		return true
	}
	for _, rule := range f.rules {
		f.scratch = rule.Refuse(n, f.scratch[:0])
		if len(f.scratch) > 0 {
			return false
		}
	}
	return true
}

// backfillOverbooks tests the one resource that a pod without requests takes.
// Volcano leaves that to the plugin predicates, which sees no evicted pod (plugins/predicates/predicates.go, Predicate).
func (t *Table) backfillOverbooks(free vector.Vector) bool {
	return t.shape.mode == Backfilling && t.s.Profile.FirmBinds && free[vector.Pods] < 1
}
