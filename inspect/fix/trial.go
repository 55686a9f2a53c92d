package fix

import (
	"cmp"
	"maps"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A trial is a plan, and what a simulation made of it.
type trial struct {
	plan    plan
	draft   *draft.Draft
	changes []simulation.Change
	// refusal says why the plan must not be run, if it must not.
	refusal error
	// sim is nil if the changes could not be made.
	sim     *simulation.Simulation
	outcome inspect.FixOutcome
	// reachedAt is the session that bound the last of the job's pods, and gang that
	// pod's PodGroup.
	reachedAt int
	gang      string
	// unsteady is set if one of the job's own pods was evicted.
	unsteady bool
	// The rest are about other jobs, each named by its top owner.
	started  map[cluster.Key]int
	evicted  map[cluster.Key]int
	admitted map[cluster.Key]bool
	// victims holds the pods that were evicted.
	victims map[cluster.Key]*cluster.Pod
}

// try simulates a plan with exactly the changes that its fix would list.
func (s *search) try(p plan, seed uint64) *trial {
	t := &trial{
		plan: p, draft: p.drafted(s.input, s.ownership),
		started: map[cluster.Key]int{}, evicted: map[cluster.Key]int{}, admitted: map[cluster.Key]bool{},
		victims: map[cluster.Key]*cluster.Pod{},
	}
	if t.refusal = t.draft.Refusal(); t.refusal != nil {
		return t
	}
	in, changes, err := t.draft.Result()
	if err != nil || len(changes) == 0 && len(p) > 0 {
		return t
	}
	t.changes, in.Seed = changes, seed
	if t.sim, err = simulation.Try(s.scheduler, in); err != nil {
		return t
	}
	if !s.goal.foreign {
		s.play(t)
	} else if pod := s.goal.standIn(t.sim.Scheduler().Input().Cluster); pod != nil && t.sim.Scheduler().ProbePod(pod).Fitting > 0 {
		t.outcome, t.reachedAt = inspect.Runs, 1
	}
	return t
}

func (s *search) play(t *trial) {
	for session := 1; session <= simulation.MaxSessions && !t.sim.Settled(); session++ {
		t.enter(s.goal, session, t.sim.Step(scheduler.Options{Untraced: true}))
		// Where nothing evicts, a bind is for good. A session after it could only
		// start more: pods that an owner adds once others run, or other jobs.
		if !evicts(t.sim.Scheduler()) && len(s.goal.owners) == 0 && s.baseline != nil && len(s.displaced(t)) == 0 && s.goal.reached(t.sim, t.gang) == inspect.Runs {
			break
		}
	}
	if t.unsteady {
		return
	}
	if s.baseline != nil && len(t.victims) > 0 {
		// Volcano evicts by deleting, which no budget stops.
		if t.refusal = draft.Protected(s.input.Cluster, s.disrupted(t)); t.refusal != nil {
			return
		}
	}
	t.outcome = s.goal.reached(t.sim, t.gang)
	if s.baseline != nil && t.outcome != inspect.Runs && t.outcome == s.baseline.outcome {
		t.outcome = ""
	}
	if t.outcome == inspect.Partial && s.answer.Pods.Running+s.answer.Pods.Starting >= max(s.answer.Pods.Minimum, 1) {
		t.outcome = "" // Its minimum runs already.
	}
}

func (t *trial) enter(g *goal, session int, result *scheduler.Result) {
	c := result.Session.Input.Cluster
	for _, bind := range result.Binds {
		if g.includes(c, bind.Pod) {
			t.reachedAt, t.gang = session, bind.Pod.Job()
		} else {
			t.started[jobOf(c, bind.Pod)]++
		}
	}
	for _, eviction := range result.Evictions {
		if g.includes(c, eviction.Pod) {
			t.unsteady = true
		} else {
			t.evicted[jobOf(c, eviction.Pod)]++
			t.victims[cluster.KeyOf(eviction.Pod)] = eviction.Pod
		}
	}
	for i := range result.Jobs {
		job := &result.Jobs[i]
		if job.Phase == vcscheduling.PodGroupInqueue && job.PodGroup.Status.Phase != job.Phase && !g.includesGroup(c, job.PodGroup) {
			t.admitted[c.TopOwner(job.PodGroup)] = true
		}
	}
}

// disrupted returns the pods that a plan's commands stop, and those that are
// evicted with it and not without it.
func (s *search) disrupted(t *trial) []*cluster.Pod {
	pods := t.draft.Stopped()
	for _, key := range sortedKeys(slices.Collect(maps.Keys(t.victims))) {
		if s.baseline.victims[key] == nil {
			pods = append(pods, t.victims[key])
		}
	}
	return pods
}

// jobOf names a pod's job as its owner knows it.
func jobOf(c *cluster.Cluster, pod *cluster.Pod) cluster.Key {
	if group := c.PodGroups().Get(pod.Namespace, pod.Group()); group != nil {
		return c.TopOwner(group)
	}
	return c.TopOwner(pod)
}

func sortedKeys(keys []cluster.Key) []cluster.Key {
	slices.SortFunc(keys, func(a, b cluster.Key) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return keys
}
