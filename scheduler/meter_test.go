package scheduler_test

import (
	"context"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
)

func TestASessionStopsAtItsMetersLimit(t *testing.T) {
	for _, workload := range []scale.Workload{scale.Varied, scale.Preempt, scale.PreemptingGang} {
		s, whole := prepare(t, scale.Build(workload, 100)), new(scheduler.Meter)
		want := outcome(s.WithMeter(whole).Run(scheduler.Options{}))

		enough := &scheduler.Meter{Limit: whole.Count()}
		expect(t, "decisions within the limit", outcome(s.WithMeter(enough).Run(scheduler.Options{})), want)
		expect(t, "the count of the same session", enough.Count(), whole.Count())

		// The step under way is finished, and a search for victims is a long one.
		half := &scheduler.Meter{Limit: whole.Count() / 2}
		if s.WithMeter(half).Run(scheduler.Options{}); !half.Exceeded() || half.Count() > whole.Count()*2/3 {
			t.Errorf("%s: it did %d of %d, with a limit of half", workload, half.Count(), whole.Count())
		}
	}
}

func TestAForksSessionStopsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in := scale.Build(scale.Burst, 20)
	fork, err := prepare(t, in).WithContext(ctx).Fork(in)
	must(t, err)
	expect(t, "binds before", len(fork.Run(scheduler.Options{}).Binds), 200)
	cancel()
	expect(t, "binds after", len(fork.Run(scheduler.Options{}).Binds), 0)
}
