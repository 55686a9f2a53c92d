package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// oversized holds, by apiVersion and kind, a spec of at least a billion pods.
var oversized = map[string]string{
	"batch.volcano.sh/v1alpha1, kind: Job": "{tasks: [{name: a, replicas: 2000000000, template: POD}, {name: b, replicas: 2000000000, template: POD}]}",
	"apps/v1, kind: Deployment":            "{replicas: 1000000000, template: POD}",
	"apps/v1, kind: ReplicaSet":            "{replicas: 1000000000, template: POD}",
	"apps/v1, kind: StatefulSet":           "{replicas: 1000000000, template: POD}",
	"batch/v1, kind: Job":                  "{parallelism: 1000000000, template: POD}",
	"kubeflow.org/v1, kind: PyTorchJob":    "{pytorchReplicaSpecs: {Worker: {replicas: 1000000000, template: POD}}}",
	"ray.io/v1, kind: RayCluster": "{headGroupSpec: {template: POD}, " +
		"workerGroupSpecs: [{groupName: a, minReplicas: 100000, numOfHosts: 100000, template: POD}]}",
	"jobset.x-k8s.io/v1alpha2, kind: JobSet":               "{replicatedJobs: [{name: a, replicas: 100000, template: {spec: {parallelism: 100000, template: POD}}}]}",
	"leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet":   "{replicas: 100000, leaderWorkerTemplate: {size: 100000, workerTemplate: POD}}",
	"trainer.kubeflow.org/v1alpha1, kind: TrainJob":        "{runtimeRef: {name: torch}, trainer: {numNodes: 1000000000}}",
	"sparkoperator.k8s.io/v1beta2, kind: SparkApplication": "{batchScheduler: volcano, sparkConf: {spark.executor.instances: '1000000000'}}",
}

func TestAWorkloadOfTooManyPodsAffectsOnlyItself(t *testing.T) {
	const template = "{spec: {schedulerName: volcano, containers: [{name: main, image: app}]}}"
	for kind, spec := range oversized {
		t.Run(kind, func(t *testing.T) {
			manifest := func(metadata string) string {
				return fmt.Sprintf("{apiVersion: %s, metadata: {name: vast, namespace: lab%s}, spec: %s}\n", kind, metadata, strings.ReplaceAll(spec, "POD", template))
			}
			if _, _, err := cluster.Parse("test.yaml", []byte(manifest(""))); err == nil || !strings.Contains(err.Error(), "the limit is 150000") {
				t.Errorf("as a manifest: %v", err)
			}
			in := inspectYAML(t, manifest(", resourceVersion: '1'")+"---\n"+besideVast)
			expectNamed(t, in, "pods at once, and the limit is 150000")
			if made := simulation.Reconcile(in.Session().Input).Cluster.Pods().Len(); made != 1 {
				t.Errorf("there are %d pods after the controllers' turn, want only the other job's", made)
			}
		})
	}
}

func TestAPodOfTooManyResourcesAffectsOnlyItself(t *testing.T) {
	var requests strings.Builder
	for i := range cluster.MaxResourceNames + 1 {
		fmt.Fprintf(&requests, `,"example.com/r%d":"1"`, i)
	}
	in := inspectYAML(t, besideVast+`---
{apiVersion: v1, kind: Pod, metadata: {name: vast, namespace: lab, resourceVersion: '1'}, status: {phase: Pending},
 spec: {schedulerName: volcano, containers: [{name: main, image: app, resources: {requests: {`+requests.String()[1:]+`}}}]}}`)
	expectNamed(t, in, "requests 20001 kinds of resource, and the limit is 20000")
}

const besideVast = `
{apiVersion: v1, kind: Node, metadata: {name: node-a}, status: {allocatable: {cpu: 8}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: plain, namespace: lab}, spec: {minMember: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: plain-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: plain}},
 spec: {schedulerName: volcano, containers: [{name: main, image: app, resources: {requests: {cpu: 1}}}]}}
`

func expectNamed(t *testing.T, in *inspect.Inspector, excess string) {
	if a := explainJob(t, in, "lab/vast"); a.State != inspect.Unknown || rootOrState(a) != string(inspect.NotModelled) ||
		!strings.Contains(a.Verdict, "vast") || !strings.HasSuffix(a.Verdict, excess) {
		t.Errorf("it is %s for %s: %s", a.State, rootOrState(a), a.Verdict)
	}
	if _, listed := lists.Find(in.Waiting(), func(w *workload.Workload) bool { return w.Owner.Name == "vast" }); !listed {
		t.Error("it is not among those that wait")
	}
	if a := explainJob(t, in, "lab/plain"); len(a.Placement) != 1 {
		t.Errorf("the other job is %s: %s", a.State, a.Verdict)
	}
}
