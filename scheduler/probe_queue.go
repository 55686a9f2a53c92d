package scheduler

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// Rank is a job's place in line.
type Rank struct {
	Job string
	// By is the plugin that puts it ahead of the next job, or empty if age or
	// name does.
	By string
}

// JobOrder lines up the jobs of a queue that want says yes to, as a session
// would on opening. The order can change as the session places pods.
func (s *Scheduler) JobOrder(queue string, want func(job string) bool) []Rank {
	ssn := s.open(session.Options{})
	q := ssn.QueueNamed(queue)
	if q == nil {
		return nil
	}
	jobs := slices.DeleteFunc(slices.Clone(q.Jobs), func(job *session.Job) bool { return !want(job.Name) })
	slices.SortStableFunc(jobs, ssn.CompareJobs)
	ranks := make([]Rank, len(jobs))
	for i, job := range jobs {
		if ranks[i].Job = job.Name; i+1 < len(jobs) {
			ranks[i].By = ssn.RankedBy(job, jobs[i+1])
		}
	}
	return ranks
}

// Reservations returns, by job, what a queue has promised and not yet given
// when a session opens.
func (s *Scheduler) Reservations(queue string) map[string]cluster.Resources {
	ssn := s.open(session.Options{})
	q := ssn.QueueNamed(queue)
	if q == nil {
		return nil
	}
	reserved := map[string]cluster.Resources{}
	for _, amount := range ssn.QueueState(q).Reserved {
		for holding := range ssn.Holdings(q, amount.Name) {
			if job := holding.Job.Name; holding.Reserved > 0 {
				reserved[job] = append(reserved[job], cluster.Amount{Name: amount.Name, Value: holding.Reserved})
			}
		}
	}
	return reserved
}

// ProbeNode tests pods against one node as the session leaves it. For each pod
// it returns every rule that refuses the node and each resource that the node
// lacks. The pods need not be in the cluster.
func (s *Scheduler) ProbeNode(node string, pods []*cluster.Pod) []trace.Refusal {
	p, refusals := newProber(s, nil), make([]trace.Refusal, len(pods))
	n := p.ssn.NodeNamed(node)
	if n == nil || len(pods) == 0 {
		return refusals
	}
	actions.Run(p.ssn, nil)
	for i, pod := range pods {
		t := p.ssn.TaskFor(s.index.NewPod(pod))
		table := p.ssn.TableFor(t, p.modeOf(t))
		if v := table.Rejection(); v != nil {
			refusals[i] = trace.Refusal{{Plugin: v.Plugin, Code: v.Code, Subject: v.Subject}}
		} else {
			refusals[i] = table.AllObjections(n)
		}
	}
	return refusals
}
