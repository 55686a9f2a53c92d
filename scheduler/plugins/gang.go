package plugins

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// gang binds a job's pods only together, and keeps evictions from breaking a job.
type gang struct {
	// ready counts the pods that stand toward a minimum.
	ready func(*index.StatusCounts) int32
	taken map[*session.Job]int32
}

var _ interface {
	session.JobOrderer
	session.ValidVoter
	session.ReadyVoter
	session.PipelinedVoter
	session.StarvingVoter
	session.PreemptableVoter
	session.ReclaimableVoter
	session.JobReporter
} = (*gang)(nil)

func openGang(s *session.Session, _ *config.Plugin) session.Plugin {
	// Volcano trusts backfill to place the pods that request nothing (api/job_info.go, IsReady).
	g := &gang{ready: func(c *index.StatusCounts) int32 { return c.Ready() + c.BestEffort }, taken: map[*session.Job]int32{}}
	if s.Profile.GangAwaitsBestEffort {
		g.ready = (*index.StatusCounts).Ready
	}
	return g
}

// reaches tests a count of pods against the minimums of job's roles, then its own.
func reaches(job *session.Job, count func(*index.StatusCounts) int32) trace.Verdict {
	shortfall := func(minimum, have int32) trace.Limit {
		return trace.Limit{Resource: corev1.ResourcePods, Wanted: float64(minimum), Bound: float64(have)}
	}
	for i := 0; i < len(job.Roles) && job.RolesApply(); i++ {
		if role := &job.Roles[i]; count(&role.Counts) < role.Minimum {
			return session.Reject(trace.CodeTooFewOfRole, role.Name, shortfall(role.Minimum, count(&role.Counts)))
		}
	}
	if have := count(&job.Counts); have < job.Minimum {
		return session.Reject(trace.CodeTooFewPods, "", shortfall(job.Minimum, have))
	}
	return session.Permit
}

func (g *gang) JobValid(job *session.Job) trace.Verdict {
	return reaches(job, func(c *index.StatusCounts) int32 {
		return c.Ready() + c.By[taskstatus.Pipelined] + c.By[taskstatus.Pending]
	})
}

func (g *gang) JobReady(job *session.Job) trace.Verdict { return reaches(job, g.ready) }

func (g *gang) JobPipelined(job *session.Job) trace.Verdict {
	return reaches(job, func(c *index.StatusCounts) int32 { return g.ready(c) + c.By[taskstatus.Pipelined] })
}

func (g *gang) JobStarving(job *session.Job) trace.Verdict { return starvingBelow(job, job.Minimum) }

func (g *gang) Scheduled(job *session.Job) bool { return g.ready(&job.Counts) >= job.Minimum }

func (g *gang) CompareJobs(a, b *session.Job) int {
	return session.TrueFirst(!g.Scheduled(a), !g.Scheduled(b))
}

func (g *gang) JobFigure(job *session.Job) string {
	if g.Scheduled(job) {
		return "ready"
	}
	return "not ready"
}

func (g *gang) Preemptable(_ *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	clear(g.taken)
	for i, t := range candidates {
		if spare := t.Job.Counts.Ready() - t.Job.Minimum; spare > 0 && g.taken[t.Job] < spare {
			g.taken[t.Job]++
		} else {
			vetoes[i] = trace.CodeGangMinimum
		}
	}
}

func (g *gang) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	g.Preemptable(claimant, candidates, vetoes)
}
