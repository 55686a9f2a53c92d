package simulation_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// fixtures/operated has what the operators make of manifests. These tests are about objects that exist.

const ofRayJob = "labels: {ray.io/originated-from-crd: RayJob, ray.io/originated-from-cr-name: j}"

func rayClusterSpec(workers int) string {
	return fmt.Sprintf("headGroupSpec: {%s}, workerGroupSpecs: [{groupName: w, replicas: %d, %[1]s}]", template(1), workers)
}

func storedAs(manifest string, more ...string) string {
	return withMeta(manifest, strings.Join(append(more, "resourceVersion: '7'"), ", "))
}

func madeBy(kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: ray.io/v1, kind: %s, name: %s, controller: true}]", kind, name)
}

func storedRayPod(name, owner, role, group string) string {
	return inState("phase: Running", storedAs(object("v1", "Pod", name, podSpec(1, "nodeName: a")), madeBy("RayCluster", owner),
		"labels: {ray.io/group: "+role+"}, annotations: {scheduling.k8s.io/group-name: "+group+"}"))
}

func storedRayGroup(kind, owner string, minimum int) string {
	group := object("scheduling.volcano.sh/v1beta1", "PodGroup", "ray-"+owner+"-pg", fmt.Sprint("queue: default, minMember: ", minimum))
	return inState("phase: Running", storedAs(group, madeBy(kind, owner)))
}

func tryOn(t *testing.T, objects []string, changes ...simulation.Change) *simulation.Simulation {
	in := read(t, append(objects, node("a", 8), "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}}")...)
	return must(simulation.Try(must(scheduler.Prepare(in)), must(simulation.Apply(in, changes...))))
}

func TestAnOperatorsObjectsChangeOnlyWithItsWorkload(t *testing.T) {
	rays := func(workers int) []string {
		return []string{
			storedAs(object("ray.io/v1", "RayCluster", "r", rayClusterSpec(workers)), madeBy("RayService", "serve")), storedRayGroup("RayCluster", "r", 1),
			storedRayPod("r-head-x", "r", "headgroup", "ray-r-pg"), storedRayPod("r-w-x", "r", "w", "ray-r-pg"),
		}
	}
	scale := func(workers int) []simulation.Change {
		return []simulation.Change{patch("ray.io/v1", "RayCluster", "r", fmt.Sprintf(`{"spec": {"workerGroupSpecs": [{"groupName": "w", "minReplicas": %d,
			"template": {"spec": {"containers": [{"name": "main", "image": "app"}]}}}]}}`, workers))}
	}
	for _, test := range []struct {
		name    string
		workers int
		changes []simulation.Change
		want    string
	}{
		{"another minimum and a pod too many", 0, nil, "minimum 1, 2 pods"},
		{"scaled down", 1, scale(0), "minimum 1, 1 pods"},
		{"scaled up", 1, scale(3), "minimum 4, 4 pods"},
		{"a deleted pod", 1, []simulation.Change{{Op: simulation.OpDelete, APIVersion: "v1", Kind: "Pod", Namespace: "lab", Name: "r-w-x"}}, "minimum 1, 2 pods"},
		{"an operator that is behind", 2, nil, "minimum 1, 2 pods"},
		{"an edit does not wake it", 2, scale(3), "minimum 4, 2 pods"},
	} {
		sim := tryOn(t, rays(test.workers), test.changes...)
		settle(t, sim)
		want(t, test.name, fmt.Sprintf("minimum %d, %d pods", sim.Cluster().PodGroups().At(0).Spec.MinMember, sim.Cluster().Pods().Len()), test.want)
	}
}

func TestARayJobFindsItsClusterByOwnership(t *testing.T) {
	objects := []string{
		storedAs(object("ray.io/v1", "RayJob", "j", "submissionMode: HTTPMode, shutdownAfterJobFinishes: true, rayClusterSpec: {"+rayClusterSpec(0)+"}")),
		storedAs(object("ray.io/v1", "RayCluster", "j-x7k2q", rayClusterSpec(0)), madeBy("RayJob", "j"), ofRayJob),
		storedRayGroup("RayJob", "j", 1), storedRayPod("j-x7k2q-head-x", "j-x7k2q", "headgroup", "ray-j-pg"),
	}
	sim := tryOn(t, objects)
	want(t, "as it is", settle(t, sim), "")
	apply(t, sim, patch("ray.io/v1", "RayJob", "j", `{"spec": {"suspend": true}}`))
	want(t, "suspended", census(sim), "")
	apply(t, sim, patch("ray.io/v1", "RayJob", "j", `{"spec": {"suspend": false}}`))
	want(t, "resumed", settle(t, sim), "+j-ray-head-0")
}

func TestAClusterOfAnOlderKubeRayKeepsItsOwnPodGroup(t *testing.T) {
	sim := tryOn(t, []string{
		storedAs(object("ray.io/v1", "RayCluster", "j-x7k2q", rayClusterSpec(0)), madeBy("RayJob", "j"), ofRayJob),
		storedRayGroup("RayCluster", "j-x7k2q", 1), storedRayPod("head", "j-x7k2q", "headgroup", "ray-j-x7k2q-pg"),
	}, simulation.Change{Op: simulation.OpDelete, APIVersion: "v1", Kind: "Pod", Namespace: "lab", Name: "head"})
	want(t, "the head again", settle(t, sim), "+j-x7k2q-head-0")
}

func TestAPartialGangIsSummedWhateverItsPriorities(t *testing.T) {
	role := func(replicas, cpu int, more ...string) string {
		return fmt.Sprintf("{replicas: %d, template: {spec: {%s}}}", replicas, strings.Replace(podSpec(cpu, more...), "main", "pytorch", 1))
	}
	job := object("kubeflow.org/v1", "PyTorchJob", "j", "runPolicy: {schedulingPolicy: {minAvailable: 2}}",
		fmt.Sprintf("pytorchReplicaSpecs: {Master: %s, Worker: %s}", role(1, 1), role(3, 2, "priorityClassName: urgent")))
	want(t, "cpu", simulation.Reconcile(read(t, urgent, job)).Cluster.PodGroups().At(0).Spec.MinResources.Cpu().String(), "3")
}

// The dump's PodGroups and pods are the real operator's work.
func TestJobsGetWhatTheTrainingOperatorMade(t *testing.T) {
	dump, _, err := cluster.ReadFS(fixtures.FS, fixtures.GPUDump)
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for made := range dump.Cluster.PodGroups().All() {
		owner, _ := dump.Cluster.OwnerOf(made)
		o, described := dump.Cluster.Get(owner).(*custom.Object)
		if !described || o.APIVersion != "kubeflow.org/v1" {
			continue
		}
		plan := operators.PlanFor(dump.Cluster, o)
		if compared++; len(plan.Refusals) > 0 || !equality.Semantic.DeepEqual(plan.Group.Spec, made.Spec) {
			t.Errorf("%s: got %+v and %v, the operator made %+v", o.Name, plan.Group.Spec, plan.Refusals, made.Spec)
		}
	}
	if compared < 15 {
		t.Errorf("only %d jobs were compared", compared)
	}
}
