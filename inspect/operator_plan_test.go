package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
)

const oneCore = `{spec: {schedulerName: volcano, containers: [{name: node, image: app, resources: {requests: {cpu: 1}}}]}}`

// explainWritten answers for a manifest called "it", on one node of 8 cores.
func explainWritten(t *testing.T, apiVersion, kind, rest string, others ...string) *inspect.JobAnswer {
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: it, namespace: lab}, %s}", apiVersion, kind, rest)
	return explainJob(t, inspectYAML(t, sized("node-a", 8, "")+"---\n"+strings.Join(append(others, manifest), "\n---\n")), "it")
}

func TestASetIsSchedulableOnlyIfAllItsGangsAre(t *testing.T) {
	for replicas := 7; replicas <= 14; replicas++ {
		want := inspect.Schedulable
		if replicas > 8 {
			want = inspect.Pending
		}
		for _, a := range []*inspect.JobAnswer{
			explainWritten(t, "jobset.x-k8s.io/v1alpha2", "JobSet",
				fmt.Sprintf("spec: {replicatedJobs: [{name: a, replicas: %d, template: {spec: {template: %s}}}]}", replicas, oneCore)),
			explainWritten(t, "leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
				fmt.Sprintf("spec: {replicas: %d, leaderWorkerTemplate: {workerTemplate: %s}}", replicas, oneCore)),
		} {
			if a.State != want {
				t.Errorf("a %s of %d is %s, want %s: %s", a.Owner.Kind, replicas, a.State, want, a.Verdict)
			}
		}
	}
}

func TestWhatAPlanCannotKnowIsNotSchedulable(t *testing.T) {
	runtime := `{apiVersion: trainer.kubeflow.org/v1alpha1, kind: ClusterTrainingRuntime, metadata: {name: r}, spec: {podGroupPolicy: {volcano: {}},
  template: {spec: {replicatedJobs: [{name: a, replicas: 2000000000, template: {spec: {template: ` + oneCore + `}}}]}}}}`
	for want, a := range map[string]*inspect.JobAnswer{
		"JobSet it wants 2000000000 pods": explainWritten(t, "trainer.kubeflow.org/v1alpha1", "TrainJob", "spec: {runtimeRef: {name: r}}", runtime),
		"podGroupTemplateFile, which was not read": explainWritten(t, "sparkoperator.k8s.io/v1beta2", "SparkApplication",
			"spec: {sparkConf: {spark.kubernetes.scheduler.name: volcano, spark.kubernetes.scheduler.volcano.podGroupTemplateFile: /group.yaml}}"),
		"such as at spec.pod": explainWritten(t, "example.com/v1", "Sim",
			"describedAs: {roles: [{at: spec, template: pod}], podGroup: '{name}'}, spec: {template: "+oneCore+"}"),
	} {
		if a.State != inspect.Unknown || !strings.Contains(a.Verdict, want) {
			t.Errorf("got %s: %s; want Unknown: %s", a.State, a.Verdict, want)
		}
	}
}
