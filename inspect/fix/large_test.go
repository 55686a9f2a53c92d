package fix_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func fixesFor(t *testing.T, in *inspect.Inspector, job string) *inspect.JobAnswer {
	answer := must(in.ExplainJob("", job))
	if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	return answer
}

// Both clusters are large enough for work to bound the search.
func TestEveryPlaceInALongLineGetsAFix(t *testing.T) {
	for _, input := range []cluster.Input{scale.Build(scale.Stuck, 150), scale.Build(scale.Backlog, 60)} {
		in := must(inspect.Run(input, cluster.Origin{}))
		for _, job := range scale.SampleWaiting(input, 3) {
			answer := fixesFor(t, in, job)
			if len(answer.Fixes) == 0 || !answer.Fixes[0].Verified {
				t.Errorf("%s: no verified fix: %s", job, answer.FixNote)
			}
			for _, f := range answer.Fixes {
				sim := simulation.Start(must(scheduler.Prepare(must(simulation.Apply(input, f.Changes...)))))
				if err := sim.Run(t.Context(), simulation.Options{Options: scheduler.Options{Untraced: true}}, nil); err != nil {
					t.Fatal(err)
				}
				if pods := sim.Scheduler().JobPods(job); f.Outcome == inspect.Runs && (len(pods) == 0 || slices.ContainsFunc(pods, (*cluster.Pod).Waiting)) {
					t.Errorf("%s still waits after %q", job, f.Summary)
				}
			}
		}
	}
}

func TestALongLineIsAllowedForOrJumped(t *testing.T) {
	// Two of the 40 jobs fit a node, and the last is asked about.
	input := scale.Build(scale.Backlog, 4)
	without := input
	without.Cluster = input.Cluster.Apply(cluster.Delta{Remove: []cluster.Key{cluster.KindPriorityClass.Named("urgent")}})
	for class, input := range map[string]cluster.Input{"the PriorityClass urgent": input, "a new PriorityClass, priority-1": without} {
		var got strings.Builder
		describe(&got, class, fixesFor(t, must(inspect.Run(input, cluster.Origin{})), scale.SampleWaiting(input, 2)[1]))
		for _, want := range []string{
			"runs: Add 20 nodes like",
			"; and give the job " + class + "\n",
			"puts it before the 39 other jobs ahead of it in queue default",
		} {
			if !strings.Contains(got.String(), want) {
				t.Errorf("no %q in:\n%s", want, &got)
			}
		}
		if warns := strings.Contains(got.String(), "any job of any namespace can then name the class"); warns != strings.Contains(class, "new") {
			t.Errorf("only a new class opens a way for others:\n%s", &got)
		}
	}
}

func TestFixesAreTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	input := scale.Build(scale.Stuck, 300)
	on := func(cores int) string {
		runtime.GOMAXPROCS(cores)
		var written strings.Builder
		describe(&written, "", fixesFor(t, must(inspect.Run(input, cluster.Origin{})), scale.SampleWaiting(input, 2)[1]))
		return written.String()
	}
	// Where the budget ends is what could differ most easily.
	if one, four := on(1), on(4); one != four || !strings.Contains(one, "cut short") {
		t.Errorf("on one core:\n%s\non four:\n%s", one, four)
	}
}

func TestASearchThatIsStoppedMidwayGivesNoFix(t *testing.T) {
	input := scale.Build(scale.Backlog, 4)
	in := must(inspect.Run(input, cluster.Origin{}))
	answer := must(in.ExplainJob("", scale.SampleWaiting(input, 2)[1]))
	for after := 1; after <= 20; after++ {
		ctx, cancel := context.WithCancel(t.Context())
		err := fix.Search(ctx, in, answer, fix.Options{Progress: func(trials int) {
			if trials == after {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) || len(answer.Fixes) > 0 {
			t.Errorf("after %d trials: got %v and %d fixes", after, err, len(answer.Fixes))
		}
	}
}
