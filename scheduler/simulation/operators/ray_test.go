package operators_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

func rayCluster(t *testing.T, workers string) (*cluster.Cluster, *custom.Object) {
	in, _, err := cluster.Parse("test", fmt.Appendf(nil, `---
{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: r}, spec: {
  headGroupSpec: {template: &pod {spec: {containers: [{name: ray, image: ray}]}}}, workerGroupSpecs: [{groupName: w, template: *pod, %s}]}}`, workers))
	if err != nil {
		t.Fatal(err)
	}
	return in.Cluster, slices.Collect(in.Cluster.Described("default"))[0].DeepCopy()
}

func TestRayWorkersScalePastTheirBounds(t *testing.T) {
	worker := &cluster.Pod{}
	worker.Labels = map[string]string{"ray.io/group": "w"}
	for _, test := range []struct {
		workers     string
		asked, want int32
	}{
		{"replicas: 4, minReplicas: 4, maxReplicas: 4", 2, 2},
		{"replicas: 4, minReplicas: 4, maxReplicas: 4", 6, 6},
		{"replicas: 3, numOfHosts: 2", 4, 4},
		{"replicas: 3, numOfHosts: 2", 3, 6},
	} {
		c, o := rayCluster(t, test.workers)
		err := operators.EditorFor(c, o).SetReplicas(worker, test.asked)
		plan := operators.PlanFor(c, o)
		if got := plan.Pods[1].Replicas; got != test.want || (err == nil) != (got == test.asked) || len(plan.Refusals) > 0 {
			t.Errorf("%s, set to %d: %d pods, %v, %v", test.workers, test.asked, got, err, plan.Refusals)
		}
	}
}

func TestARefusalNamesTheFieldOfTheGroup(t *testing.T) {
	c, o := rayCluster(t, "minReplicas: 3, maxReplicas: 2")
	const want = "spec.workerGroupSpecs[0].minReplicas must lie between 0 and maxReplicas"
	if got := operators.PlanFor(c, o).Refusals; len(got) != 1 || got[0].Reason != want {
		t.Errorf("got %+v, want %q", got, want)
	}
}
