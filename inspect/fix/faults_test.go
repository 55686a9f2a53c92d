package fix_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect/fix"
)

// A fault is a cluster in which lab/job waits, with the header that its answer is held to.
type fault struct {
	name    string
	objects []string
	header  map[string]string
}

func holdAll(t *testing.T, faults []fault) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			file := manifests(f.objects...)
			holdTo(t, f.header, file, search(t, file, "job", fix.Options{}))
		})
	}
}

var roomy = node("a", "cpu: 64, memory: 256Gi, example.com/gpu: 8", "")

func running(manifest string) string { return inState("phase: Running", manifest) }

func admitted(manifest string) string { return inState("phase: Inqueue", manifest) }

func TestMinResourcesThatDisagreeWithThePods(t *testing.T) {
	team := queue("team", "capability: {cpu: 4}")
	holdAll(t, []fault{
		{"too large for the queue", []string{roomy, team, group("job", "minMember: 2, queue: team, minResources: {cpu: 12, requests.cpu: 12}"),
			pod("job-0", "job", "cpu: 1"), pod("job-1", "job", "cpu: 2")}, map[string]string{
			"root": "QueueCapability", "says": "asks for 12 cpu, .*though the 2 pods of its minimum request 3",
			"first": `minResources":{"cpu":"3","requests.cpu":"3"}`, "never": "shrinks|minMember to",
		}},
		{"too large for the cluster", []string{small, config("  - name: proportion\n", ""), group("job", "minMember: 1, minResources: {memory: 1Ti}"),
			pod("job-0", "job", "memory: 1Gi")}, map[string]string{"root": "ClusterOvercommitted", "names": "minResources", "first": "minResources.*1Gi"}},
		{"a device that no pod asks for any more", []string{small, group("job", "minMember: 1, minResources: {cpu: 1, example.com/gpu: 2}"),
			pod("job-0", "job", "cpu: 1")}, map[string]string{"says": "its pod requests none", "never": "ResourceNotOffered", "first": `gpu":null`}},
		{"a neighbour's", []string{roomy, team, running(group("other", "minMember: 1, queue: team, minResources: {cpu: 4}")),
			running(pod("other-0", "other", "cpu: 1", "nodeName: a")), vcjob("job", twoOfOne, "queue: team")}, map[string]string{
			"says": "minResources of lab/other asks for 4 cpu, though its pod requests 1", "first": "minResources of lab/other",
		}},
		{"too small", []string{roomy, team, admitted(group("job", "minMember: 2, queue: team, minResources: {cpu: 1}")),
			pod("job-0", "job", "cpu: 3"), pod("job-1", "job", "cpu: 3")}, map[string]string{
			"says": "asks for only 1 cpu.*request 6", "refrains": "minResources to",
		}},
		{"a driver's, which is for its executors too", []string{roomy, team, group("job", "minMember: 1, queue: team, minResources: {cpu: 12}"),
			strings.Replace(pod("job-0", "job", "cpu: 1"), "labels: {", "labels: {spark-role: driver, ", 1)},
			map[string]string{"never": "though", "first": "capability"}},
	})
}

func TestTheQueueThatAJobAsksFor(t *testing.T) {
	const asks = "annotations: {scheduling.volcano.sh/queue-name: team}"
	queues := []string{roomy, queue("default", "capability: {cpu: 1}"), queue("team")}
	with := func(objects ...string) []string { return slices.Concat(queues, objects) }
	inTemplate := map[string]string{"says": "on the pod template counts", "first": "name the queue team in its pod template"}
	holdAll(t, []fault{
		{"on a StatefulSet", with(withMeta(workload("StatefulSet", 1, "cpu: 2"), asks)), inTemplate},
		{"on a batch Job", with(withMeta(batchJob("job", "cpu: 2"), asks)), inTemplate},
		{"as a label of the template", with(strings.Replace(workload("Deployment", 1, "cpu: 2"),
			"{labels: {", "{labels: {scheduling.volcano.sh/queue-name: team, ", 1)), inTemplate},
		{"on a Volcano Job", with(withMeta(vcjob("job", twoOfOne), asks)), map[string]string{"says": "Job's spec.queue", "first": "to the queue team"}},
		{"on the pod of a PodGroup", with(group("job", "minMember: 1"),
			strings.Replace(pod("job-0", "job", "cpu: 2"), "annotations: {", "annotations: {scheduling.volcano.sh/queue-name: team, ", 1)),
			map[string]string{"says": "PodGroup's spec.queue", "first": `patch podgroup.*"queue":"team"`}},
		{"one that does not exist", []string{roomy, queues[1], withMeta(workload("StatefulSet", 1, "cpu: 2"), asks)},
			map[string]string{"says": "which does not exist", "refrains": "queue team"}},
	})
}

