package tui

import (
	"context"
	"errors"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/tui/pane"
)

func TestAnExplanationEndsWithItsContextAndItsFixesDoNot(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "cluster.yaml"))
	target := pane.Target{Kind: pane.Job, Name: "vision/quick-eval"}
	ctx, cancel := context.WithCancel(t.Context())
	a, err := answerFor(ctx, d.session, target)
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	if _, err := answerFor(ctx, d.session, target); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled, got %v", err)
	}
	if fixed, err := a.withFixes(t.Context(), fix.Options{}); err != nil || len(fixed.job.Fixes) == 0 {
		t.Errorf("the fixes that follow: %v", err)
	}
}

func TestASearchForFixesCountsItsTrialsUntilEsc(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "cluster.yaml"))
	a, err := answerFor(t.Context(), d.session, pane.Target{Kind: pane.Job, Name: "vision/quick-eval"})
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan struct{})
	a.withFixes = func(ctx context.Context, o fix.Options) (*answer, error) {
		defer close(stopped)
		o.Progress(7)
		<-ctx.Done()
		return nil, ctx.Err()
	}
	d.push(newExplanation(d.model, d.top().at, a).screen)
	d.keys("G")
	d.sees("Looking for fixes: 7 trials")
	d.keys("esc")
	<-stopped
}
