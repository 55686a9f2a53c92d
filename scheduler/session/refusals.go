package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// refusals numbers the lists of reasons that occur in a session.
type refusals struct {
	list []trace.Refusal
	// next leads from a list to that list with one more reason.
	next map[extension]trace.Fit
	// recent holds the last answers, since most nodes get one of a few.
	recent []trace.Fit
	// shortage holds, by dimension, the refusal for lack of it, or FitsIdle.
	shortage []trace.Fit
	space    *vector.Space
}

const recentRefusals = 6

type extension struct {
	of trace.Fit
	by trace.Reason
}

func newRefusals(space *vector.Space) refusals {
	return refusals{
		next: map[extension]trace.Fit{}, space: space,
		shortage: slices.Repeat([]trace.Fit{trace.FitsIdle}, space.Len()),
	}
}

// Refusals returns the lists of reasons so far, by their number. They never change.
func (s *Session) Refusals() []trace.Refusal { return s.tables.refusals.list }

// of returns the number of a list of reasons, or FitsIdle for none.
func (r *refusals) of(reasons ...trace.Reason) trace.Fit {
	fit := trace.FitsIdle
	if len(reasons) == 0 {
		return fit
	}
	for _, known := range slices.Backward(r.recent) {
		if slices.Equal(r.list[known], reasons) {
			return known
		}
	}
	// The new beginnings of a list share one copy, or a long list would cost its square.
	var kept trace.Refusal
	for i, reason := range reasons {
		longer, known := r.next[extension{fit, reason}]
		if !known {
			longer = trace.Fit(len(r.list))
			if kept == nil {
				kept = slices.Clone(reasons)
			}
			r.next[extension{fit, reason}], r.list = longer, append(r.list, kept[:i+1:i+1])
		}
		fit = longer
	}
	if len(r.recent) == recentRefusals {
		r.recent = slices.Delete(r.recent, 0, 1)
	}
	r.recent = append(r.recent, fit)
	return fit
}

func (r *refusals) lackOf(dim int) trace.Fit {
	if !r.shortage[dim].Refused() {
		r.shortage[dim] = r.of(r.shortageReason(dim))
	}
	return r.shortage[dim]
}

func (r *refusals) shortageReason(dim int) trace.Reason {
	return trace.Reason{Code: trace.CodeInsufficient, Subject: string(r.space.Name(dim)), Resolvable: true}
}

// final reports whether no eviction could lift a refusal.
func (r *refusals) final(fit trace.Fit) bool { return fit.Refused() && !resolvable(r.list[fit]) }

func resolvable(reasons trace.Refusal) bool {
	return len(reasons) == 0 || reasons[len(reasons)-1].Resolvable
}

// cachedFailure stands for a refusal that the error cache replays.
var cachedFailure = trace.Reason{Code: trace.CodeRemembered, Resolvable: true}

// PredicateErrorCache keeps the nodes that failed for a role of a job
// failed for its later pods, whatever has changed since (util/predicate_helper.go, PredicateNodes).
// A nil PredicateErrorCache remembers nothing.
type PredicateErrorCache map[roleKey]bitset

type roleKey struct {
	job  *Job
	role string
}

// NewPredicateErrorCache returns the cache of the named action, which its arguments can turn off.
func (s *Session) NewPredicateErrorCache(action string) PredicateErrorCache {
	if s.Profile.NoErrorCache || !s.Config.ActionArguments(action).Bool("predicateErrorCacheEnable", true) {
		return nil
	}
	return PredicateErrorCache{}
}

func (m PredicateErrorCache) of(s *Session, t *Task) bitset {
	if m == nil || t.Role == "" && !s.Profile.ErrorCacheWithoutRole {
		return nil
	}
	key := roleKey{t.Job, t.Role}
	if m[key] == nil {
		m[key] = newBitset(len(s.Nodes))
	}
	return m[key]
}
