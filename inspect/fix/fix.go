// Package fix searches for changes that make a waiting job run, and proves
// each by simulation. It never applies one.
package fix

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Options says how far to search, and how to word commands.
type Options struct {
	// KubectlArgs are the flags, such as --context, that every command gets.
	KubectlArgs []string
	// MaxTrials bounds the simulations. By default there are up to 200, and no
	// more than a few times the work of reading and simulating the cluster.
	MaxTrials int
	// Progress, if set, is told the number of trials so far after each.
	Progress func(trials int)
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
	if answer.Root().Rule == trace.CodeCrash {
		answer.FixNote = "No fix is sought for a panic. Change what sets it off, which whatif can try first."
	}
	if answer.FixNote != "" {
		return nil
	}
	s := &search{options: o, inspector: in, answer: answer, goal: g, input: in.Session().Input, tried: map[string]inspect.FixOutcome{}}
	s.input.Cluster = simulation.AsRead(s.input.Cluster)
	s.ownership = simulation.OwnershipIn(s.input.Cluster)
	var err error
	if s.start, err = in.Controllers().Baseline(in.Scheduler(), s.input); err != nil {
		return err
	}
	s.baseline = s.prepare(ctx, nil, s.input.Seed, 0)
	s.baseline.play()
	s.judge(s.baseline)
	s.budget = newBudget(s.input.Cluster, s.baseline.work, o.MaxTrials)
	if s.baseline.outcome != inspect.Runs && ctx.Err() == nil {
		s.run(ctx)
	}
	// A trial that was cut off proves nothing.
	if err := ctx.Err(); err != nil {
		return err
	}
	answer.Fixes, err = s.fixes()
	answer.FixNote = s.note()
	s.amendOutlook()
	return err
}

func evicts(s *scheduler.Scheduler) bool {
	return s.Config().HasAction("preempt") || s.Config().HasAction("reclaim")
}
