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
	byName               map[string]*stuckJob
	byQueue, byNamespace map[string][]*stuckJob
	// onNodes holds the jobs that take room.
	onNodes  []*stuckJob
	branches map[sequel]*future
	// present has run no session, and has sessions of its own. sooner holds its branches by the jobs removed.
	present *future
	sooner  map[string]*future
}

type stuckJob struct {
	Party
	// diagnosis says why it waits at the standstill.
	*diagnosis
	// cost is its place among the jobs, the cheapest to remove first.
	cost int
	// mayStart is set if something that no trial plays may yet get it going.
	mayStart bool
}

// A sequel is how a standstill goes on: which pods end, and which jobs are removed.
type sequel struct {
	ends    lifetime
	removed string
}

// standstillOf takes a future that is over, and one that has not begun.
func standstillOf(f, present *future) *standstill {
	then := rerun(f.sim.Scheduler(), f.in.session.Origin)
	var workloads []*workload.Workload
	stalls, drivers := map[string]Stall{}, idleDrivers(then.cluster)
	for group := range then.cluster.PodGroups().All() {
		job := cluster.NameOf(group)
		if stalls[job] = stallOf(group, f.podsOf(job), drivers); stalls[job] != "" {
			workloads = append(workloads, then.Group(job))
		}
	}
	jobs := lists.Map(then.diagnose(depthCauses, workloads...), func(d *diagnosis) *stuckJob {
		a, name := d.answer, d.w.Group
		d.gainedBefore = f.peak[name]
		return &stuckJob{
			Party: Party{then.jobRef(name), stalls[name], then.scheduler.JobPriority(name), a.Pods.Running + a.Pods.Starting}, diagnosis: d,
			mayStart: a.State == Unknown || a.State == Schedulable ||
				a.State == Pending && a.Waiting != NoHelp && (!f.follows(d) || slices.ContainsFunc(a.Causes, mayPassUnaided)),
		}
	})
	slices.SortStableFunc(jobs, func(a, b *stuckJob) int {
		return cmp.Or(lists.OneIf(b.Stall == LeftOver)-lists.OneIf(a.Stall == LeftOver),
			cmp.Compare(a.Priority, b.Priority), a.Running-b.Running, b.w.Created().Compare(a.w.Created()))
	})
	s := &standstill{
		future: f, byName: map[string]*stuckJob{}, byQueue: map[string][]*stuckJob{}, byNamespace: map[string][]*stuckJob{},
		branches: map[sequel]*future{}, present: present, sooner: map[string]*future{},
	}
	for i, job := range jobs {
		queue, namespace := job.answer.Queue, job.w.Owner.Namespace
		job.cost, s.byName[job.w.Group] = i, job
		s.byQueue[queue], s.byNamespace[namespace] = append(s.byQueue[queue], job), append(s.byNamespace[namespace], job)
		if job.Running > 0 || len(job.outcome.Held) > 0 {
			s.onNodes = append(s.onNodes, job)
		}
	}
	return s
}

func cheapestFirst(jobs []*stuckJob) []*stuckJob {
	slices.SortFunc(jobs, func(a, b *stuckJob) int { return a.cost - b.cost })
	return slices.Compact(jobs)
}

// holdersOf returns the other jobs that may have what one lacks: those that will
// never start, and those that may.
func (s *standstill) holdersOf(d *diagnosis) (sure, unsure []*stuckJob) {
	self, jobs := s.byName[d.w.Group], slices.Clone(s.onNodes)
	if self != nil {
		d = self.diagnosis
	}
	if d.has(NamespaceQuota) {
		jobs = append(jobs, s.byNamespace[d.w.Owner.Namespace]...)
	}
	for _, c := range d.answer.Causes {
		for _, l := range c.Limits {
			for _, h := range l.Holders {
				jobs = append(jobs, s.byName[h.Job.String()])
			}
			for _, q := range l.Queues {
				jobs = append(jobs, s.byQueue[q.Queue]...)
			}
		}
	}
	// Its driver may be in a PodGroup of its own.
	noOther := func(job *stuckJob) bool {
		return job == nil || job == self || job.Stall == DriverAlone && job.w.Owner == d.w.Owner
	}
	for _, job := range cheapestFirst(slices.DeleteFunc(jobs, noOther)) {
		if job.mayStart {
			unsure = append(unsure, job)
		} else {
			sure = append(sure, job)
		}
	}
	return sure, unsure
}

// after returns the future in which pods up to a lifetime end, and the jobs are gone.
func (s *standstill) after(ends lifetime, jobs ...*stuckJob) *future {
	key := sequel{ends, groupsOf(jobs)}
	if s.branches[key] == nil && *s.sessions <= 0 {
		return &future{in: s.in, sessions: s.sessions} // It decides nothing.
	}
	if s.branches[key] == nil {
		s.branches[key] = s.without(ends, jobs)
	}
	return s.branches[key]
}

