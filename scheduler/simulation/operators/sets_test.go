package operators_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// submitted reads a workload named j, given as its kind and spec, beside other manifests.
func submitted(t *testing.T, kind, spec string, others ...string) (*cluster.Cluster, *custom.Object) {
	t.Helper()
	version := map[string]string{
		"JobSet": custom.JobSet.APIVersion, "TrainJob": custom.TrainJob.APIVersion,
		"LeaderWorkerSet": custom.LeaderWorkerSet.APIVersion, "SparkApplication": custom.SparkApplication.APIVersion,
	}[kind]
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: j, namespace: lab}, spec: {%s}}", version, kind, spec)
	in, _, err := cluster.Parse("test", []byte("---\n"+strings.Join(append(others, manifest), "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return in.Cluster, in.Cluster.Get(cluster.KindFor(version, kind).Named("lab/j")).(*custom.Object)
}

func compact(value any) string {
	encoded, _ := json.Marshal(value)
	return strings.ReplaceAll(string(encoded), `"`, "")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func TestSparkSizesPodsAndTheOperatorTheGang(t *testing.T) {
	for _, test := range []struct{ spec, driver, executors, gang string }{
		{"", "1 1408Mi", "1 x 1 1408Mi", "{cpu:2}"},
		{"driver: {memory: 512m}, executor: {instances: 2, cores: 8, memory: 8g}", "1 896Mi", "2 x 8 9011Mi", "{cpu:17,memory:512m}"},
		{"type: Python, executor: {memory: 8g}", "1 1433Mi", "1 x 1 11468Mi", "{cpu:2}"},
		{"type: Python, memoryOverheadFactor: '0.25', executor: {memory: 8G, memoryOverhead: 1G}, driver: {memory: '4096'}", "1 5Gi", "1 x 1 9Gi", "{cpu:2,memory:9000004096}"},
		{"memoryOverheadFactor: '0.25', sparkConf: {spark.kubernetes.memoryOverheadFactor: '0.5'}", "1 1536Mi", "1 x 1 1536Mi", "{cpu:2}"},
		{"executor: {coreRequest: '1e999999999', memory: '1e999999999'}", "1 1408Mi", "1 x 0 384Mi", "{cpu:2}"},
		{"driver: {cores: 2, coreRequest: 500m}, executor: {cores: 4, coreRequest: 1500m, instances: 2}", "500m 1408Mi", "2 x 1500m 1408Mi", "{cpu:5}"},
		{"sparkConf: {spark.executor.cores: '3', spark.executor.instances: '5', spark.executor.memory: 10g, spark.executor.memoryOverheadFactor: '0.2'}", "1 1408Mi", "5 x 3 12Gi", "{cpu:1}"},
		{"type: Python, executor: {memoryOverhead: 1g}, sparkConf: {spark.executor.pyspark.memory: 2g, spark.memory.offHeap.enabled: 'true', spark.memory.offHeap.size: 4g}", "1 1433Mi", "1 x 1 8Gi", "{cpu:2}"},
		{"dynamicAllocation: {enabled: true, minExecutors: 2, initialExecutors: 3, maxExecutors: 9}", "1 1408Mi", "3 x 1 1408Mi", "{cpu:4}"},
		{"dynamicAllocation: {enabled: true, maxExecutors: 9}", "1 1408Mi", "0 x 1 1408Mi", "{cpu:1}"},
		{"batchSchedulerOptions: {resources: {cpu: 7}}", "1 1408Mi", "1 x 1 1408Mi", "{cpu:7}"},
	} {
		plan := operators.PlanFor(submitted(t, "SparkApplication", "batchScheduler: volcano, "+test.spec))
		size := func(pods operators.Pods) string {
			requests := pods.Template.Spec.Containers[0].Resources.Requests
			return fmt.Sprint(requests.Cpu(), " ", requests.Memory())
		}
		expect(t, test.spec+": driver", size(plan.Pods[0]), test.driver)
		expect(t, test.spec+": executors", fmt.Sprint(plan.Pods[1].Replicas, " x ", size(plan.Pods[1])), test.executors)
		expect(t, test.spec+": gang", plan.Group.Name+compact(plan.Group.Spec), "spark-j-pg{minMember:1,queue:default,minResources:"+test.gang+"}")
	}
}

func TestSparkKeepsNoSecrets(t *testing.T) {
	_, o := submitted(t, "SparkApplication", `sparkConf: {spark.hadoop.fs.s3a.secret.key: hush, spark.kubernetes.node.selector.pool: a},
		driver: {annotations: {token: hush}, env: [{name: A, value: hush}], sidecars: [{name: s, args: [hush]}]},
		volumes: [{name: v, nfs: {server: hush, path: /}}], arguments: [hush]`)
	if kept := compact(o); strings.Contains(kept, "hush") || !strings.Contains(kept, "selector.pool:a") {
		t.Errorf("kept %s", kept)
	}
}

func runtimeWith(policy, jobs string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: ClusterTrainingRuntime, metadata: {name: r}, spec: {mlPolicy: {%s}, podGroupPolicy: {volcano: {}},
		template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: shared}}, spec: {replicatedJobs: [%s]}}}}`, custom.TrainJob.APIVersion, policy, jobs)
}

func runtimeJob(name, step string) string {
	return fmt.Sprintf(`{name: %s, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: '%s'}}, spec: {template: {spec: {
		nodeSelector: {pool: a, zone: z}, containers: [{name: node, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}}}}`, name, step)
}

const (
	onPoolB     = "spec: {nodeSelector: {pool: b}}"
	poolPatch   = "runtimePatches: [{manager: a.io/b, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {" + onPoolB + "}}}}]}}}}]"
	poolV21     = "podTemplateOverrides: [{targetJobs: [{name: node}], " + onPoolB + "}]"
	fourOfEight = "trainer: {numNodes: 4, resourcesPerNode: {requests: {cpu: 8}, limits: {nvidia.com/gpu: 1}}}"
)

func TestATrainJobChangesItsRuntime(t *testing.T) {
	torch := runtimeWith("numNodes: 3", runtimeJob("node", "trainer"))
	mpi := runtimeWith("mpi: {runLauncherAsNode: true}", runtimeJob("launcher", "trainer")+", "+runtimeJob("node", ""))
	for _, test := range []struct{ runtime, spec, last, gang string }{
		{torch, "", "3 {cpu:1,memory:1Gi} {pool:a,zone:z}", "3 shared {cpu:3,memory:3Gi}"},
		{torch, fourOfEight + ", " + poolPatch, "4 {cpu:8,memory:1Gi} {pool:b,zone:z}", "4 shared {cpu:32,memory:4Gi}"},
		{torch, fourOfEight + ", " + poolV21, "4 {cpu:8} {pool:b,zone:z}", "4 shared {cpu:4,memory:4Gi}"},
		{torch, "annotations: {scheduling.volcano.sh/queue-name: own}", "3 {cpu:1,memory:1Gi} {pool:a,zone:z}", "3 own {cpu:3,memory:3Gi}"},
		{mpi, fourOfEight, "3 {cpu:8,memory:1Gi} {pool:a,zone:z}", "4 shared {cpu:32,memory:4Gi}"},
	} {
		plan := operators.PlanFor(submitted(t, "TrainJob", "runtimeRef: {name: r}, "+test.spec, test.runtime))
		roles, group := plan.Children[0].Object.(*custom.Object).Roles(), plan.Group.Spec
		last := roles[len(roles)-1]
		expect(t, test.spec, fmt.Sprint(last.Replicas, " ", compact(last.Template.Spec.Containers[0].Resources.Requests), " ", compact(last.Template.Spec.NodeSelector)), test.last)
		expect(t, test.spec, fmt.Sprint(group.MinMember, " ", group.Queue, " ", compact(group.MinResources)), test.gang)
	}
	plan := operators.PlanFor(submitted(t, "TrainJob", "runtimeRef: {name: r, kind: TrainingRuntime}", torch))
	expect(t, "a runtime of the other kind", fmt.Sprint(plan.Missing, len(plan.Children), plan.Group), "TrainingRuntime lab/r 0 <nil>")
}

func TestSetsRefuse(t *testing.T) {
	for _, test := range []struct{ kind, spec, field string }{
		{"JobSet", "replicatedJobs: [{name: a}, {name: a}]", "spec.replicatedJobs[1].name"},
		{"JobSet", "replicatedJobs: [{name: a, dependsOn: [{name: b, status: Ready}]}, {name: b}]", "spec.replicatedJobs[0].dependsOn"},
		{"JobSet", "replicatedJobs: [{name: a, template: {spec: {parallelism: 2}}}]", "spec.replicatedJobs[0].template.spec.completions"},
		{"JobSet", "replicatedJobs: [{name: " + strings.Repeat("a", 52) + ", template: {spec: {completions: 1}}}]", "metadata.name"},
		{"JobSet", "replicatedJobs: [{name: " + strings.Repeat("a", 51) + ", template: {spec: {completions: 1}}}]", ""},
		{"TrainJob", "runtimeRef: {name: r, kind: Runtime}", "spec.runtimeRef"},
		{"TrainJob", "runtimeRef: {name: r}, " + poolPatch, "spec.runtimePatches"},
		{"TrainJob", "runtimeRef: {name: r}, runtimePatches: [" + strings.Repeat("{manager: a.io/b}, ", 17) + "]", "spec.runtimePatches"},
		{"LeaderWorkerSet", "leaderWorkerTemplate: {size: 0}", "spec.leaderWorkerTemplate.size"},
		{"LeaderWorkerSet", "leaderWorkerTemplate: {size: 8, subGroupPolicy: {subGroupSize: 3}}", "spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize"},
		{"LeaderWorkerSet", "leaderWorkerTemplate: {size: 7, subGroupPolicy: {subGroupSize: 3}}", ""},
		{"SparkApplication", "executor: {memory: 8Gi}", "spec.executor.memory"},
		{"SparkApplication", "executor: {coreRequest: '1e999999999'}", "spec.executor.coreRequest"},
		{"SparkApplication", "executor: {instances: 0}", "spec.executor.instances"},
		{"SparkApplication", "driver: {cores: 0}", "spec.driver.cores"},
		{"SparkApplication", "nodeSelector: {a: b}, driver: {nodeSelector: {c: d}}", "spec.driver.nodeSelector"},
	} {
		var fields []string
		for _, refusal := range operators.PlanFor(submitted(t, test.kind, test.spec, runtimeWith("", runtimeJob("other", "")))).Refusals {
			fields = append(fields, refusal.Field)
		}
		expect(t, test.spec, strings.Join(fields, " "), test.field)
	}
}

func TestEditsReachAWorkloadsOwnFields(t *testing.T) {
	pod := cluster.NewPod(&corev1.Pod{})
	pod.Labels = map[string]string{"jobset.sigs.k8s.io/replicatedjob-name": "node", "spark-role": "executor"}
	type edit = func(operators.Editor) error
	template := func(change func(*corev1.PodSpec)) edit {
		return func(e operators.Editor) error {
			return e.EditTemplate(pod, func(t *corev1.PodTemplateSpec) { change(&t.Spec) })
		}
	}
	request := func(name corev1.ResourceName, amount string) edit {
		return template(func(s *corev1.PodSpec) { s.Containers[0].Resources.Requests[name] = resource.MustParse(amount) })
	}
	poolC := template(func(s *corev1.PodSpec) { s.NodeSelector["pool"] = "c" })
	anyPool := template(func(s *corev1.PodSpec) { delete(s.NodeSelector, "pool") })
	two := func(e operators.Editor) error { return e.SetReplicas(pod, 2) }
	queued := func(e operators.Editor) error { return e.SetQueue("q") }
	ungated := template(func(s *corev1.PodSpec) { s.SchedulingGates = nil })
	patch := func(manager, spec string) string {
		return "{manager: " + manager + ", trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {" + spec + "}}}}]}}}}"
	}
	const ref, gated = "runtimeRef: {name: r}, ", "spec: {schedulingGates: [{name: hold}]}"
	patches := func(entries ...string) string { return ref + "runtimePatches: [" + strings.Join(entries, ", ") + "]" }
	kueues, ours := patch("kueue.x-k8s.io/manager", "spec: {nodeSelector: {zone: w}}"), patch("vcdebug.io/fix", "spec: {nodeSelector: {pool: c}}")
	for i, test := range []struct {
		kind, spec string
		edit       edit
		want       string // The spec afterwards, or "" if the kind cannot say it.
	}{
		{"JobSet", "replicatedJobs: [{name: node, template: {spec: {parallelism: 4, completions: 4}}}]", two, "replicatedJobs: [{name: node, template: {spec: {parallelism: 2, completions: 2}}}]"},
		{"TrainJob", ref, two, ref + "trainer: {numNodes: 2}"},
		{"TrainJob", ref, request("cpu", "2"), ref + "trainer: {resourcesPerNode: {requests: {cpu: 2}}}"},
		{"TrainJob", ref, poolC, ref + strings.NewReplacer("a.io/b", "vcdebug.io/fix", "pool: b", "pool: c").Replace(poolPatch)},
		{"TrainJob", patches(kueues), poolC, patches(kueues, ours)},
		{"TrainJob", patches(patch("a.io/b", onPoolB)), poolC, patches(patch("a.io/b", onPoolB), ours)},
		{"TrainJob", patches(patch("vcdebug.io/fix", onPoolB), kueues), poolC, patches(ours, kueues)},
		{"TrainJob", patches(kueues), queued, patches(kueues,
			"{manager: vcdebug.io/fix, trainingRuntimeSpec: {template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: q}}}}}")},
		{"TrainJob", patches(patch("a.io/b", gated), kueues), ungated, patches(patch("a.io/b", ""), kueues)},
		{"TrainJob", patches(patch("kueue.x-k8s.io/manager", gated)), ungated, ""},
		{"TrainJob", ref + poolV21, poolC, ref + strings.Replace(poolV21, "pool: b", "pool: c", 1)},
		{"TrainJob", ref, anyPool, ""},
		{"TrainJob", ref, template(func(s *corev1.PodSpec) { s.PriorityClassName = "high" }), ""},
		{"SparkApplication", "executor: {cores: 8}", request("cpu", "4"), "executor: {cores: 4}"},
		{"SparkApplication", "executor: {cores: 8}", request("cpu", "3500m"), "executor: {cores: 8, coreRequest: 3500m}"},
		{"SparkApplication", "type: Python, executor: {memory: 64g}", request("memory", "14Gi"), "type: Python, executor: {memory: 10240m}"},
		{"SparkApplication", "executor: {}", request("memory", "512Mi"), ""},
		{"SparkApplication", "executor: {gpu: {name: a.io/gpu, quantity: 16}}", request("a.io/gpu", "8"), "executor: {gpu: {name: a.io/gpu, quantity: 8}}"},
		{"SparkApplication", "nodeSelector: {pool: a}, executor: {}", poolC, "nodeSelector: {pool: c}, executor: {}"},
		{"SparkApplication", "sparkConf: {spark.kubernetes.node.selector.pool: a}, executor: {}", anyPool, "sparkConf: {}, executor: {}"},
		{"SparkApplication", "dynamicAllocation: {enabled: true, minExecutors: 3}", two, ""},
	} {
		c, o := submitted(t, test.kind, test.spec, runtimeWith("", runtimeJob("node", "trainer")))
		o = o.DeepCopy()
		if err := test.edit(operators.EditorFor(c, o)); (err != nil) != (test.want == "") {
			t.Errorf("edit %d of %s: error %v", i, test.spec, err)
		} else if err == nil {
			_, wanted := submitted(t, test.kind, test.want)
			expect(t, fmt.Sprint("edit ", i), compact(o.Spec), compact(wanted.Spec))
		}
	}
}

// A snapshot may hold a user's description of the kind, while a manifest is read by the built-in one.
func TestAnApplicationThatAUserDescribedIsNotCompared(t *testing.T) {
	kinds, err := custom.Parse([]byte("- {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, roles: [{at: spec.driver, template: template}]}"))
	if err != nil {
		t.Fatal(err)
	}
	plan := operators.PlanFor(submitted(t, "SparkApplication", "driver: {cores: 1}"))
	expect(t, "restarts", fmt.Sprint(plan.Restarts(kinds[0].New())), "false")
}
