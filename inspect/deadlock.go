package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Deadlock says that a job waits for what is held by jobs that will never end.
// A trial has shown both that, and that removing some of them lets it run.
type Deadlock struct {
	Summary string `json:"summary"`
	// Parties has the cheapest to remove first. It includes the job itself, if that
	// holds what another party waits for.
	Parties []Party `json:"parties"`
	// Remove holds the cheapest other parties whose removal, together, lets the job run.
	Remove []Object `json:"remove"`
}

// Party is a job in a deadlock.
type Party struct {
	// Job is a PodGroup.
	Job      Object `json:"job"`
	Stall    Stall  `json:"stall"`
	Priority int32  `json:"priority"`
	// Running counts its pods on nodes, which removing it would stop.
	Running int `json:"running"`
}

// A standstill is what remains once every job that can end has ended.
type standstill struct {
	*future
	// jobs has the cheapest to remove first.
	jobs   []*stuckJob
	byName map[string]*stuckJob
	// without holds the futures in which some of the jobs are removed.
	without map[string]*future
}

type stuckJob struct {
	Party
	// diagnosis says why it waits at the standstill.
	*diagnosis
}

// standstillOf takes a future that is over.
func standstillOf(f *future) *standstill {
	s := &standstill{future: f, byName: map[string]*stuckJob{}, without: map[string]*future{}}
	then := rerun(f.sim.Scheduler(), f.in.session.Origin)
	var workloads []*workload.Workload
	stalls, drivers := map[string]Stall{}, idleDrivers(then.cluster)
	for group := range then.cluster.PodGroups().All() {
		job := cluster.NameOf(group)
		if stalls[job] = stallOf(group, then.scheduler.JobPods(job), drivers); stalls[job] != "" {
			workloads = append(workloads, then.Group(job))
		}
	}
	for _, d := range then.diagnose(depthCauses, workloads...) {
		name, pods := d.w.Group, d.answer.Pods
		job := &stuckJob{Party{then.jobRef(name), stalls[name], then.scheduler.JobPriority(name), pods.Running + pods.Starting}, d}
		s.jobs, s.byName[name] = append(s.jobs, job), job
	}
	slices.SortStableFunc(s.jobs, func(a, b *stuckJob) int {
		return cmp.Or(lists.OneIf(b.Stall == LeftOver)-lists.OneIf(a.Stall == LeftOver),
			cmp.Compare(a.Priority, b.Priority), a.Running-b.Running, b.w.Created().Compare(a.w.Created()))
	})
	return s
}

// mayStart reports whether a job may yet get going by something that no trial plays.
func (s *standstill) mayStart(job *stuckJob) bool {
	a := job.answer
	return a.State == Unknown || a.State == Schedulable ||
		a.State == Pending && a.Waiting != NoHelp && (!s.follows(job.diagnosis) || slices.ContainsFunc(a.Causes, mayPassUnaided))
}

// holdersOf returns the other jobs that may have what one lacks, the cheapest first.
func (s *standstill) holdersOf(d *diagnosis) []*stuckJob {
	if then := s.byName[d.w.Group]; then != nil {
		d = then.diagnosis
	}
	jobs, queues := map[string]bool{}, map[string]bool{}
	for _, c := range d.answer.Causes {
		for _, l := range c.Limits {
			for _, h := range l.Holders {
				jobs[h.Job.String()] = true
			}
			for _, q := range l.Queues {
				queues[q.Queue] = true
			}
		}
	}
	return lists.Filter(s.jobs, func(other *stuckJob) bool {
		sharesQuota := d.has(NamespaceQuota) && other.w.Owner.Namespace == d.w.Owner.Namespace
		return other.w.Group != d.w.Group &&
			(other.Running > 0 || len(other.outcome.Held) > 0 || jobs[other.w.Group] || queues[other.answer.Queue] || sharesQuota)
	})
}

