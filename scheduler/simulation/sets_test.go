package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func jobSet(jobs string, spec ...string) string {
	return object(custom.JobSet.APIVersion, "JobSet", "j", append(spec, "replicatedJobs: ["+jobs+"]")...)
}

func replicated(name string, replicas, pods int, more ...string) string {
	own := fmt.Sprintf("name: %s, replicas: %d, template: {spec: {parallelism: %d, completions: %[3]d, %s}}", name, replicas, pods, template(1))
	return "{" + strings.Join(append(more, own), ", ") + "}"
}

func leaderWorkers(replicas, size, cpu int, spec ...string) string {
	return object(custom.LeaderWorkerSet.APIVersion, "LeaderWorkerSet", "j", append(spec,
		fmt.Sprintf("replicas: %d, leaderWorkerTemplate: {size: %d, workerTemplate: {spec: {%s}}}", replicas, size, podSpec(cpu)))...)
}

func sparkApp(driverCores int, spec ...string) string {
	return object(custom.SparkApplication.APIVersion, "SparkApplication", "j", append(spec,
		fmt.Sprintf("image: spark, batchScheduler: volcano, driver: {cores: %d}, executor: {instances: 2}", driverCores))...)
}

func trainJob(spec ...string) string {
	return object(custom.TrainJob.APIVersion, "TrainJob", "j", append(spec, "runtimeRef: {name: torch}, trainer: {numNodes: 2}")...)
}

func trainingRuntime(jobs string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: ClusterTrainingRuntime, metadata: {name: torch}, spec: {mlPolicy: {}, podGroupPolicy: {volcano: {}}, template: {spec: {replicatedJobs: [%s]}}}}",
		custom.TrainJob.APIVersion, jobs)
}

func trainerJob(more ...string) string {
	return strings.Replace(replicated("node", 1, 1, more...), "template: {", "template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, ", 1)
}

func TestSetsMakeThePodsInTheirOrder(t *testing.T) {
	two := replicated("a", 1, 2) + ", " + replicated("b", 1, 1)
	after := func(status string) string {
		return replicated("a", 1, 1) + ", " + replicated("b", 1, 1, "dependsOn: [{name: a, status: "+status+"}]")
	}
	const exclusive = "annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: kubernetes.io/hostname}"
	for _, test := range []struct {
		name    string
		objects []string
		want    string
	}{
		{"a JobSet", []string{jobSet(replicated("a", 2, 2))}, "+j-a-0-0 +j-a-0-1 +j-a-1-0 +j-a-1-1"},
		{"in order", []string{jobSet(two, "startupPolicy: {startupPolicyOrder: InOrder}")}, "+j-a-0-0 +j-a-0-1 | +j-b-0-0"},
		{"once another is ready", []string{jobSet(after("Ready"))}, "+j-a-0-0 | +j-b-0-0"},
		{"once another has completed", []string{jobSet(after("Complete"))}, "+j-a-0-0"},
		{"a suspended JobSet", []string{jobSet(two, "suspend: true")}, ""},
		{"a JobSet of another controller", []string{jobSet(two, "managedBy: kueue.x-k8s.io/multikueue")}, ""},
		{"a node for each Job", []string{withMeta(jobSet(replicated("a", 2, 2)), "annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: kubernetes.io/hostname}")}, "+j-a-1-0 | +j-a-1-1"},
		{"a node that an ordinary Job has", []string{jobSet(replicated("a", 1, 1) + ", " + strings.Replace(replicated("b", 1, 1, "dependsOn: [{name: a, status: Ready}]"),
			"template: {", "template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: kubernetes.io/hostname}}, ", 1))}, "+j-a-0-0"},
		{"a TrainJob", []string{trainingRuntime(trainerJob()), trainJob()}, "+j-node-0-0 +j-node-0-1"},
		{"a suspended TrainJob", []string{trainingRuntime(trainerJob()), trainJob("suspend: true")}, ""},
		{"a TrainJob without its runtime", []string{trainJob()}, ""},
		{"a gang that waits for its own initializer", []string{trainingRuntime(replicated("a", 1, 1) + ", " + trainerJob("dependsOn: [{name: a, status: Complete}]")), trainJob()}, ""},
		{"whole groups", []string{leaderWorkers(2, 3, 2)}, "+j-0 +j-0-1 +j-0-2"},
		{"the leader first", []string{leaderWorkers(1, 2, 1, "startupPolicy: LeaderReady")}, "+j-0 | +j-0-1"},
		{"a node for each group", []string{withMeta(leaderWorkers(2, 2, 1, "startupPolicy: LeaderReady"), exclusive)}, "+j-0 | +j-0-1"},
		{"a gang whose workers wait for the leader's node", []string{withMeta(leaderWorkers(1, 2, 1), exclusive)}, ""},
		{"a driver", []string{sparkApp(1)}, "+j-driver | +j-exec-0 +j-exec-1"},
		{"a driver that does not fit", []string{sparkApp(9)}, ""},
		{"a suspended application", []string{sparkApp(1, "suspend: true")}, ""},
	} {
		want(t, test.name, settle(t, start(t, append(test.objects, node("n", 8))...)), test.want)
	}
}

