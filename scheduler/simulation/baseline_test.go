package simulation_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/random"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Each object in turn is deleted, and each node copied.
func TestABaselinesTrialEqualsAFreshOne(t *testing.T) {
	for seed := range uint64(8) {
		written := random.Troubled(seed)
		s, err := scheduler.Prepare(simulation.Reconcile(written))
		if err != nil {
			t.Fatal(err)
		}
		baseline, err := simulation.NewControllers(s.Input()).Baseline(s, written)
		if err != nil {
			t.Fatal(err)
		}
		edits := map[string]cluster.Delta{"nothing": {}}
		for o := range written.Cluster.All() {
			edits["delete "+cluster.KeyOf(o).String()] = cluster.Delta{Remove: []cluster.Key{cluster.KeyOf(o)}}
		}
		for node := range written.Cluster.Nodes().All() {
			edits["copy "+node.Name] = cluster.Delta{Put: simulation.NodesLike(written.Cluster, node, 2)}
		}
		for name, delta := range edits {
			edited := written
			edited.Cluster = edited.Cluster.Apply(delta)
			got, errGot := baseline.Try(edited, nil)
			want, errWant := simulation.Try(s, edited)
			if errGot != nil || errWant != nil {
				t.Fatal(errGot, errWant)
			}
			for session := range 3 {
				if !slices.EqualFunc(slices.Collect(got.Cluster().All()), slices.Collect(want.Cluster().All()), cluster.Same) ||
					!reflect.DeepEqual(got.Denials(), want.Denials()) || got.Settled() != want.Settled() {
					t.Fatalf("seed %d, %s: they differ after %d sessions", seed, name, session)
				}
				got.Step(scheduler.Options{Untraced: true})
				want.Step(scheduler.Options{Untraced: true})
			}
		}
	}
}