// removing returns the future in which the jobs are gone.
func (s *standstill) removing(jobs ...*stuckJob) *future {
	key := strings.Join(lists.Map(jobs, func(job *stuckJob) string { return job.w.Group }), " ")
	if s.without[key] == nil {
		var objects []cluster.Object
		for _, job := range jobs {
			objects = append(objects, s.objectsOf(job.w.Group)...)
		}
		s.without[key] = s.branch(s.ends, simulation.End(objects...))
	}
	return s.without[key]
}

// frees reports whether removing jobs is shown to let another run.
func (s *standstill) frees(d *diagnosis, jobs ...*stuckJob) bool {
	return len(jobs) > 0 && *s.sessions > 0 && s.removing(jobs...).shows(d) == Helps
}

// maxParties bounds the jobs of a deadlock that are tried one by one.
const maxParties = 8

// deadlockOf returns the deadlock that keeps a job waiting, if the holders make one.
func (s *standstill) deadlockOf(d *diagnosis, holders []*stuckJob) *Deadlock {
	if !s.frees(d, holders...) {
		return nil
	}
	parties := lists.Filter(lists.First(holders, maxParties), func(job *stuckJob) bool { return s.frees(d, job) })
	remove := lists.First(parties, 1)
	if len(parties) == 0 {
		parties = s.fewestOf(d, holders)
		remove = parties
	}
	deadlock := &Deadlock{Remove: lists.Map(remove, func(job *stuckJob) Object { return job.Job })}
	// It is a party itself if another could do without it in place of one that is to go.
	self := s.byName[d.w.Group]
	mutual := self != nil && s.frees(remove[0].diagnosis, append([]*stuckJob{self}, remove[1:]...)...)
	for _, job := range s.jobs {
		if slices.Contains(parties, job) || job == self && mutual {
			deadlock.Parties = append(deadlock.Parties, job.Party)
		}
	}
	deadlock.Summary = d.sayDeadlock(parties, remove, mutual)
	return deadlock
}

// fewestOf returns few cheap holders that are enough to remove, given that all are.
func (s *standstill) fewestOf(d *diagnosis, holders []*stuckJob) []*stuckJob {
	enough := holders[:1+sort.Search(len(holders)-1, func(i int) bool { return s.frees(d, holders[:i+1]...) })]
	for i := min(len(enough)-2, maxParties); i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(enough), i, i+1); s.frees(d, fewer...) {
			enough = fewer
		}
	}
	return enough
}

func (d *diagnosis) sayDeadlock(others, remove []*stuckJob, mutual bool) string {
	names := func(jobs []*stuckJob) string {
		return text.List(lists.Map(jobs, func(job *stuckJob) string { return ownerName(job.Job) }), maxNames)
	}
	first, why := others[0], "cannot start"
	switch root := first.answer.Root(); {
	case first.Stall == BelowMinimum:
		why = fmt.Sprintf("runs only %d of the %d pods that it needs", first.Running, max(first.answer.Pods.Minimum, first.Running+1))
	case first.Stall == DriverAlone:
		why = "runs only its driver"
	case first.Stall == LeftOver || root == nil:
		why = "has ended, but its PodGroup still reserves"
	case !mutual && d.shared.stuck[first.w.Group] == nil: // Else the cause says why.
		why += text.InBrackets(root.Headline)
	}
	how, gone := "it waits for "+names(others), names(remove)
	if mutual {
		how = "it and " + names(others) + " wait for each other"
	}
	if len(others) > 1 {
		return fmt.Sprintf("Deadlock: %s, and none will end; %s %s. Removing %s lets this job run.", how, ownerName(first.Job), why, gone)
	}
	if mutual {
		return fmt.Sprintf("Deadlock: %s. Removing %s, which %s, lets this job run.", how, gone, why)
	}
	return fmt.Sprintf("Deadlock: %s, which %s. Removing that lets this job run.", how, why)
}