func TestSetsFollowSuspension(t *testing.T) {
	for _, test := range []struct {
		kind    string
		version string
		objects []string
		pods    int
		groups  int
	}{
		{"JobSet", custom.JobSet.APIVersion, []string{jobSet(replicated("a", 1, 2))}, 2, 1},
		{"TrainJob", custom.TrainJob.APIVersion, []string{trainingRuntime(trainerJob()), trainJob()}, 2, 1},
		{"SparkApplication", custom.SparkApplication.APIVersion, []string{sparkApp(1)}, 3, 1},
	} {
		sim := start(t, append(test.objects, node("n", 8))...)
		settle(t, sim)
		apply(t, sim, patch(test.version, test.kind, "j", `{"spec":{"suspend":true}}`))
		settle(t, sim)
		want(t, test.kind+" suspended", census(sim), "")
		want(t, test.kind+" keeps PodGroups", objectsOf(sim).PodGroups().Len(), test.groups)
		apply(t, sim, patch(test.version, test.kind, "j", `{"spec":{"suspend":false}}`))
		settle(t, sim)
		want(t, test.kind+" resumed", census(sim), fmt.Sprint("Running 1:", test.pods))
	}
}

// dumped returns the objects of a settled simulation as an API server would serve them, less some kinds.
func dumped(t *testing.T, sim *simulation.Simulation, without ...string) cluster.Input {
	var manifests []string
	for o := range objectsOf(sim).All() {
		if slices.Contains(without, cluster.KindOf(o).Name()) {
			continue
		}
		stored := must(cluster.Unmarshal(must(cluster.Marshal(o))))
		stored.SetResourceVersion("1")
		manifests = append(manifests, string(must(cluster.Marshal(stored))))
	}
	return read(t, manifests...)
}

func TestADumpOfSetsGetsNoSecondPods(t *testing.T) {
	for kind, objects := range map[string][]string{
		"JobSet":           {jobSet(replicated("a", 2, 2))},
		"TrainJob":         {trainingRuntime(trainerJob()), trainJob()},
		"LeaderWorkerSet":  {leaderWorkers(2, 2, 1)},
		"SparkApplication": {sparkApp(1)},
	} {
		sim := start(t, append(objects, node("n", 8))...)
		settle(t, sim)
		for _, without := range [][]string{nil, {"Job", "StatefulSet"}, {"ClusterTrainingRuntime"}, {"JobSet"}, {"Job", "JobSet", "ClusterTrainingRuntime"}} {
			if slices.Contains(without, kind) {
				continue
			}
			name, again := fmt.Sprint(kind, " without ", without), simulation.Start(must(scheduler.Prepare(dumped(t, sim, without...))))
			want(t, name+": binds", settle(t, again), "")
			want(t, name+": pods", census(again), census(sim))
			want(t, name+": denials", len(again.Denials()), 0)
			c := objectsOf(again)
			for pod := range c.Pods().All() {
				want(t, name+": owner of "+pod.Name, c.TopOwner(pod).Kind.Name(), kind)
			}
			for group := range c.PodGroups().All() {
				want(t, name+": owner of "+group.Name, c.TopOwner(group).Kind.Name(), kind)
			}
			apply(t, again, simulation.Delete(c.Get(c.TopOwner(c.Pods().At(0)))))
			want(t, name+": deleted", objectsOf(again).Pods().Len()+objectsOf(again).PodGroups().Len(), 0)
		}
	}
}

func TestSubgroupsKeepToTheirDomains(t *testing.T) {
	for policy, subgroups := range map[string]string{
		"size: 4, subGroupPolicy: {subGroupSize: 2}":                                     "0 0 1 1",
		"size: 5, subGroupPolicy: {subGroupSize: 2}":                                     "0 0 0 1 1",
		"size: 5, subGroupPolicy: {subGroupSize: 2, subGroupPolicyType: LeaderExcluded}": "0 0 1 1",
	} {
		set := withMeta(strings.Replace(leaderWorkers(1, 1, 1), "size: 1", policy, 1), "annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}")
		var got []string
		for pod := range objectsOf(start(t, set, node("n", 8))).Pods().All() {
			index, member := pod.Labels["leaderworkerset.sigs.k8s.io/subgroup-index"]
			if want(t, pod.Name+" has an affinity", pod.Spec.Affinity != nil, member); member {
				got = append(got, index)
			}
		}
		want(t, policy, strings.Join(got, " "), subgroups)
	}
}
