package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// keptFailures is the number of a task's failed attempts that an abridged
// session keeps whole.
const keptFailures = 5

type attemptRecorder struct {
	failures int
	folded   []trace.Attempt
	// lone holds the lists of a single veto, which most candidates have.
	lone [][]trace.Veto
}

// End ends an attempt, with the code of its failure or with none.
func (v *VictimSelector) End(failure trace.Code) {
	rec := &v.s.rec
	if !rec.on {
		return
	}
	at := rec.open[len(rec.open)-1]
	rec.end()
	outcome := trace.Permit
	if failure != "" {
		outcome = trace.Reject
		rec.attempts.failures++
	}
	if !rec.spend(len(v.tasks)) && failure != "" && failure != trace.CodeEvictedInVain && rec.attempts.failures > keptFailures {
		rec.events = rec.events[:at]
		rec.attempts.fold(failure, 1)
		return
	}
	rec.events[at].Outcome = outcome
	rec.events[at].Detail = &trace.Attempt{Code: failure, Tier: v.tier, Candidates: v.recordCandidates()}
}

// Flush ends the attempts for one task.
func (v *VictimSelector) Flush() {
	rec := &v.s.rec
	for _, folded := range rec.attempts.folded {
		rec.add(trace.Event{Kind: trace.KindAttempt, Outcome: trace.Reject, Detail: &folded})
	}
	rec.attempts.failures, rec.attempts.folded = 0, rec.attempts.folded[:0]
}

func (r *attemptRecorder) fold(failure trace.Code, attempts int32) {
	for i := range r.folded {
		if r.folded[i].Code == failure {
			r.folded[i].Others += attempts
			return
		}
	}
	r.folded = append(r.folded, trace.Attempt{Code: failure, Others: attempts})
}

func (v *VictimSelector) recordCandidates() []trace.Candidate {
	recorded := slices.Grow([]trace.Candidate(nil), len(v.tasks))
	asked := 0
	for i, t := range v.tasks {
		candidate := trace.Candidate{Pod: t.Name}
		if t.Job != nil {
			candidate.Job = t.Job.Name
		}
		if code := v.excluded[i]; code != "" {
			candidate.Vetoes = v.s.rec.attempts.with(nil, trace.Veto{Code: code})
		} else {
			candidate.Offered, candidate.Vetoes = v.offered[asked], v.vetoesOf(asked)
			asked++
		}
		recorded = append(recorded, candidate)
	}
	return recorded
}

func (v *VictimSelector) vetoesOf(candidate int) (all []trace.Veto) {
	for i, vetoes := range v.vetoes {
		if len(vetoes) > 0 && vetoes[candidate] != "" {
			all = v.s.rec.attempts.with(all, trace.Veto{Plugin: v.voters[i].name, Code: vetoes[candidate]})
		}
	}
	return all
}

// with returns vetoes and one more, leaving vetoes as it is.
func (r *attemptRecorder) with(vetoes []trace.Veto, veto trace.Veto) []trace.Veto {
	if len(vetoes) > 0 {
		return append(slices.Clip(vetoes), veto)
	}
	for _, lone := range r.lone {
		if lone[0] == veto {
			return lone
		}
	}
	r.lone = append(r.lone, []trace.Veto{veto})
	return r.lone[len(r.lone)-1]
}
