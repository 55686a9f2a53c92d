package session

import (
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/trace"
)

// RankedBy names the plugin that orders two jobs, or none if age or name does.
func (s *Session) RankedBy(a, b *Job) string {
	if _, by := s.opinionOnJobs(a, b); by != nil {
		return by.name
	}
	return ""
}

// Limiter returns the plugin that limits queues and its name, or nil.
func (s *Session) Limiter() (limiter Limiter, name string) {
	if len(s.plugins.queueReporters) > 0 {
		limiter, _ = s.plugins.queueReporters[0].impl.(Limiter)
		name = s.plugins.queueReporters[0].name
	}
	return limiter, name
}

// SkipsQueues reports whether any plugin can pass over a whole queue as overused.
func (s *Session) SkipsQueues() bool { return len(s.plugins.overused) > 0 }

// TaskFor returns a task for probing with. It belongs to the job that pod
// names, if there is one, though the job does not count it.
func (s *Session) TaskFor(pod *index.Pod) *Task {
	t := NewTask(pod)
	t.Job = s.jobOf(pod)
	return t
}

// Entitles reports whether an [Entitler] offers t to claimant.
func (v *VictimSelector) Entitles(claimant, t *Task) bool {
	v.candidates = append(v.candidates[:0], t)
	for i, m := range v.voters {
		if m.impl.entitles {
			v.vetoes[i] = blank(v.vetoes[i], 1)
			m.impl.veto(claimant, v.candidates, v.vetoes[i])
			if v.vetoes[i][0] == "" {
				return true
			}
		}
	}
	return false
}

// Veto holds the vote on t alone. It returns the first veto, or none if t is offered.
func (v *VictimSelector) Veto(claimant, t *Task) trace.Veto {
	v.candidates, v.tier = append(v.candidates[:0], t), 0
	v.vote(claimant)
	if vetoes := v.vetoesOf(0); !v.offered[0] && len(vetoes) > 0 {
		return vetoes[0]
	}
	return trace.Veto{}
}
