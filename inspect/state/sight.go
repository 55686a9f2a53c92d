package state

import (
	"math"

	"github.com/vcdebug/vcdebug/trace"
)

// Never is the step of what does not happen in a session.
const Never = math.MaxInt

// Sight says how far a session's steps account for its figures. Those of a
// capture that was narrowed to a job, or cut short, do so only in part.
type Sight struct {
	// Acting is the step of the first action, and Closed that by which the queues' accounts are final.
	Acting, Closed int

	cut      int
	narrowed bool
	followed map[string]bool
}

func sightOf(events []trace.Event) Sight {
	s := Sight{Acting: Never, Closed: Never, cut: Never, followed: map[string]bool{}}
	for i := range events {
		switch e := &events[i]; e.Kind {
		case trace.KindAction:
			s.Acting = min(s.Acting, i)
		case trace.KindClose:
			s.Closed = i
		case trace.KindQueueState:
			s.Closed = max(s.Closed, i)
		case trace.KindAdmit, trace.KindAllocate, trace.KindJobStatus:
			// Other steps may name a job that was only skipped, or that evicted or was evicted by the one followed.
			if s.narrowed && e.Job != "" {
				s.followed[e.Job] = true
			}
		case trace.KindWarning:
			if w, ok := e.Detail.(*trace.Warning); ok && w.LeavesOutPart() {
				s.narrowed = s.narrowed || w.Subject == trace.UnseenOtherJobs
				if w.Subject == trace.UnseenRest {
					s.cut = len(events)
				}
			}
		}
	}
	return s
}

// Blind returns the step from which the record may lack steps that changed a job or, for "", a node.
func (s *Sight) Blind(job string) int {
	if s.narrowed && !s.followed[job] {
		return min(s.Acting, s.cut)
	}
	return s.cut
}

// Shows reports whether a job and its pods are known as of a step.
func (s *Sight) Shows(job string, step int) bool { return step < s.Blind(job) }

// ShowsNodes reports whether the nodes' room is known as of a step.
func (s *Sight) ShowsNodes(step int) bool { return s.Shows("", step) }

// ShowsQueues reports whether what the queues hold is known as of a step. A session records it again as it closes.
func (s *Sight) ShowsQueues(step int) bool { return s.ShowsNodes(step) || step >= s.Closed }
