package shares

import (
	"cmp"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// drf favours the job whose largest share of any resource is the smallest.
type drf struct {
	space *vector.Space
	total vector.Vector
}

var _ interface {
	session.JobOrderer
	session.PreemptableVoter
} = drf{}

// OpenDRF opens the plugin drf.
func OpenDRF(s *session.Session, entry *config.Plugin) session.Plugin {
	flat := drf{s.Space, shareable(s)}
	if entry.Hierarchy {
		return newDRFTree(s, flat)
	}
	return flat
}

func (p drf) CompareJobs(a, b *session.Job) int {
	return cmp.Compare(a.Share.DominantShare(p.total), b.Share.DominantShare(p.total))
}

// equalShares is the difference within which two shares count as equal.
const equalShares = 1e-6

// Preemptable counts each candidate as gone from its job, whether or not it is offered (drf.go, AddPreemptableFn).
func (p drf) Preemptable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	grown := claimant.Job.Share.Clone()
	grown.Add(claimant.Pod.Request)
	claimed, left := grown.DominantShare(p.total), map[*session.Job]vector.Vector{}
	for i, t := range candidates {
		if left[t.Job] == nil {
			left[t.Job] = t.Job.Share.Clone()
		}
		left[t.Job].Sub(t.Pod.Request)
		if claimed-left[t.Job].DominantShare(p.total) > equalShares {
			vetoes[i] = trace.CodeDominantShare
		}
	}
}