func TestTheOrderAndNamesOfActions(t *testing.T) {
	urgent := vcjob("job", twoOfOne, "priorityClassName: high")
	beside := []string{small, class("low", 1), class("high", 100), running(group("filler", "minMember: 1, priorityClassName: low")),
		running(pod("filler-0", "filler", "cpu: 1", "nodeName: a")), admitted(group("job", "minMember: 1, priorityClassName: high")), pod("job-0", "job", "cpu: 1")}
	holdAll(t, []fault{
		{"preempt before allocate", append(beside, config("allocate,", "preempt, allocate,")), map[string]string{
			"root": "ActionOrder", "waiting": "no", "first": "allocate before preempt.*enqueue, allocate, preempt, backfill",
		}},
		{"allocate before enqueue", []string{small, config("enqueue, allocate", "allocate, enqueue"), vcjob("job", twoOfOne)},
			map[string]string{"state": "Schedulable", "says": "costs every job one session"}},
		{"allocate before enqueue, with pods", []string{small, config("enqueue, allocate", "allocate, enqueue"), workload("Deployment", 2, "cpu: 1")},
			map[string]string{"state": "Schedulable"}},
		{"allocate before enqueue, and a taint", []string{tainted, config("enqueue, allocate", "allocate, enqueue"), vcjob("job", twoOfOne)},
			map[string]string{"root": "NodeTaint", "fix": "verified"}},
		{"a misspelt action", []string{small, class("low", 1), class("high", 100), running(group("filler", "minMember: 1, priorityClassName: low")),
			running(pod("filler-0", "filler", "cpu: 4", "nodeName: a")), urgent, config("enqueue, allocate,", "allocate, prempt,")}, map[string]string{
			"state": "Pending", "says": "Volcano refuses", "first": `correct the action prempt to preempt.*allocate, preempt, backfill.*binpack`,
		}},
		{"a misspelt action, and no room", []string{small, running(group("filler", "minMember: 1")), running(pod("filler-0", "filler", "cpu: 4", "nodeName: a")),
			vcjob("job", twoOfOne), config("allocate,", "allocaate,")}, map[string]string{"says": "correct the action allocaate to allocate"}},
	})
}

