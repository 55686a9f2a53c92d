package simulation_test

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/fixtures/operated"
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
		edits := map[string]cluster.Delta{"nothing": {}}
		for o := range written.Cluster.All() {
			edits["delete "+cluster.KeyOf(o).String()] = cluster.Delta{Remove: []cluster.Key{cluster.KeyOf(o)}}
		}
		for node := range written.Cluster.Nodes().All() {
			edits["copy "+node.Name] = cluster.Delta{Put: simulation.NodesLike(written.Cluster, node, 2)}
		}
		compareTrials(t, fmt.Sprint("seed ", seed), s, written, edits)
	}
}

// The baseline is taken where an operator has yet to act: on an edit, or on a pod that has gone.
func TestABaselinesTrialOfOperatorsEqualsAFreshOne(t *testing.T) {
	for _, c := range slices.Concat(operated.Training(), operated.MPI(), operated.Ray(), operated.JobSet(), operated.LWS()) {
		sim, err := c.Start()
		for edit := 0; err == nil && edit <= len(c.Edits); edit++ {
			if err = sim.Run(t.Context(), simulation.Options{}, nil); err != nil {
				break
			}
			changes := c.Changes(sim.Cluster(), edit)
			if pods := sim.Cluster().Pods().In(c.Name); edit == len(c.Edits) && pods.Len() > 0 {
				changes = append(changes, simulation.Delete(pods.At(pods.Len()-1)))
			}
			var in cluster.Input
			if in, err = simulation.Apply(sim.Scheduler().Input(), changes...); err != nil {
				break
			}
			node := in.Cluster.Nodes().At(0).DeepCopy()
			node.Labels = map[string]string{"pool": "b"}
			compareTrials(t, fmt.Sprint(c.Kind, " ", c.Name, ", edit ", edit), sim.Scheduler(), in,
				map[string]cluster.Delta{"nothing": {}, "label the node": {Put: []cluster.Object{node}}})
			err = sim.Apply(simulation.Changes(changes...))
		}
		if err != nil {
			t.Fatal(c.Name, err)
		}
	}
}

// The first pass hands the edit on to the JobSet, whose operator acts in the second.
func TestABaselinesTrialRemembersWhatOperatorsHaveSeen(t *testing.T) {
	sim := start(t, trainingRuntime(trainerJob()), trainJob("suspend: true"), node("n", 8))
	settle(t, sim)
	in := must(simulation.Apply(sim.Scheduler().Input(), patch(custom.TrainJob.APIVersion, "TrainJob", "j", `{"spec":{"suspend":false}}`)))
	trial := must(must(simulation.NewControllers(sim.Scheduler().Input()).Baseline(sim.Scheduler(), in)).Try(in, nil))
	settle(t, trial)
	want(t, "the resumed job", census(trial), "Running 1:2")
}

// compareTrials tries the edits of in all at once, as a search does.
func compareTrials(t *testing.T, of string, s *scheduler.Scheduler, in cluster.Input, edits map[string]cluster.Delta) {
	baseline, err := simulation.NewControllers(s.Input()).Baseline(s, in)
	if err != nil {
		t.Fatal(err)
	}
	var trials sync.WaitGroup
	for name, delta := range edits {
		trials.Go(func() {
			edited := in
			edited.Cluster = edited.Cluster.Apply(delta)
			got, errGot := baseline.Try(edited, nil)
			want, errWant := simulation.Try(s, edited)
			if errGot != nil || errWant != nil {
				t.Error(errGot, errWant)
				return
			}
			for session := range 3 {
				if !slices.EqualFunc(slices.Collect(got.Cluster().All()), slices.Collect(want.Cluster().All()), cluster.Same) ||
					!reflect.DeepEqual(got.Denials(), want.Denials()) || got.Settled() != want.Settled() {
					t.Errorf("%s, %s: they differ after %d sessions", of, name, session)
					return
				}
				got.Step(scheduler.Options{Untraced: true})
				want.Step(scheduler.Options{Untraced: true})
			}
		})
	}
	trials.Wait()
}
