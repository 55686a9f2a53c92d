package plugins

import (
	"cmp"
	"strconv"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// priority serves higher priorities first, and lets them displace lower ones.
type priority struct{}

var _ interface {
	session.JobOrderer
	session.TaskOrderer
	session.StarvingVoter
	session.PreemptableVoter
	session.Entitler
} = priority{}

func openPriority(*session.Session, *config.Plugin) session.Plugin { return priority{} }

func (priority) CompareJobs(a, b *session.Job) int { return cmp.Compare(b.Priority, a.Priority) }

func (priority) CompareTasks(a, b *session.Task) int { return cmp.Compare(b.Priority, a.Priority) }

func (priority) JobFigure(job *session.Job) string { return strconv.Itoa(int(job.Priority)) }

func (priority) TaskFigure(t *session.Task) string { return strconv.Itoa(int(t.Priority)) }

func (priority) JobStarving(job *session.Job) trace.Verdict { return starvingBelow(job, job.Size()) }

func starvingBelow(job *session.Job, pods int32) trace.Verdict {
	if job.Counts.Ready()+job.Counts.By[taskstatus.Pipelined] < pods {
		return session.Permit
	}
	return session.Reject(trace.CodeNotStarving, "")
}

func (priority) Preemptable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	for i, t := range candidates {
		outranked := t.Job.Priority < claimant.Job.Priority
		if t.Job == claimant.Job {
			outranked = t.Priority < claimant.Priority
		}
		if !outranked {
			vetoes[i] = trace.CodePriority
		}
	}
}

func (priority) Entitles() {}