func TestAStrictNodeGroup(t *testing.T) {
	grouped, strict := node("g", "cpu: 4, memory: 16Gi", "volcano.sh/nodegroup-name: blue"), config("name: binpack", "name: nodegroup")
	allowing := func(group string) string {
		return "affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" + group + "]}}"
	}
	lenient := map[string]string{"root": "NodeGroup", "names": "strict", "first": "strict to false"}
	holdAll(t, []fault{
		{"no node has a group", []string{small, strict, vcjob("job", twoOfOne)}, lenient},
		{"an affinity that names nothing", []string{small, grouped, strict, queue("team", "affinity: {}"), vcjob("job", twoOfOne, "queue: team")}, lenient},
		{"no node is in the queue's group", []string{small, strict, queue("team", allowing("blue")), vcjob("job", twoOfOne, "queue: team")},
			map[string]string{"first": "kubectl label node a volcano.sh/nodegroup-name=blue"}},
		{"the other group is another queue's", []string{grouped, strict, queue("team", allowing("green")), queue("shop", allowing("blue")), vcjob("job", twoOfOne, "queue: team")},
			map[string]string{"says": "which the node group blue keeps for the queue shop"}},
		{"the queue's group has no node, and the others are taken", []string{grouped, strict, queue("team", allowing("green")), queue("shop", allowing("blue")),
			vcjob("job", twoOfOne, "queue: team")}, map[string]string{"first": "add 1 node like g .* but with volcano.sh/nodegroup-name=green"}},
		{"a new node needs the label too", []string{small, strict, queue("team", allowing("blue")), running(group("filler", "minMember: 1")),
			running(pod("filler-0", "filler", "cpu: 4", "nodeName: a")), vcjob("job", twoOfOne, "queue: team")},
			map[string]string{"first": "add 1 node like a .* but with volcano.sh/nodegroup-name=blue"}},
		{"an affinity that only bars a group", []string{small, strict, queue("team", strings.Replace(allowing("blue"), "nodeGroupA", "nodeGroupAntiA", 1)),
			vcjob("job", twoOfOne, "queue: team")}, map[string]string{"first": "into the node group team, and let queue team use it"}},
		{"every node has a group", []string{grouped, strict, vcjob("job", twoOfOne)}, map[string]string{"first": "node group blue", "refrains": "strict to"}},
	})
}

func TestAnOwnerThatCreatesTooFewPods(t *testing.T) {
	gang := func(manifest string) string {
		return withMeta(manifest, "annotations: {scheduling.volcano.sh/group-min-member: '3'}")
	}
	const stored = "resourceVersion: '1'"
	served := withMeta(node("a", "cpu: 8, memory: 16Gi, pods: 110", ""), stored)
	neighbour := withMeta(running(strings.Replace(pod("other", "other", "cpu: 1", "nodeName: a"), "namespace: lab", "namespace: shop", 1)), stored)
	completing := func(n string) string {
		return strings.Replace(gang(batchJob("job", "cpu: 1")), "spec: {", "spec: {completions: "+n+", ", 1)
	}
	holdAll(t, []fault{
		{"a Job without parallelism", []string{small, completing("3")}, map[string]string{"first": "parallelism to 3"}},
		{"a Job with too few completions", []string{small, completing("1")}, map[string]string{"first": "minMember to 1", "never": "parallelism to"}},
		{"a CronJob's Job", []string{small, withMeta(completing("1"), "ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: job, uid: u, controller: true}]")},
			map[string]string{"first": "minMember to 1", "never": "In CronJob"}},
		{"a Deployment", []string{small, gang(workload("Deployment", 2, "cpu: 1"))}, map[string]string{"first": "minMember to 2", "offers": "to 3 replicas"}},
		{"a StatefulSet's manifest", []string{served, neighbour, strings.Replace(neighbour, "shop", "web", 1), config(), gang(workload("StatefulSet", 3, "cpu: 1"))},
			map[string]string{"names": "podManagementPolicy", "waiting": "no", "first": "podManagementPolicy to Parallel"}},
		{"a StatefulSet that exists", []string{small, gang(workload("StatefulSet", 3, "cpu: 1"))},
			map[string]string{"says": "cascade=orphan", "refrains": "Parallel"}},
	})
}

