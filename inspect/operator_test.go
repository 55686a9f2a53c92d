package inspect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
)

// operatorManifests have one pod that asks for CPU cores, in the queue QUEUE. Where a kind has pods that come later, it is one of those.
var operatorManifests = map[string]string{
	"pytorchjob": `{apiVersion: kubeflow.org/v1, kind: PyTorchJob, META, spec: {runPolicy: {suspend: HELD, schedulingPolicy: {queue: QUEUE}},
  pytorchReplicaSpecs: {Worker: {template: {spec: {containers: [{name: pytorch, WORK}]}}}}}}`,
	"mpijob": `{apiVersion: kubeflow.org/v2beta1, kind: MPIJob, META, spec: {runPolicy: {suspend: HELD, schedulingPolicy: {queue: QUEUE, minAvailable: 1}},
  launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: {Launcher: {replicas: 1, template: {spec: {containers: [{name: c, WORK}]}}},
  Worker: {replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: 1}}}]}}}}}}`,
	"rayjob": `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: it, namespace: lab, labels: {volcano.sh/queue-name: QUEUE}},
  spec: {suspend: HELD, shutdownAfterJobFinishes: true, rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: c, WORK}]}}}}}}`,
	"sparkapp": `{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, META, spec: {suspend: HELD, mode: cluster, batchScheduler: volcano,
  batchSchedulerOptions: {queue: QUEUE}, driver: {cores: 1, memory: 512m}, executor: {instances: 1, cores: CPU, memory: 512m}}}`,
	"jobset": `{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, META, spec: {suspend: HELD, replicatedJobs: [
  {name: first, template: {spec: {template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: QUEUE}},
    spec: {schedulerName: volcano, containers: [{name: c, image: app, resources: {requests: {cpu: 1}}}]}}}}},
  {name: second, dependsOn: [{name: first, status: Complete}], template: {spec: {template: {
    spec: {schedulerName: volcano, containers: [{name: c, WORK}]}}}}}]}}`,
	"cronvcjob": `{apiVersion: batch.volcano.sh/v1alpha1, kind: CronJob, META, spec: {schedule: "@daily", suspend: HELD,
  jobTemplate: {spec: {queue: QUEUE, tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, WORK}]}}}]}}}}`,
}

func operatorCluster(kind, queue, cpu string, held bool) string {
	manifest := strings.ReplaceAll(operatorManifests[kind], "WORK", "image: app, resources: {requests: {cpu: CPU}}")
	return sized("node-a", 8, "") + "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: research}}\n---\n" +
		strings.NewReplacer("META", "metadata: {name: it, namespace: lab}", "QUEUE", queue, "CPU", cpu, "HELD", fmt.Sprint(held)).Replace(manifest)
}

func TestAnOperatorsManifestIsAWorkloadLikeAnyOther(t *testing.T) {
	for kind := range operatorManifests {
		for _, c := range []struct {
			queue, cpu string
			held       bool
			want       string
			waiting    inspect.Prospect
		}{
			{"research", "2", false, "Schedulable", ""},
			{"reserch", "2", false, "QueueMissing", inspect.NoHelp},
			{"research", "16", false, "PodTooLarge", inspect.NoHelp},
			{"research", "16", true, "Suspended", ""},
		} {
			t.Run(kind+" "+c.want, func(t *testing.T) {
				in := inspectYAML(t, operatorCluster(kind, c.queue, c.cpu, c.held))
				a := explainJob(t, in, kind+"/it")
				if got := rootOrState(a); got != c.want || a.Waiting != c.waiting || a.Job != "lab/it" {
					t.Errorf("%s is %s, and waiting helps: %q; want %s and %q: %s", a.Job, got, a.Waiting, c.want, c.waiting, a.Verdict)
				}
				var rows []string
				for _, listed := range in.Diagnose(in.Waiting()...) {
					rows = append(rows, rootOrState(listed))
				}
				if got := strings.Join(rows, " "); got != strings.TrimPrefix(c.want, "Suspended") {
					t.Errorf("the list has %q", got)
				}
			})
		}
	}
}

func TestTheTwoKindsOfCronJobAreToldApart(t *testing.T) {
	in := inspectYAML(t, operatorCluster("cronvcjob", "research", "2", false)+`
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: it, namespace: lab}}`)
	for name, want := range map[string]string{
		"cronvj/it": "CronJob.batch.volcano.sh", "cronjob.batch.volcano.sh/it": "CronJob.batch.volcano.sh", "cj/it": "CronJob.batch", "cronjob.batch/it": "CronJob.batch",
	} {
		if w, err := in.Find("lab", name); err != nil || string(w.Owner.Kind) != want {
			t.Errorf("%s: got %+v and %v, want a %s", name, w, err, want)
		}
	}
	if _, err := in.Find("lab", "cronjob/it"); !errors.Is(err, workload.ErrAmbiguous) || !strings.Contains(err.Error(), "cronjob.batch.volcano.sh/it") {
		t.Errorf("cronjob/it: got %v, want a choice of both", err)
	}
}

