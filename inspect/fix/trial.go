package fix

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// A trial is a plan, and what a simulation made of it.
type trial struct {
	plan  plan
	draft *draft.Draft
	// changes make edited of the input. Both are empty if the edits cannot be made.
	changes []simulation.Change
	edited  cluster.Input
	// refusal says why the plan must not be run, if it must not.
	refusal error
	// play simulates the changes, once. It touches nothing that other trials change, so any core may call it.
	play func()
	// work is what that took.
	work int
	// sim is nil if nothing was simulated.
	sim     *simulation.Simulation
	outcome inspect.FixOutcome
	// reachedAt is the session that bound the last of the job's pods, and gang that
	// pod's PodGroup.
	reachedAt int
	gang      string
	// landed counts the job's pods that were bound to each node.
	landed map[string]int
	// unsteady is set if one of the job's own pods was evicted.
	unsteady bool
	// unsound says how a bug of Volcano has a part in the outcome, if one has.
	unsound string
	// leavesLater is set if it has pods to come that were not placed. If no node
	// would ever take one of those, stranded says why.
	leavesLater bool
	stranded    *situation
	// The rest are about other jobs, each named by its top owner.
	started  map[cluster.Key]int
	evicted  map[cluster.Key]int
	admitted map[cluster.Key]bool
	// victims holds the pods that were evicted.
	victims map[cluster.Key]*cluster.Pod
}

// try simulates a plan with exactly the changes that its fix would list, if the budget allows.
func (s *search) try(ctx context.Context, p plan) (t *trial, taken bool) {
	if s.budget.isSpent() {
		return nil, false
	}
	t = s.prepare(ctx, p, s.input.Seed, s.budget.forTrial())
	if outcome, tried := s.tried[t.fingerprint()]; tried && outcome == "" {
		return t, true
	}
	return t, s.take(ctx, t)
}

// take plays a trial, pays for it and judges it. It reports whether the budget allowed all that.
func (s *search) take(ctx context.Context, t *trial) bool {
	if s.budget.isSpent() || ctx.Err() != nil {
		return false
	}
	// One that was begun ahead was allowed more.
	allowed := s.budget.forTrial()
	t.play()
	s.pay(min(t.work, allowed) + workPerChange*len(t.changes))
	if t.work > allowed || ctx.Err() != nil {
		return false
	}
	s.judge(t)
	return true
}

func (s *search) pay(work int) {
	if s.budget.pay(work); s.options.Progress != nil {
		s.options.Progress(s.budget.trials)
	}
}

// prepare works out a plan's changes. Playing them is given up after maxWork, unless that is 0.
func (s *search) prepare(ctx context.Context, p plan, seed uint64, maxWork int) *trial {
	t := &trial{
		plan: p, draft: draft.New(s.input, s.ownership),
		started: map[cluster.Key]int{}, evicted: map[cluster.Key]int{}, admitted: map[cluster.Key]bool{},
		victims: map[cluster.Key]*cluster.Pod{}, landed: map[string]int{},
	}
	t.draft.Serve(sortedKeys(s.goal.owners)...)
	for _, m := range p {
		m.apply(t.draft)
	}
	t.refusal = t.draft.Refusal()
	t.edited, t.changes, _ = t.draft.Result() // A plan whose edits cannot be made is one that fails.
	t.edited.Seed = seed
	t.play = sync.OnceFunc(func() {
		meter := &scheduler.Meter{Limit: maxWork}
		s.simulate(ctx, t, meter)
		t.work += meter.Count()
	})
	return t
}

// fingerprint is the same for two plans that make the same changes, in whatever order.
func (t *trial) fingerprint() string {
	changes := lists.Map(t.changes, func(c simulation.Change) string { return fmt.Sprintf("%s %s %s%s", c.Op, c.Key(), c.Patch, c.Object) })
	slices.Sort(changes)
	return fmt.Sprint(changes, t.refusal != nil)
}

func (s *search) simulate(ctx context.Context, t *trial, meter *scheduler.Meter) {
	if t.refusal != nil || len(t.changes) == 0 && len(t.plan) > 0 {
		return
	}
	t.sim, _ = s.start.Try(t.edited, meter) // So is one whose configuration is refused.
	switch {
	case t.sim == nil:
	case s.goal.foreign:
		if pod := s.goal.standIn(t.sim.Cluster()); pod != nil && t.sim.Scheduler().ProbePod(pod).Fitting > 0 {
			t.outcome, t.reachedAt = inspect.Runs, 1
			fits := func(n scheduler.SurveyedNode) bool { return len(n.Reasons) == 0 }
			if n, found := lists.Find(cmp.Or(t.sim.Scheduler().SurveyPod(pod), &scheduler.Survey{}).List(), fits); found {
				t.landed[n.Node.Name]++
			}
		}
	default:
		session := 0
		// The search ends with the context, and takes no trial then.
		_ = t.sim.Run(ctx, simulation.Options{Options: scheduler.Options{Untraced: true}}, func(result *scheduler.Result) bool {
			if meter.Exceeded() {
				return false
			}
			session++
			t.record(s.goal, session, result)
			return !s.isDecided(t)
		})
		s.followLaterPods(ctx, t, meter)
	}
}