func TestPodsThatMissTheirGang(t *testing.T) {
	const together = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: job}}}]}}"
	pair, first := admitted(group("job", "minMember: 2")), pod("job-0", "job", "cpu: 1")
	holdAll(t, []fault{
		{"one misspells it", []string{small, pair, first, pod("job-1", "jobb", "cpu: 1")},
			map[string]string{"names": "jobb", "first": "job instead of jobb in the pod job-1"}},
		{"two misspell it in different ways", []string{small, pair, first, pod("job-1", "jobb", "cpu: 1"), pod("other", "jobs", "cpu: 1")},
			map[string]string{"first": "instead of jobb in the pod job-1", "says": "only if jobb is a slip"}},
		{"one is of another run", []string{small, pair, first, pod("other", "job2", "cpu: 1")}, map[string]string{"never": "job2"}},
		{"one has it as a label", []string{small, pair, first,
			strings.Replace(pod("job-1", "own", "cpu: 1"), "labels: {", "labels: {scheduling.k8s.io/group-name: job, ", 1)}, map[string]string{"says": "as a label"}},
		{"it is in another namespace", []string{small, strings.Replace(group("pair", "minMember: 1"), "namespace: lab", "namespace: shop", 1),
			strings.Replace(workload("Deployment", 1, "cpu: 1"), "{labels: {", "{annotations: {scheduling.k8s.io/group-name: pair}, labels: {", 1)},
			map[string]string{"root": "PodGroupMissing", "says": "namespace shop has one"}},
		{"none has the role", []string{small, admitted(group("job", "minMember: 1, minTaskMember: {worker: 1}")), first},
			map[string]string{"first": "drop the role worker"}},
		{"they must follow the first", []string{node("a", "cpu: 4", "rack: r1"), node("b", "cpu: 4", "rack: r2"), admitted(group("job", "minMember: 2")),
			pod("job-0", "job", "cpu: 3", together), pod("job-1", "job", "cpu: 3", together)}, map[string]string{"says": "its own pods have that label"}},
	})
}

