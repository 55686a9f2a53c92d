package fix_test

import "strings"

// A scenario is a cluster in which lab/job waits.
type scenario struct {
	name    string
	objects []string
}

var (
	small      = node("a", "cpu: 4, memory: 16Gi", "pool: blue, zone: x")
	twoOfOne   = task("worker", 2, "cpu: 1")
	tainted    = node("t", "cpu: 16, memory: 16Gi", "", "taints: [{key: dedicated, value: ml, effect: NoSchedule}]")
	hierarchy  = config("name: proportion", "name: capacity\n    enableHierarchy: true")
	preempting = config("allocate,", "allocate, preempt,", "  - name: overcommit\n", "", "enqueue, ", "")
	lowRunning = []string{
		class("low", 1), class("high", 100), inState("phase: Running", group("filler", "minMember: 1, priorityClassName: low")),
		pod("filler-0", "filler", "cpu: 4", "nodeName: a"),
	}
	onePerNode = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: job}}}]}}"
)

func pytorch(manifest string) string {
	return ownedBy("kubeflow.org/v1", "PyTorchJob", "job", manifest)
}

var scenarios = []scenario{
	{"other scheduler", []string{small, group("job", "minMember: 1"), pod("job-0", "job", "cpu: 1", "schedulerName: default-scheduler")}},
	{"misspelt queue", []string{small, queue("research"), vcjob("job", twoOfOne, "queue: reserch")}},
	{"missing queue", []string{small, vcjob("job", twoOfOne, "queue: research")}},
	{"closed queue under a closed one", []string{
		small, hierarchy, inState("state: Closed", queue("dept")), inState("state: Closed", queue("team", "parent: dept")), vcjob("job", twoOfOne, "queue: team"),
	}},
	{"missing parent", []string{small, hierarchy, queue("orphan", "parent: gone"), vcjob("job", twoOfOne)}},
	{"cycle of queues", []string{small, hierarchy, queue("p", "parent: q"), queue("q", "parent: p"), vcjob("job", twoOfOne)}},
	{"capability of queue and parent", []string{
		small, hierarchy, queue("dept", "capability: {cpu: 1}"), queue("team", "parent: dept, capability: {cpu: 1}"), vcjob("job", twoOfOne, "queue: team"),
		queue("sibling", "parent: dept"), inState("phase: Running", group("other", "minMember: 1, minResources: {cpu: 1}, queue: sibling")),
		pod("other-0", "other", "cpu: 1", "nodeName: a"),
	}},
	{"capability of two resources, beyond the minimum", []string{
		small, queue("team", "capability: {cpu: 1, memory: 1Gi}"), vcjob("job", task("worker", 3, "cpu: 1, memory: 1Gi"), "queue: team, minAvailable: 2"),
	}},
	{"guarantee without deserved", []string{small, queue("idle", "guarantee: {resource: {cpu: 3}}"), vcjob("job", twoOfOne)}},
	{"quota refuses pods", []string{small, quota("requests.cpu: 2, pods: 2"), inState("phase: Inqueue", group("job", "minMember: 3")), vcjob("job", task("worker", 3, "cpu: 1"))}},
	{"quota wants limits", []string{small, quota("limits.cpu: 8"), workload("Deployment", 1, "cpu: 2")}},
	{"missing priority class", []string{small, class("high", 100), workload("Deployment", 1, "cpu: 1", "priorityClassName: gone")}},
	{"scheduling gate", []string{small, pytorch(group("job", "minMember: 1")), pytorch(pod("job-0", "job", "cpu: 1", "schedulingGates: [{name: example.com/hold}]"))}},
	{"too few of a role", []string{
		small, group("job", "minMember: 3, minTaskMember: {worker: 3}"),
		strings.Replace(pod("job-0", "job", "cpu: 1"), "annotations: {", "annotations: {volcano.sh/task-spec: worker, ", 1),
	}},
	{"taint and capability", []string{tainted, queue("team", "capability: {cpu: 1}"), vcjob("job", twoOfOne, "queue: team")}},
	{"taint on an operator's pods", []string{tainted, pytorch(group("job", "minMember: 2")), pytorch(pod("job-0", "job", "cpu: 1")), pytorch(pod("job-1", "job", "cpu: 1"))}},
	{"taint on a StatefulSet", []string{tainted, workload("StatefulSet", 2, "cpu: 1")}},
	{"taint on a pod without a group", []string{tainted, strings.Replace(pod("job", "", "cpu: 1", "tolerations: [{key: spot}]"), `scheduling.k8s.io/group-name: ""`, "", 1)}},
	{"batch Job too large", []string{small, config("  - name: overcommit\n", ""), batchJob("job", "cpu: 6")}},
	{"Deployment too large", []string{small, workload("Deployment", 1, "cpu: 1, memory: 20Gi")}},
	{"Deployment whose old pod keeps its reservation", []string{
		node("a", "cpu: 8, memory: 16Gi", ""), node("b", "cpu: 8, memory: 16Gi", ""), workload("Deployment", 1, "cpu: 10"),
		ownedBy("apps/v1", "Deployment", "job", withMeta(workload("ReplicaSet", 1, "cpu: 10"), "uid: set")),
		inState("phase: Inqueue", ownedBy("apps/v1", "ReplicaSet", "job", group("podgroup-set", "minMember: 1, minResources: {cpu: 10}"))),
	}},
	{"misspelt selector", []string{small, vcjob("job", task("worker", 1, "cpu: 1", "nodeSelector: {pool: bleu, zone: x}"))}},
	{"node affinity", []string{small, vcjob("job", task("worker", 1, "cpu: 1", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
		"{nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}}"))}},
	{"misspelt resource", []string{node("g", "cpu: 4, memory: 16Gi, nvidia.com/gpu: 1", ""), vcjob("job", task("worker", 1, "nvidia.com/gpus: 1"))}},
	{"anti-affinity within the gang", []string{small, vcjob("job", task("worker", 3, "cpu: 1", onePerNode))}},
	{"topology spread", []string{small, vcjob("job", task("worker", 2, "cpu: 1",
		"topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: job}}}]"))}},
	{"a node that refused an earlier replica", []string{
		small, node("b", "cpu: 4, memory: 16Gi", "zone: z"), config(), vcjob("job", task("worker", 4, "cpu: 1",
			"topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: job}}}]")),
	}},
	{"node group", []string{
		node("a", "cpu: 4, memory: 16Gi", "volcano.sh/nodegroup-name: blue"), config("name: binpack", "name: nodegroup"), vcjob("job", twoOfOne),
	}},
	{"node load", []string{
		small, config("name: binpack", "name: usage"), vcjob("job", twoOfOne),
		"{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: a}, timestamp: '2026-01-05T12:00:00Z', usage: {cpu: 3500m, memory: 1Gi}}",
	}},
	{"misspelt claim", []string{
		small, vcjob("job", task("worker", 1, "cpu: 1", "volumes: [{name: tmp, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: datset}}]")),
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: dataset, namespace: lab}, spec: {volumeName: disk}}",
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {claimRef: {namespace: lab, name: dataset}}}",
	}},
	{"unbound claim", []string{
		small, vcjob("job", task("worker", 1, "cpu: 1", "volumes: [{name: data, persistentVolumeClaim: {claimName: dataset}}]")),
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: dataset, namespace: lab}, spec: {}}",
	}},
	{"volume in a zone without nodes", []string{
		node("a", "cpu: 4, memory: 16Gi", "topology.kubernetes.io/zone: east"),
		vcjob("job", task("worker", 1, "cpu: 1", "volumes: [{name: data, persistentVolumeClaim: {claimName: dataset}}]")),
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: dataset, namespace: lab}, spec: {volumeName: disk}}",
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk, labels: {topology.kubernetes.io/zone: west}}, spec: {}}",
	}},
	{"node not ready", []string{
		node("a", "cpu: 4, memory: 16Gi", "", "taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]"), vcjob("job", twoOfOne),
	}},
	{"order of a Job's tasks", []string{
		node("large", "cpu: 48, memory: 16Gi", ""), node("small", "cpu: 28, memory: 16Gi", ""), config("  - name: binpack\n", ""),
		vcjob("job", task("solver", 1, "cpu: 24")+", "+task("mesh", 1, "cpu: 44")),
	}},
	{"preempt is off", append([]string{small, config("enqueue, ", ""), vcjob("job", twoOfOne, "priorityClassName: high")}, lowRunning...)},
	{"priority too low", append([]string{small, preempting, vcjob("job", twoOfOne, "priorityClassName: low")}, lowRunning...)},
	{"a pod that never terminates", []string{
		small, group("job", "minMember: 1"), pod("job-0", "job", "cpu: 2"),
		withMeta(pod("ghost", "gone", "cpu: 4", "nodeName: a"), "deletionTimestamp: '2025-01-01T00:00:00Z', finalizers: [example.com/keep]"),
	}},
	{"an older job takes the first new node", []string{
		small, config("enqueue, ", ""), pod("hog", "none", "cpu: 4", "nodeName: a", "priorityClassName: system-node-critical"),
		withMeta(vcjob("older", task("worker", 1, "cpu: 4")), "creationTimestamp: '2025-01-01T00:00:00Z'"), vcjob("job", task("worker", 1, "cpu: 4")),
	}},
	{"a fix that displaces another job", []string{
		tainted, class("high", 100), group("job", "minMember: 1, priorityClassName: high"), pod("job-0", "job", "cpu: 10"),
		group("rival", "minMember: 1"), pod("rival-0", "rival", "cpu: 10", "tolerations: [{operator: Exists}]"),
	}},
	{"a plugin that is not modelled", []string{tainted, config("name: binpack", "name: extender"), vcjob("job", twoOfOne)}},
	{"an assumed configuration", []string{
		small, inState("phase: Inqueue", group("big", "minMember: 1, minResources: {cpu: 4}")), queue("other"),
		group("job", "minMember: 1, queue: other, minResources: {cpu: 1}"), pod("job-0", "job", "cpu: 1"),
	}},
	{"a name like a flag", []string{
		small, inState("phase: Inqueue", group("'--all'", "minMember: 1, minResources: {cpu: 4}")), vcjob("job", task("worker", 1, "cpu: 4")),
	}},
	{"a Deployment of the default scheduler", []string{tainted, workload("Deployment", 2, "cpu: 1", "schedulerName: default-scheduler")}},
}