func groupsOf(jobs []*stuckJob) string {
	return strings.Join(lists.Map(jobs, func(job *stuckJob) string { return job.w.Group }), " ")
}

// without returns a branch of f that lacks those of the jobs which exist by then.
func (f *future) without(ends lifetime, jobs []*stuckJob) *future {
	var objects []cluster.Object
	for _, job := range jobs {
		if f.sim.Cluster().PodGroups().Named(job.w.Group) != nil {
			objects = append(objects, f.objectsOf(job.w.Group)...)
		}
	}
	return f.branch(ends, simulation.End(objects...))
}

// frees reports whether removing jobs is shown to let another run.
func (s *standstill) frees(d *diagnosis, jobs ...*stuckJob) bool {
	return len(jobs) > 0 && s.after(finite, jobs...).shows(d) == Helps
}

// backfires reports whether removing jobs now is shown not to let another run. Those that
// would have ended by the standstill may use the chance to take its volume, or to evict its pods.
func (s *standstill) backfires(d *diagnosis, jobs ...*stuckJob) bool {
	key := groupsOf(jobs)
	if s.sooner[key] == nil {
		if *s.present.sessions <= 0 {
			return false
		}
		s.sooner[key] = s.present.without(finite, jobs)
		s.sooner[key].lead = leadSessions
	}
	return s.sooner[key].shows(d) == NoHelp
}

// maxParties bounds the jobs of a deadlock that are tried one by one.
const maxParties = 8

// deadlockOf takes holders whose removal lets a job run. It returns nil if the trials
// run out, or if removing them now backfires.
func (s *standstill) deadlockOf(d *diagnosis, holders []*stuckJob) *Deadlock {
	// Jobs that only queue behind those on the nodes are the cheapest, and would crowd them out of the trials.
	if len(holders) > maxParties {
		idle := lists.Filter(holders, func(job *stuckJob) bool { return job.Running == 0 })
		running := lists.Filter(holders, func(job *stuckJob) bool { return job.Running > 0 })
		if s.frees(d, running...) && !s.frees(d, idle...) {
			holders = running
		}
	}
	parties := lists.Filter(lists.First(holders, maxParties), func(job *stuckJob) bool { return s.frees(d, job) })
	var remove []*stuckJob
	switch first := slices.IndexFunc(parties, func(job *stuckJob) bool { return !s.backfires(d, job) }); {
	case first >= 0:
		parties = parties[first:]
		remove = parties[:1]
	case s.backfires(d, holders...):
		return nil
	default:
		if parties = s.fewestOf(d, holders); len(parties) == 0 {
			return nil
		}
		remove = parties
	}
	deadlock := &Deadlock{Remove: lists.Map(remove, func(job *stuckJob) Object { return job.Job })}
	// It is a party itself if another could do without it in place of one that is to go.
	self := s.byName[d.w.Group]
	mutual := self != nil && s.frees(remove[0].diagnosis, append([]*stuckJob{self}, remove[1:]...)...)
	deadlock.Summary = d.sayDeadlock(parties, remove, mutual)
	if mutual {
		parties = cheapestFirst(append(slices.Clone(parties), self))
	}
	deadlock.Parties = lists.Map(parties, func(job *stuckJob) Party { return job.Party })
	return deadlock
}

// fewestOf returns few cheap holders that are enough to remove, given that all are.
// If a trial is left undecided it returns none, rather than blame one in vain.
func (s *standstill) fewestOf(d *diagnosis, holders []*stuckJob) []*stuckJob {
	decided := true
	frees := func(jobs []*stuckJob) bool {
		shown := s.after(finite, jobs...).shows(d)
		decided = decided && shown != ""
		return shown == Helps && !s.backfires(d, jobs...)
	}
	enough := holders[:1+sort.Search(len(holders)-1, func(i int) bool { return frees(holders[:i+1]) })]
	for i := len(enough) - 2; i >= 0 && decided; i-- {
		if fewer := slices.Delete(slices.Clone(enough), i, i+1); frees(fewer) {
			enough = fewer
		}
	}
	if !decided {
		return nil
	}
	return enough
}

func (d *diagnosis) sayDeadlock(others, remove []*stuckJob, mutual bool) string {
	names := func(jobs []*stuckJob, before ...string) string {
		return text.List(append(before, lists.Map(jobs, func(job *stuckJob) string { return ownerName(job.Job) })...), len(before)+maxNames)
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
		how = names(others, "it") + " wait for each other"
	}
	if len(others) > 1 {
		return fmt.Sprintf("Deadlock: %s, and none will end; %s %s. Removing %s lets this job run.", how, ownerName(first.Job), why, gone)
	}
	if mutual {
		return fmt.Sprintf("Deadlock: %s. Removing %s, which %s, lets this job run.", how, gone, why)
	}
	return fmt.Sprintf("Deadlock: %s, which %s. Removing that lets this job run.", how, why)
}