func TestAVolumeWhoseNodeIsGone(t *testing.T) {
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {nodeAffinity: {required: {nodeSelectorTerms: " +
		"[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [gone]}]}]}}}}"
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, " +
		"spec: {volumeName: disk}, status: {phase: Bound}}"
	job := workload("StatefulSet", 1, "cpu: 1", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]")
	holdAll(t, []fault{
		{"gone", []string{small, volume, claim, job}, map[string]string{"root": "Volume", "says": "bring back the node of the volume disk"}},
		{"cordoned", []string{small, node("gone", "cpu: 4", "kubernetes.io/hostname: gone", "unschedulable: true"), volume, claim, job},
			map[string]string{"first": "uncordon gone", "never": "bring back"}},
	})
}

func TestAJobsNameIsCorrectedWithItsOtherFields(t *testing.T) {
	for name, want := range map[string]string{"My_Job": "my-job", strings.Repeat("x", 60): strings.Repeat("x", 50)} {
		answer := search(t, manifests(small, unsubmitted(name, twoOfOne, "minAvailable: 5")), name, fix.Options{})
		if len(answer.Fixes) != 1 || answer.Fixes[0].Summary != "Rename the Job to "+want+" and lower the Job's minAvailable to 2" || answer.Fixes[0].Verified {
			t.Errorf("the fixes of %s are %+v", name, answer.Fixes)
		}
	}
}

func TestAFaultyNode(t *testing.T) {
	const gpu = "cpu: 1, example.com/gpu: 2"
	gpus := func(name string, allocatable int) string {
		return strings.Replace(node(name, fmt.Sprint("cpu: 8, memory: 16Gi, example.com/gpu: ", allocatable), ""),
			"status: {", "status: {capacity: {cpu: 9, memory: 17Gi, example.com/gpu: 4}, ", 1)
	}
	rejected := func(name, group string) string {
		return inState("phase: Failed, reason: UnexpectedAdmissionError", pod(name, group, gpu, "nodeName: a"))
	}
	job := []string{admitted(group("job", "minMember: 1")), pod("job-9", "job", gpu)}
	twice := append([]string{rejected("job-0", "job"), rejected("job-1", "job")}, job...)
	with := slices.Concat[[]string]
	holdAll(t, []fault{
		{"it keeps rejecting", with(twice, []string{gpus("a", 4), gpus("b", 4)}), map[string]string{"root": "BindFailed", "first": "^cordon a "}},
		{"and is the only one", with(twice, []string{gpus("a", 4)}), map[string]string{"root": "BindFailed", "refrains": "."}},
		{"it is cordoned already", with(twice, []string{strings.Replace(gpus("a", 4), "spec: {", "spec: {unschedulable: true", 1), gpus("b", 4)}),
			map[string]string{"state": "Schedulable"}},
		{"it rejects another job's pods", with(job, []string{gpus("a", 4), rejected("x-0", "x"), rejected("x-1", "x")}),
			map[string]string{"says": "kubelet has rejected 2 pods"}},
		{"it has lost devices", with(job, []string{gpus("a", 1)}), map[string]string{
			"says": "only 1 of its 4 example.com/gpu", "first": "repair (the )?node a", "refrains": "like a",
		}},
		{"it has lost all", with(job, []string{gpus("a", 0)}), map[string]string{"says": "only 0 of its 4", "first": "repair (the )?node a"}},
		{"it holds more than it offers", with(job, []string{gpus("a", 1), running(group("x", "minMember: 1")), running(pod("x-0", "x", gpu, "nodeName: a"))}),
			map[string]string{"says": "only 1 of its 4", "never": `[ :]-[1-9]\d* `, "first": "repair (the )?node a"}},
	})
}

func TestAQuotaAndItsHolders(t *testing.T) {
	refusal := func(job, pod, requested string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: lab}, type: Warning, reason: FailedCreatePod, "+
			"involvedObject: {apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: %[1]s, namespace: lab}, message: 'Error creating: pods \"%s\" "+
			"is forbidden: exceeded quota: compute, requested: cpu=%s, used: cpu=1, limited: cpu=2'}", job, pod, requested)
	}
	full := func(used int) string {
		return inState(fmt.Sprintf("hard: {cpu: 2}, used: {cpu: %d}", used), quota("cpu: 2"))
	}
	gang := admitted(pytorch(group("job", "minMember: 4, minResources: {cpu: 13}")))
	master, refused := pytorch(pod("job-master-0", "job", "cpu: 1")), refusal("job", "job-worker-0", "4")
	other := []string{running(group("other", "minMember: 1")), running(pod("other-0", "other", "cpu: 2", "nodeName: a"))}
	holdAll(t, []fault{
		{"an operator's workers, which are larger than its master", []string{roomy, full(1), gang, master, refused}, map[string]string{
			"root": "NamespaceQuota", "says": `1 in use \+ 12 needed.*in pods that only wait`, "first": "compute to 13 cpu", "refrains": "minimum",
		}},
		{"without its events", []string{roomy, full(1), gang, master}, map[string]string{"root": "NamespaceQuota", "first": "compute to 13 cpu"}},
		{"with none of its pods", append(other, roomy, full(2), gang, refusal("job", "job-master-0", "1")), map[string]string{
			"root": "NamespaceQuota", "names": "other", "first": "compute to 15 cpu",
		}},
		{"a Deployment with none of its pods", append(other, roomy, full(2), workload("Deployment", 3, "cpu: 1")), map[string]string{
			"root": "NamespaceQuota", "says": `in use by lab/other \(2\)`, "first": "compute to 5 cpu",
		}},
		{"a StatefulSet, which asks for one at a time", append(other, roomy, full(2), workload("StatefulSet", 12, "cpu: 1")), map[string]string{
			"first": "compute to 14 cpu",
		}},
		{"two quotas", []string{roomy, quota("cpu: 2"), strings.Replace(quota("pods: 1"), "compute", "objects", 1), workload("Deployment", 4, "cpu: 1")},
			map[string]string{"first": "(compute to 4 cpu|objects to 4 pods).*(compute to 4 cpu|objects to 4 pods)"}},
		{"a holder of another scheduler", []string{roomy, full(2), workload("Deployment", 1, "cpu: 1"),
			running(pod("web", "", "cpu: 2", "nodeName: a", "schedulerName: default-scheduler"))}, map[string]string{
			"says": `in use by lab/web \(2\)`, "offers": "delete pod web", "refrains": "podgroup",
		}},
		{"at enqueue", append(other, roomy, full(2), config("name: binpack", "name: resourcequota"), vcjob("job", twoOfOne)), map[string]string{
			"root": "NamespaceQuota", "says": `in use by lab/other \(2\)`, "first": "compute to 4 cpu",
		}},
	})
}
