package plugins

import (
	"cmp"
	"time"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// sla serves jobs by deadline, and overrules later tiers for one that has passed it.
type sla struct {
	now      time.Time
	fallback time.Duration
}

var _ interface {
	session.JobOrderer
	session.EnqueueVoter
	session.PipelinedVoter
} = sla{}

const slaKey = "sla-waiting-time"

func openSLA(s *session.Session, entry *config.Plugin) session.Plugin {
	return sla{s.Now(), positiveDuration(entry.String(slaKey))}
}

func positiveDuration(written string) time.Duration {
	if written == "" {
		return 0
	}
	if duration, err := time.ParseDuration(written); err == nil && duration > 0 {
		return duration
	}
	return 0
}

// waitingTime returns how long job may wait, or 0 for ever.
func (p sla) waitingTime(job *session.Job) time.Duration {
	annotations := job.Group.Object.Annotations
	return cmp.Or(positiveDuration(annotations["volcano.sh/"+slaKey]), positiveDuration(annotations[slaKey]), p.fallback)
}

func deadline(job *session.Job, waitingTime time.Duration) time.Time {
	return job.Group.Object.CreationTimestamp.Add(waitingTime)
}

func (p sla) CompareJobs(a, b *session.Job) int {
	left, right := p.waitingTime(a), p.waitingTime(b)
	if left == 0 || right == 0 {
		return session.TrueFirst(left != 0, right != 0)
	}
	return deadline(a, left).Compare(deadline(b, right))
}

func (p sla) JobFigure(job *session.Job) string {
	if waitingTime := p.waitingTime(job); waitingTime != 0 {
		return "due " + session.Clock(deadline(job, waitingTime), p.now)
	}
	return "never due"
}

func (p sla) Enqueueable(job *session.Job) trace.Verdict {
	waitingTime := p.waitingTime(job)
	if waitingTime == 0 || p.now.Before(deadline(job, waitingTime)) {
		return session.Abstain
	}
	return trace.Verdict{Outcome: trace.Permit, Code: trace.CodeWaitedTooLong, Subject: waitingTime.String()}
}

func (p sla) JobPipelined(job *session.Job) trace.Verdict { return p.Enqueueable(job) }