func TestWaitingHelpsBehindAJobButNotBehindAService(t *testing.T) {
	const pods = `{headGroupSpec: {template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: 8}}}]}}}}`
	for holder, want := range map[string]inspect.Prospect{
		"kind: RayCluster, spec: " + pods:                                                    inspect.MayHelp,
		"kind: RayJob, spec: {rayClusterSpec: " + pods + "}":                                 inspect.MayHelp,
		"kind: RayJob, spec: {shutdownAfterJobFinishes: true, rayClusterSpec: " + pods + "}": inspect.Helps,
	} {
		holder = strings.Replace(holder, "rayClusterSpec", "submissionMode: HTTPMode, rayClusterSpec", 1)
		in := inspectYAML(t, operatorCluster("pytorchjob", "research", "8", false)+`
---
{apiVersion: ray.io/v1, metadata: {name: holder, namespace: lab, creationTimestamp: "2020-01-01T00:00:00Z", labels: {volcano.sh/queue-name: research}}, `+holder+"}")
		if a := explainJob(t, in, "it"); a.State != inspect.Pending || a.Waiting != want {
			t.Errorf("behind %s it is %s, and waiting helps: %q; want %q", holder, a.State, a.Waiting, want)
		}
	}
}

func TestWhatAJobAsksForHasItsLaterPods(t *testing.T) {
	for name, c := range map[string]struct {
		queue, cpu string
		want       float64
	}{
		"an executor is too large": {"research", "16", 17},
		"there is no PodGroup":     {"reserch", "2", 3},
		"the driver is in the way": {"research", "8", 9},
	} {
		a := explainJob(t, inspectYAML(t, operatorCluster("sparkapp", c.queue, c.cpu, false)), "it")
		if got := a.Request.Of("cpu"); a.State != inspect.Pending || got != c.want {
			t.Errorf("%s: it is %s and asks for %v cpu, want %v", name, a.State, got, c.want)
		}
	}
}

func TestWhatSendsAManifestToVolcano(t *testing.T) {
	const flag, policy = "goes to Volcano all the same", "schedulingPolicy: {queue: research}"
	for name, c := range map[string]struct {
		kind, from, to string
		state          inspect.State
		says, omits    string
	}{
		"a priority class": {"pytorchjob", policy, "schedulingPolicy: {priorityClass: high}", inspect.Schedulable, "", flag},
		"minResources":     {"pytorchjob", policy, "schedulingPolicy: {minResources: {cpu: 1}}", inspect.Schedulable, "", flag},
		"the flag alone":   {"pytorchjob", policy, "backoffLimit: 1", inspect.Unknown, flag, "batchScheduler"},
		"Spark must ask":   {"sparkapp", "batchScheduler: volcano,\n  batchSchedulerOptions: {queue: research},", "", inspect.Unknown, "set its spec.batchScheduler", flag},
		"Spark does ask":   {"sparkapp", "", "", inspect.Schedulable, "all its 2 pods find nodes", flag},
	} {
		a := explainJob(t, inspectYAML(t, strings.Replace(operatorCluster(c.kind, "research", "2", false), c.from, c.to, 1)), "it")
		if notes := strings.Join(a.Notes, " "); a.State != c.state || !strings.Contains(notes, c.says) || strings.Contains(notes, c.omits) {
			t.Errorf("%s: it is %s, with the notes %q; want %s, with %q and without %q", name, a.State, notes, c.state, c.says, c.omits)
		}
	}
}

func TestASubmitterWithoutAGangShowsNothingOfKubeRay(t *testing.T) {
	const stored = `namespace: lab, resourceVersion: "1"`
	in := inspectYAML(t, operatorCluster("rayjob", "reserch", "2", false)+`
---
{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: old, uid: r, `+stored+`, labels: {ray.io/scheduler-name: volcano}},
  spec: {rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: c}]}}}}}, status: {jobDeploymentStatus: Complete}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: old, uid: j, `+stored+`,
  ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: old, uid: r, controller: true}]},
  spec: {template: {spec: {containers: [{name: c}]}}}, status: {conditions: [{type: Complete, status: "True"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: old-x, `+stored+`, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: old, uid: j, controller: true}]},
  spec: {nodeName: node-a, containers: [{name: c}]}, status: {phase: Succeeded}}`)
	if a := explainJob(t, in, "it"); rootOrState(a) != "QueueMissing" {
		t.Errorf("got %s, want QueueMissing: %s", rootOrState(a), a.Verdict)
	}
}
