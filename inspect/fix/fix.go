// Package fix searches for changes that make a waiting job run, and proves
// each by simulation. It never applies one.
package fix

import (
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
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
	if answer.FixNote = beyondReach(answer); answer.FixNote != "" {
		return nil
	}
	s := newSearch(in, answer, g, o)
	if s.baseline.outcome == inspect.Runs {
		answer.FixNote = fmt.Sprintf("No change is needed: left alone, it runs after %s.", text.Count(s.baseline.reachedAt, "session"))
		switch root := answer.Root(); {
		case root.Code == inspect.OtherScheduler:
			answer.FixNote = fmt.Sprintf("No fix can be checked, since %s is not simulated. If the job is meant for Volcano, correct its schedulerName.", root.Subject)
		case answer.Doubt != "" || root.Code != inspect.WaitingForRelease && s.baseline.reachedAt == 1:
			answer.FixNote = "No fix can be checked, since a simulation places the job as it is."
		}
		return nil
	}
	if err := s.run(ctx); err != nil {
		return err
	}
	var err error
	answer.Fixes, err = s.fixes()
	answer.FixNote = s.note(answer.Fixes)
	return err
}

// beyondReach says why no simulation could show a fix to work, if none could.
func beyondReach(answer *inspect.JobAnswer) string {
	switch answer.Root().Code {
	case inspect.SchedulerNotRunning, inspect.BindFailed, inspect.PodsNotStarting:
		return "The cause lies outside the scheduler's decisions, so no fix can be checked."
	case inspect.NotModelled:
		return "The cause is not modelled, so no fix can be checked."
	default:
		return ""
	}
}
