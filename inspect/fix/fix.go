// Package fix searches for changes that make a waiting job run, and proves
// each by simulation. It never applies one.
package fix

import (
	"context"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Options says how far to search, and how to word commands.
type Options struct {
	// KubectlArgs are the flags, such as --context, that every command gets.
	KubectlArgs []string
	// MaxTrials bounds the simulations. The default is 200, and falls to 2 as
	// the cluster grows.
	MaxTrials int
}

// Search fills in the Fixes and the FixNote of an answer that in gave. The
// fixes come by least harm. The same question always gets the same fixes.
func Search(ctx context.Context, in *inspect.Inspector, answer *inspect.JobAnswer, o Options) error {
	return searchFor(ctx, in, answer, goalOf(in, answer.Workload), o)
}

// SearchPod is [Search] for a pod. Fixes for a pod of another scheduler are
// proved against the node rules alone.
func SearchPod(ctx context.Context, in *inspect.Inspector, answer *inspect.PodAnswer, o Options) error {
	g := goalOf(in, answer.Workload)
	if pod := in.Session().Input.Cluster.Pods().Named(answer.Pod); pod != nil && answer.NodeRulesOnly && pod.Group() == "" {
		g.only = pod
	}
	return searchFor(ctx, in, &answer.JobAnswer, g, o)
}

func searchFor(ctx context.Context, in *inspect.Inspector, answer *inspect.JobAnswer, g *goal, o Options) error {
	answer.Fixes, answer.FixNote = nil, ""
	if root := answer.Root(); root == nil || answer.State != inspect.Pending && !root.Ended() {
		return nil
	}
	answer.FixNote = remedies[answer.Root().Code].none
	if answer.Root().Code == inspect.BindFailed && len(g.rejecting) == 0 {
		answer.FixNote = outsideScheduler.none
	}
	if answer.FixNote != "" {
		return nil
	}
	s := &search{options: o, inspector: in, answer: answer, goal: g, input: in.Session().Input, tried: map[string]bool{}}
	s.input.Cluster = simulation.AsRead(s.input.Cluster)
	s.ownership, s.budget = simulation.OwnershipIn(s.input.Cluster), newBudget(in.Scheduler(), o.MaxTrials)
	s.baseline = s.try(ctx, nil, s.input.Seed)
	if s.baseline.outcome != inspect.Runs {
		s.run(ctx)
	}
	// A trial that was cut off proves nothing.
	if err := ctx.Err(); err != nil {
		return err
	}
	var err error
	answer.Fixes, err = s.fixes()
	answer.FixNote = s.note()
	s.amendOutlook()
	return err
}

// A budget bounds a search by count, never by time, so that an answer does not
// depend on the machine.
type budget struct {
	trials, left int
	// evictingPrice is how many trials one counts for if it turns eviction on.
	evictingPrice int
}

// newBudget keeps the work of a search about even. A session's cost follows the
// pods and nodes and, once victims are sought, also the jobs that seek them.
func newBudget(s *scheduler.Scheduler, trials int) *budget {
	const work, podsPerNode, seekersPerTrial, fewest, most = 300_000, 10, 10, 2, 200
	c, seekers := s.Input().Cluster, 0
	for group := range c.PodGroups().All() {
		seekers += lists.OneIf(group.Status.Phase == vcscheduling.PodGroupInqueue)
	}
	b := &budget{left: trials, evictingPrice: 1 + seekers/seekersPerTrial}
	size := 1 + c.Pods().Len() + podsPerNode*c.Nodes().Len()
	if evicts(s) {
		size, b.evictingPrice = size*b.evictingPrice, 1
	}
	if trials <= 0 {
		b.left = min(max(work/size, fewest), most)
	}
	return b
}

func evicts(s *scheduler.Scheduler) bool {
	return s.Config().HasAction("preempt") || s.Config().HasAction("reclaim")
}

// spend pays for one trial of a plan, if enough is left.
func (b *budget) spend(ctx context.Context, p plan) bool {
	price := 1
	if slices.ContainsFunc(p, func(m move) bool { return m.evicting }) {
		price = b.evictingPrice
	}
	if price > b.left || ctx.Err() != nil {
		return false
	}
	b.trials, b.left = b.trials+1, b.left-price
	return true
}
