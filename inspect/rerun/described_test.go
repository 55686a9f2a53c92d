package rerun_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/scheduler"
)

func torchJob(meta, queue string, replicas, cpu int) string {
	return fmt.Sprintf(`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: train, namespace: lab%s}, spec: {
  runPolicy: {schedulingPolicy: {queue: %s}}, pytorchReplicaSpecs: {Worker: {replicas: %d,
  template: {spec: {containers: [{name: pytorch, image: app, resources: {requests: {cpu: %d}}}]}}}}}}`, meta, queue, replicas, cpu)
}

// storedTorchJob has one pod, which runs if it is given a node.
func storedTorchJob(cpu int, node string) string {
	const owned = `namespace: lab, resourceVersion: "1", ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: train, uid: u, controller: true}]`
	groupPhase, podPhase := "Running", "Running"
	if node == "" {
		groupPhase, podPhase = "Inqueue", "Pending"
	}
	return torchJob(`, uid: u, resourceVersion: "1"`, "a", 1, cpu) + fmt.Sprintf(`
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: train, %s}, spec: {minMember: 1, queue: a}, status: {phase: %s}}
---
{apiVersion: v1, kind: Pod, metadata: {name: train-worker-0, %[1]s, annotations: {scheduling.k8s.io/group-name: train},
  labels: {training.kubeflow.org/replica-type: worker}}, status: {phase: %[3]s},
  spec: {nodeName: %[4]q, schedulerName: volcano, containers: [{name: pytorch, resources: {requests: {cpu: %[5]d}}}]}}`, owned, groupPhase, podPhase, node, cpu)
}

// applyBeside applies a manifest to a cluster with 4 cpu, two queues and what is stored.
func applyBeside(t *testing.T, stored, manifest string) *rerun.WhatIf {
	t.Helper()
	const around = `---
{apiVersion: v1, kind: Node, metadata: {name: node}, status: {allocatable: {cpu: 4, memory: 16Gi}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: a}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: b}}
---
`
	in, _, err := cluster.Parse("cluster.yaml", []byte(around+stored))
	if err != nil {
		t.Fatal(err)
	}
	in.Setup.Config = "actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: predicates}]}]"
	written, _, err := cluster.Parse("job.yaml", []byte("---\n"+manifest))
	if err != nil {
		t.Fatal(err)
	}
	base, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	var scenario rerun.Scenario
	for o := range written.Cluster.Described("lab") {
		scenario.Apply = append(scenario.Apply, o)
	}
	a, err := scenario.Settle(t.Context(), base, cluster.Origin{Kind: cluster.FromFiles, HandWritten: true})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestApplyingAnOperatorsManifest(t *testing.T) {
	for name, c := range map[string]struct {
		stored, manifest string
		change           string
		state            inspect.State
		says             string
	}{
		"a new one":             {"", torchJob("", "a", 2, 1), "add", inspect.Running, ""},
		"one that is too large": {"", torchJob("", "a", 1, 8), "add", inspect.Pending, "needs 8 cpu"},
		"a misspelt queue":      {"", torchJob("", "c", 1, 1), "add", inspect.Pending, `queue "c" does not exist`},
		"no change":             {storedTorchJob(1, "node"), torchJob("", "a", 1, 1), "change", inspect.Running, ""},
		"more replicas":         {storedTorchJob(1, "node"), torchJob("", "a", 5, 1), "resubmit", inspect.Pending, "cpu"},
		"another queue":         {storedTorchJob(1, "node"), torchJob("", "b", 1, 1), "resubmit", inspect.Running, ""},
		"smaller waiting pods":  {storedTorchJob(8, ""), torchJob("", "a", 1, 2), "resubmit", inspect.Running, ""},
		"smaller running pods":  {storedTorchJob(2, "node"), torchJob("", "a", 1, 1), "change", inspect.Running, "train-worker-0 stays as before"},
	} {
		t.Run(name, func(t *testing.T) {
			a := applyBeside(t, c.stored, c.manifest)
			if len(a.Applied) != 1 || a.Applied[0].State != c.state || !strings.HasPrefix(a.Changes[0], c.change+" PyTorchJob lab/train") {
				t.Fatalf("got %q and %+v, want %q and %s", a.Changes, a.Applied, c.change, c.state)
			}
			if said := append([]string{a.Applied[0].Why}, a.Notes...); !slices.ContainsFunc(said, func(s string) bool { return strings.Contains(s, c.says) }) {
				t.Errorf("it says %q, want %q", said, c.says)
			}
		})
	}
}

func TestADriverWithoutItsExecutorsStartsInPart(t *testing.T) {
	for cores, partly := range map[int]bool{2: false, 8: true} {
		a := applyBeside(t, "", fmt.Sprintf(`{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: etl, namespace: lab},
  spec: {mode: cluster, batchScheduler: volcano, batchSchedulerOptions: {queue: a}, driver: {cores: 1}, executor: {instances: 1, cores: %d}}}`, cores))
		if len(a.Jobs) != 1 || a.Jobs[0].Effect != rerun.Starts || a.Jobs[0].Partly != partly {
			t.Errorf("with an executor of %d cores: got %+v, want it to start, and partly: %v", cores, a.Jobs, partly)
		}
	}
}

func TestAFlowWhoseSecondStepFitsNoNodeStartsInPart(t *testing.T) {
	const step = `{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: %s, namespace: lab},
  spec: {queue: a, tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: %d}}}]}}}]}}`
	a := applyBeside(t, fmt.Sprintf(step+"\n---\n"+step, "small", 1, "large", 8), `{apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow,
  metadata: {name: it, namespace: lab}, spec: {flows: [{name: small}, {name: large, dependsOn: {targets: [small]}}]}}`)
	if len(a.Jobs) != 1 || !a.Jobs[0].Partly || len(a.Applied) != 1 || a.Applied[0].State != inspect.Pending {
		t.Errorf("got %+v and %+v, want it to start in part, and to be Pending", a.Jobs, a.Applied)
	}
}
