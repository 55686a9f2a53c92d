package livetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/operated"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// startOperator is startVolcano with a stock operator beside it. Without one, it skips the test.
func startOperator(t *testing.T, operator controlplane.Operator, config string) {
	t.Helper()
	operator.Need(t)
	must(t, cp.Reset(t.Context()))
	must(t, cp.Install(t.Context(), operator))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		must(t, errors.Join(cp.Reset(ctx), cp.Uninstall(ctx, operator)))
	})
	startVolcano(t, config)
	p, err := cp.StartOperator(t.Context(), operator)
	must(t, err)
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Log(p.Tail())
		}
	})
}

func TestOperatorsMakeWhatIsPredicted(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoWebhooks)
	for _, test := range []struct {
		operator controlplane.Operator
		cases    []operated.Case
	}{
		{controlplane.TrainingOperator, operated.Training()}, {controlplane.KubeRay, operated.Ray()}, {controlplane.MPIOperator, operated.MPI()},
		{controlplane.JobSet, operated.JobSet()}, {controlplane.LWS, operated.LWS()},
	} {
		t.Run(test.operator.Variable, func(t *testing.T) {
			startOperator(t, test.operator, profile.Default().HelmConfig)
			perform(t, step{operated.Surroundings, queueIs("research", "Open") + " && " + queueIs("small", "Open")})
			compareWithOperator(t, test.cases)
		})
	}
}

// compareWithOperator submits all cases, and then makes their edits in rounds. What an edit leads
// to is predicted twice: from the manifest, and as a fix is proved, from the objects that exist.
func compareWithOperator(t *testing.T, cases []operated.Case) {
	predicted, rounds := map[string][]string{}, 0
	for _, c := range cases {
		var err error
		predicted[c.Name], err = c.Predict(t.Context())
		must(t, err)
		rounds = max(rounds, len(c.Edits))
		if err := cp.Apply(t.Context(), c.Manifest()); err != nil {
			in, _, _ := cluster.Parse(c.Name, []byte(c.Manifest()))
			if o := slices.Collect(in.Cluster.Described(c.Name))[0]; len(operators.PlanFor(in.Cluster, o).Refusals) == 0 {
				t.Errorf("%s: no refusal was predicted: %v", c.Name, err)
			}
		}
	}
	for round := 0; ; round++ {
		after := func(c operated.Case, edits int) string { return predicted[c.Name][min(edits, len(c.Edits))] }
		in := awaitMade(t, cases, func(c operated.Case) string { return after(c, round) })
		if unasked := in.Cluster.Diff(simulation.Reconcile(in).Cluster); !unasked.Empty() {
			t.Errorf("after %d edits, a simulation changes what the operator made: %v", round, unasked)
		}
		if round == rounds {
			return
		}
		var changes []simulation.Change
		for _, c := range cases {
			changes = append(changes, c.Changes(in.Cluster, round)...)
		}
		tried := try(t, in, changes)
		for _, c := range cases {
			if got, want := c.Made(tried), after(c, round+1); got != want {
				t.Errorf("%s: a trial of edit %d gives\n%s\nand its manifest\n%s", c.Name, round+1, got, want)
			}
		}
		for _, change := range changes {
			carryOut(t, change)
		}
	}
}

func try(t *testing.T, in cluster.Input, changes []simulation.Change) *cluster.Cluster {
	s, err := scheduler.Prepare(in)
	must(t, err)
	edited, err := simulation.Apply(in, changes...)
	must(t, err)
	sim, err := simulation.Try(s, edited)
	must(t, err)
	must(t, sim.Run(t.Context(), simulation.Options{}, nil))
	return sim.Cluster()
}

func carryOut(t *testing.T, change simulation.Change) {
	kind := change.Key().Kind.GroupKind()
	object := fmt.Sprintf("%s %s -n %s", strings.TrimSuffix(kind.String(), "."), change.Name, change.Namespace)
	if change.Op == simulation.OpDelete {
		must(t, runShell(t, "kubectl delete --wait=false "+object))
	} else {
		must(t, runShell(t, fmt.Sprintf("kubectl patch %s --type=merge -p '%s'", object, change.Patch)))
	}
}

// awaitMade returns the cluster once every case has been as wanted for some seconds: that nothing is made shows only in time.
func awaitMade(t *testing.T, cases []operated.Case, want func(operated.Case) string) cluster.Input {
	t.Helper()
	const calm, patience = 8 * time.Second, 90 * time.Second
	for last, since := "", time.Now(); ; time.Sleep(time.Second) {
		in, differences := dumpWith(t, cases), ""
		for _, c := range cases {
			if got := c.Made(in.Cluster); got != want(c) {
				differences += fmt.Sprintf("\n%s has\n%s\nand predicted was\n%s\n", c.Name, got, want(c))
			}
		}
		switch {
		case differences != last:
			last, since = differences, time.Now()
		case differences == "" && time.Since(since) > calm:
			return in
		case time.Since(since) > patience:
			t.Fatal(differences)
		}
	}
}

// dumpWith reads the cluster as a dump that holds the cases' kinds.
func dumpWith(t *testing.T, cases []operated.Case) cluster.Input {
	var resources []schema.GroupVersionResource
	for _, kind := range []cluster.Kind{cluster.KindNode, cluster.KindQueue, cluster.KindPriorityClass, cluster.KindBatchJob, cluster.KindStatefulSet, cluster.KindPodGroup, cluster.KindPod} {
		info, _ := kind.Info()
		resources = append(resources, info.GroupVersionResource())
	}
	for _, c := range cases {
		d := custom.Descriptions(nil).Of(metav1.TypeMeta{APIVersion: c.APIVersion, Kind: c.Kind})
		resources = lists.AppendNew(resources, d.GroupVersionKind().GroupVersion().WithResource(d.Resource))
	}
	var items []map[string]any
	for _, resource := range resources {
		list, err := cp.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		for _, item := range list.Items {
			items = append(items, item.Object)
		}
	}
	dump, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(t, err)
	in, _, err := cluster.Parse("dump", dump)
	must(t, err)
	return in
}

// The operator returns no error for a PodGroup that was refused, and does not watch queues.
func TestTheTrainingOperatorHasToBeWoken(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoWebhooks)
	startOperator(t, controlplane.TrainingOperator, profile.Default().HelmConfig)
	c, _ := lists.Find(operated.Training(), func(c operated.Case) bool { return c.Name == "pytorch-no-queue" })
	cases, nothing := []operated.Case{c}, func(operated.Case) string { return "" }
	perform(t, step{operated.Surroundings, queueIs("research", "Open")}, step{manifest: c.Manifest()})
	awaitMade(t, cases, nothing)
	perform(t, queue("gone", ""))
	awaitMade(t, cases, nothing)
	awaitMade(t, cases, nothing)
	must(t, runShell(t, "kubectl annotate pytorchjob it -n "+c.Name+" retry=1"))
	controlplane.Eventually(t, "it runs", func() error { return runShell(t, "kubectl get pod it-worker-1 -n "+c.Name+" | grep Running") })
}
