package inspect_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/random"
	"github.com/vcdebug/vcdebug/inspect"
)

// endingAfter is a context that ends once it has been asked so many times.
type endingAfter struct {
	context.Context
	left int
}

func (c *endingAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAQuestionMayBeGivenUpAtAnyStep(t *testing.T) {
	for seed := range uint64(15) {
		in, err := inspect.Run(random.Troubled(seed), cluster.Origin{})
		if err != nil {
			t.Fatal(err)
		}
		waiting := in.Waiting()
		if len(waiting) == 0 {
			continue
		}
		w := waiting[len(waiting)-1]
		want, _ := in.Explain(w)
		for steps := 0; ; steps += 1 + steps/3 {
			in.WithContext(&endingAfter{t.Context(), steps}).Diagnose(waiting...)
			got, err := in.WithContext(&endingAfter{t.Context(), steps}).Explain(w)
			if errors.Is(err, context.Canceled) && got == nil {
				continue
			}
			if err != nil || got.Verdict != want.Verdict || got.Outlook != want.Outlook || !reflect.DeepEqual(got.Notes, want.Notes) {
				t.Errorf("seed %d, after %d steps: got %+v, %v", seed, steps, got, err)
			}
			break
		}
	}
}
