// Package fix searches for changes that make a waiting job run, and proves
// each by simulation. It never applies one.
package fix

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect"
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
// verified fixes come first, by least harm. The same question always gets the
// same fixes.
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
	if answer.State != inspect.Pending || answer.Root() == nil {
		return nil
	}
	if why := remedies[answer.Root().Code].none; why != "" {
		answer.FixNote = why
		return nil
	}
	s := newSearch(ctx, in, answer, g, o)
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
	return err
}