// isDecided reports whether further sessions would change nothing that is told of
// a trial. Where nothing evicts, a bind is for good, and they could only start more:
// pods that an owner adds once others run, or other jobs.
func (s *search) isDecided(t *trial) bool {
	return len(t.plan) > 0 && !evicts(t.sim.Scheduler()) && len(s.goal.owners) == 0 && len(s.displaced(t)) == 0 &&
		s.goal.reached(t.sim, t.gang) == inspect.Runs
}

// judge gives a trial its outcome, if it gains anything.
func (s *search) judge(t *trial) {
	if t.sim == nil || s.goal.foreign || t.unsteady {
		return
	}
	// Volcano evicts by deleting, which no budget stops.
	if len(t.plan) > 0 && len(t.victims) > 0 {
		t.refusal = draft.Protected(s.input.Cluster, s.disrupted(t))
	}
	reached, pods := s.goal.reached(t.sim, t.gang), s.answer.Pods
	// A simulation may know nothing of the pods that an operator failed to create.
	if reached == inspect.Runs && t.reachedAt > 0 && s.lacksRefusedPods() && t.placed() < pods.Minimum {
		reached = inspect.Partial
	}
	switch {
	case t.refusal != nil, t.stranded != nil:
	case reached == inspect.Admitted && len(t.plan) > 0 && s.isTooLarge(): // It would only reserve, and never run.
	case reached == inspect.Admitted && s.queueStaysClosed(t): // Enqueue asks nobody about a job without minResources.
	case len(t.plan) > 0 && reached != inspect.Runs && reached == s.baseline.outcome:
	case reached == inspect.Partial && pods.Running+pods.Starting >= max(pods.Minimum, 1): // Its minimum runs already.
	default:
		t.outcome = reached
	}
}

// lacksRefusedPods reports whether the API server refuses pods that the job's owner wants.
func (s *search) lacksRefusedPods() bool {
	return slices.ContainsFunc(s.answer.Causes, func(c inspect.Cause) bool {
		return c.Stage == inspect.StagePods && (c.Code == inspect.NamespaceQuota || c.Code == inspect.AdmissionRefused)
	})
}

// queueStaysClosed reports whether the job is held by a queue that is not open, and ends a trial in such a one.
func (s *search) queueStaysClosed(t *trial) bool {
	c := t.sim.Cluster()
	queue := s.input.Setup.QueueOr(c.PodGroups().Named(s.goal.workload.Group).Spec.Queue)
	return slices.ContainsFunc(s.answer.Causes, func(c inspect.Cause) bool { return c.Code == inspect.QueueNotOpen }) &&
		len(admission.GroupRefusals(c, queue)) > 0
}

func (s *search) isTooLarge() bool {
	return slices.ContainsFunc(s.answer.Causes, func(c inspect.Cause) bool { return c.Code == inspect.PodTooLarge })
}

// placed counts the pods of the job's gang that have a node at the end.
func (t *trial) placed() int {
	return len(lists.Filter(t.sim.Scheduler().JobPods(t.gang), func(pod *cluster.Pod) bool { return pod.Node != "" }))
}

func (t *trial) record(g *goal, session int, result *scheduler.Result) {
	c := result.Session.Input.Cluster
	if result.CrashedIn != "" {
		t.unsound = "the scheduler panics in " + result.CrashedIn + " on the way"
	}
	for _, bind := range result.Binds {
		if g.includes(c, bind.Pod) {
			t.reachedAt, t.gang = session, bind.Pod.Job()
			t.landed[bind.Node]++
			if bind.Breaks != "" {
				t.unsound = fmt.Sprintf("only a bug of Volcano lets %s onto %s, which a rule refuses (%s)", bind.Pod.Name, bind.Node, narrate.Reason(trace.Reason{Code: bind.Breaks}))
			}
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
		if job.ByChance != "" && g.includesGroup(c, job.PodGroup) {
			t.unsound = cmp.Or(t.unsound, "this release of Volcano leaves "+job.ByChance+" to chance")
		}
		if job.Phase == vcscheduling.PodGroupInqueue && job.PodGroup.Status.Phase != job.Phase && !g.includesGroup(c, job.PodGroup) {
			t.admitted[c.TopOwner(job.PodGroup)] = true
		}
	}
}

// disrupted returns the pods that a plan's commands stop, and those that are
// evicted with it and not without it.
func (s *search) disrupted(t *trial) []*cluster.Pod {
	return append(t.draft.Stopped(), s.evictedFor(t)...)
}

// jobOf names a pod's job as its owner knows it.
func jobOf(c *cluster.Cluster, pod *cluster.Pod) cluster.Key {
	if group := c.PodGroups().Get(pod.Namespace, pod.Group()); group != nil {
		return c.TopOwner(group)
	}
	return c.TopOwner(pod)
}

func sortedKeys[V any](m map[cluster.Key]V) []cluster.Key {
	return slices.SortedFunc(maps.Keys(m), workload.CompareKeys)
}
