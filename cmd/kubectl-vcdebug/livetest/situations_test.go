package livetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

const (
	lab = "lab"
	// stuck names the workload in question, and is its pods' label "app".
	stuck = "stuck"
	// secret is in every container's environment, which no answer holds and no fix may lose.
	secret = "hunter2"
)

// A situation is a way for a job to get stuck.
type situation struct {
	name, config string
	steps        []step
	// root, if set, is the cause that the answer must give.
	root inspect.Code
	// args are further flags of the plugin.
	args []string
	// fix, if set, begins the summaries of the fixes that the situation is there for.
	fix string
}

// A step applies objects, and waits until a shell command succeeds.
type step struct{ manifest, until string }

// muchLater lets the times pass after which an object counts as abandoned.
var muchLater = []string{"--now=2099-01-01"}

const treeConfig = `
actions: enqueue, allocate, backfill
tiers:
- plugins: [{name: priority}, {name: gang, enablePreemptable: false}, {name: conformance}]
- plugins: [{name: predicates}, {name: capacity, enableHierarchy: true}, {name: nodeorder}]
`

var nodeGroupConfig = strings.Replace(profile.Default().HelmConfig, "binpack", "nodegroup", 1)

var situations = []situation{
	{name: "queue capability", root: inspect.QueueCapability, args: muchLater, steps: []step{
		node("a", 8, ""), queue("research", "capability: {cpu: 4}"),
		running(workload{name: "holder", queue: "research", cpu: 3}), workload{queue: "research", cpu: 1, replicas: 2}.job(),
	}},
	{name: "closed queue", root: inspect.QueueNotOpen, steps: []step{
		queue("legacy", ""), then(workload{queue: "legacy", cpu: 1}.job(), "kubectl get pg -n lab -o name | grep stuck"),
		closing("legacy"),
		node("a", 8, ""),
	}},
	{name: "missing queue", root: inspect.QueueMissing, steps: []step{
		queue("gone", ""), then(workload{queue: "gone", cpu: 1}.job(), "kubectl get pg -n lab -o name | grep stuck && kubectl delete queue gone"),
		node("a", 8, ""),
	}},
	{name: "an oversized job holds the quota", root: inspect.QueueCapability, args: muchLater, steps: []step{
		node("a", 4, ""), node("b", 4, ""),
		then(workload{name: "oversized", cpu: 8}.job(), "kubectl get pod oversized-w-0 -n lab"), workload{cpu: 1}.job(),
	}},
	{name: "a leftover PodGroup", root: inspect.ClusterOvercommitted, args: muchLater, steps: []step{
		node("a", 10, ""), queue("other", ""),
		{`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: leftover, namespace: lab},
			spec: {minMember: 1, queue: other, minResources: {cpu: 10}}}`, "kubectl get pg leftover -n lab -o yaml | grep Inqueue"},
		workload{cpu: 3}.job(),
	}},
	{name: "a guarantee lies idle", root: inspect.QueueCapability, steps: []step{
		node("a", 8, ""), queue("standby", "deserved: {cpu: 6}, guarantee: {resource: {cpu: 6}}"), workload{cpu: 4}.job(),
	}},
	{name: "a parent queue is full", root: inspect.QueueCapability, config: treeConfig, steps: []step{
		node("a", 16, ""), queue("geo", "parent: root, capability: {cpu: 4}, deserved: {cpu: 4}"),
		queue("routes", "parent: geo, capability: {cpu: 4}, deserved: {cpu: 2}"), queue("tiles", "parent: geo, capability: {cpu: 2}, deserved: {cpu: 2}"),
		running(workload{name: "holder", queue: "routes", cpu: 4}), workload{queue: "tiles", cpu: 5}.job(),
	}},
	{name: "two queues split the cluster", root: inspect.QueueShare, steps: []step{
		queue("red", ""), queue("blue", ""), node("a", 10, "unschedulable: true"),
		then(workload{name: "rival", queue: "blue", cpu: 6}.job(), "kubectl get pod rival-w-0 -n lab"),
		then(workload{queue: "red", cpu: 6}.job(), "kubectl get pod stuck-w-0 -n lab"), node("a", 10, "unschedulable: false"),
	}},
	{name: "taint", root: inspect.NodeTaint, steps: []step{
		node("a", 8, "taints: [{key: reserved, value: ml, effect: NoSchedule}]"), then(workload{cpu: 1, replicas: 2}.job(), "kubectl get pod stuck-w-1 -n lab"),
	}},
	{name: "cordon", root: inspect.NodeUnschedulable, steps: []step{
		node("a", 8, "unschedulable: true"), workload{cpu: 1}.job(),
	}},
	{name: "fragmentation", root: inspect.Fragmentation, steps: []step{
		node("a", 4, ""), running(workload{name: "first", cpu: 2}), node("b", 4, ""),
		running(workload{name: "second", cpu: 2, pod: "nodeSelector: {kubernetes.io/hostname: b}"}), workload{cpu: 3}.job(),
	}},
	{name: "the gang is larger than the cluster", root: inspect.ClusterOvercommitted, steps: []step{
		node("a", 4, ""), workload{cpu: 2, replicas: 3}.job(),
	}},
	{name: "namespace quota", root: inspect.NamespaceQuota, steps: []step{
		node("a", 8, ""),
		{"{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute, namespace: lab}, spec: {hard: {requests.cpu: 2}}}", "kubectl get quota compute -n lab -o yaml | grep used"},
		workload{cpu: 1, replicas: 4}.job(),
	}},
	{name: "preemption is off", root: inspect.InsufficientResources, config: strings.Replace(profile.Default().HelmConfig, "- name: proportion", "", 1), steps: []step{
		node("a", 10, ""), {manifest: "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}"},
		running(workload{name: "holder", cpu: 2, replicas: 5, minimum: 1}), workload{cpu: 2, class: "urgent"}.job(),
	}},
	{
		name: "its priority is too low", root: inspect.InsufficientResources, fix: "Give the job the PriorityClass",
		config: strings.NewReplacer("- name: proportion", "", "allocate,", "allocate, preempt,").Replace(profile.Default().HelmConfig), steps: []step{
			node("a", 10, ""), {manifest: "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}"},
			running(workload{name: "holder", cpu: 2, replicas: 5, minimum: 1}), workload{cpu: 2}.job(),
		},
	},
	{
		name: "a gang is more than its queue deserves", root: inspect.InsufficientResources, fix: "Raise what queue",
		config: strings.Replace(treeConfig, "backfill", "backfill, reclaim", 1), steps: []step{
			node("a", 8, ""), queue("geo", "parent: root, deserved: {cpu: 8}"),
			queue("red", "parent: geo, reclaimable: true, deserved: {cpu: 4}"), queue("blue", "parent: geo, deserved: {cpu: 4}"),
			running(workload{name: "holder", queue: "red", cpu: 1, replicas: 8, minimum: 1}),
			then(workload{queue: "blue", cpu: 1, replicas: 6}.job(), "kubectl get pod stuck-w-5 -n lab"),
		},
	},
	{name: "a Deployment's pod is too large", root: inspect.PodTooLarge, steps: []step{
		node("a", 8, ""), node("b", 8, ""), workload{cpu: 10}.replicated("Deployment"),
	}},
	{name: "a Deployment's selector is misspelt", root: inspect.NodeSelector, steps: []step{
		node("a", 8, ""), workload{cpu: 1, replicas: 2, pod: "nodeSelector: {pool: genral}"}.replicated("Deployment"),
	}},
	{name: "a StatefulSet's selector", root: inspect.NodeSelector, steps: []step{
		node("a", 8, ""), workload{cpu: 1, pod: "nodeSelector: {pool: genral}"}.replicated("StatefulSet"),
	}},
	{name: "a batch Job's selector", root: inspect.NodeSelector, steps: []step{
		node("a", 8, ""), workload{cpu: 1, pod: "restartPolicy: Never, nodeSelector: {pool: genral}"}.batchJob(),
	}},
	{name: "a pod that never ends", root: inspect.WaitingForRelease, args: muchLater, steps: []step{
		node("a", 4, ""), {manifest: `{apiVersion: v1, kind: Pod, metadata: {name: zombie, namespace: lab, annotations: {` + controlplane.HoldAnnotation + `: ""}},
			spec: {nodeName: a, containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]}, status: {phase: Running}}`,
			until: "kubectl delete pod zombie -n lab --grace-period=1 --wait=false"},
		podGroup(1), workload{cpu: 2, group: stuck}.barePod(),
	}},
	{name: "no PodGroup", root: inspect.PodGroupMissing, steps: []step{
		node("a", 8, ""), workload{cpu: 1, group: stuck}.barePod(),
	}},
	{name: "a misspelt PodGroup", root: inspect.PodGroupMissing, fix: "Name the PodGroup", steps: []step{
		node("a", 8, ""), {manifest: strings.Replace(podGroup(1).manifest, stuck, "struck", 1)}, workload{cpu: 1, group: stuck}.barePod(),
	}},
	{name: "a stale minResources", root: inspect.QueueCapability, fix: "Lower its PodGroup's minResources", steps: []step{
		node("a", 8, ""), queue("small", "capability: {cpu: 2}"),
		{manifest: strings.Replace(podGroup(1).manifest, "minMember:", "queue: small, minResources: {cpu: 6}, minMember:", 1)},
		workload{cpu: 1, group: stuck}.barePod(),
	}},
	{name: "the queue is named on the Deployment", root: inspect.QueueCapability, fix: "Name the queue", steps: []step{
		node("a", 8, ""), queue("default", "capability: {cpu: 1}"), queue("retail", ""),
		{manifest: strings.Replace(workload{cpu: 2}.replicated("Deployment").manifest,
			"metadata: {", "metadata: {annotations: {scheduling.volcano.sh/queue-name: retail}, ", 1)},
	}},
	{
		name: "preempt comes before allocate", root: inspect.ActionOrder, fix: "Put the action",
		config: strings.Replace(profile.Default().HelmConfig, "allocate,", "preempt, allocate,", 1), steps: []step{
			node("a", 8, ""), {manifest: "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}"},
			running(workload{name: "holder", cpu: 1, pod: "nodeName: a"}), workload{cpu: 1, class: "urgent"}.job(),
		},
	},
	{name: "nodegroup is strict", root: inspect.NodeGroup, fix: "Set strict", config: nodeGroupConfig, steps: []step{
		node("a", 8, ""), workload{cpu: 1}.job(),
	}},
	{name: "no node is in the queue's group", root: inspect.NodeGroup, fix: "Put the node", config: nodeGroupConfig, steps: []step{
		node("a", 8, ""), queue("team", "affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [blue]}}"), workload{queue: "team", cpu: 1}.job(),
	}},
	{name: "too few pods", root: inspect.PodsMissing, steps: []step{
		node("a", 8, ""), podGroup(3), workload{cpu: 1, group: stuck}.barePod(),
	}},
	{name: "scheduling gate", root: inspect.SchedulingGated, steps: []step{
		node("a", 8, ""), podGroup(1), workload{cpu: 1, group: stuck, pod: "schedulingGates: [{name: example.com/wait}]"}.barePod(),
	}},
	{name: "a gang of bare pods", root: inspect.NodeSelector, steps: slices.Concat(
		[]step{node("a", 8, ""), podGroup(2)}, twice(misdirected.barePod(), "stuck-0"),
	)},
	{name: "a gang of two batch Jobs", root: inspect.NodeSelector, steps: slices.Concat(
		[]step{node("a", 8, ""), podGroup(2)}, twice(misdirected.batchJob(), stuck), []step{{until: "kubectl get pod -n lab -o name | grep -c . | grep 2"}},
	)},
	{name: "a job with checkpoints", fix: "Lower the cpu", steps: []step{
		node("a", 4, ""), {manifest: `{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {capacity: {storage: 1Gi},
			accessModes: [ReadWriteMany], persistentVolumeReclaimPolicy: Retain, nfs: {server: nfs.example, path: /}}}`},
		then(workload{cpu: 3, replicas: 2, minimum: 1, spec: "volumes: [{mountPath: /data, volumeClaim: {accessModes: [ReadWriteMany], " +
			"resources: {requests: {storage: 1Gi}}}}]"}.job(), "kubectl get vcjob stuck -n lab -o jsonpath={.status.running} | grep 1"),
	}},
	{name: "a batch Job with finished work", root: inspect.NodeSelector, steps: []step{
		node("a", 8, ""), then(workload{cpu: 1, spec: "completions: 2", pod: "restartPolicy: Never, nodeSelector: {pool: general}"}.batchJob(),
			"kubectl get pod -n lab -o jsonpath={..phase} | grep Running"),
		{until: `kubectl label node a pool=genera --overwrite &&
			kubectl patch $(kubectl get pod -n lab -o name) -n lab --subresource status -p '{"status": {"phase": "Succeeded"}}'`},
		{until: "kubectl get job stuck -n lab -o jsonpath={.status.succeeded} | grep 1"},
	}},
	{name: "a Spark driver that owns its PodGroup", root: inspect.NodeSelector, steps: []step{
		node("a", 8, ""), queue("etl", ""), workload{cpu: 1, group: stuck, pod: "nodeSelector: {pool: genral}"}.barePod(), podGroup(1),
		{until: `kubectl patch pg stuck -n lab --type merge -p '{"spec": {"queue": "etl"}, "metadata": {"ownerReferences": [{"apiVersion": "v1",
			"kind": "Pod", "name": "stuck-0", "uid": "'$(kubectl get pod stuck-0 -n lab -o jsonpath={.metadata.uid})'"}]}}'`},
	}},
	{name: "a pod with matchLabelKeys and no PodGroup of its own", root: inspect.NodeSelector, steps: []step{
		node("a", 8, ""), workload{cpu: 1, pod: `nodeSelector: {pool: genral}, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
			{topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [app]}]}}`}.barePod(),
	}},
	{name: "a hard and a soft spread on one key", fix: "Make the spreading", steps: []step{
		node("a", 8, ""), workload{cpu: 1, pod: `topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule},
			{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]`}.job(),
	}},
	{name: "huge pages", fix: "Lower the hugepages", steps: []step{
		{manifest: strings.Replace(node("a", 8, "").manifest, "pods: 110", "pods: 110, hugepages-1Gi: 3Gi", 1)},
		{manifest: strings.Replace(workload{cpu: 1, replicas: 2}.job().manifest, "requests: {", "limits: {hugepages-1Gi: 2Gi}, requests: {hugepages-1Gi: 2Gi, ", 1)},
	}},
	{name: "a closed queue and a wrong selector", fix: "Open", steps: []step{
		queue("legacy", ""), then(workload{queue: "legacy", cpu: 1, pod: "nodeSelector: {pool: genral}"}.job(), "kubectl get pg -n lab -o name | grep stuck"),
		closing("legacy"), node("a", 8, ""),
	}},
	{name: "the order of a Job's tasks", fix: "Give", config: strings.Replace(profile.Default().HelmConfig, "- name: binpack", "", 1), steps: []step{
		node("large", 48, ""), node("small", 28, ""),
		{manifest: fmt.Sprintf(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: stuck, namespace: lab}, spec: {schedulerName: volcano,
			minAvailable: 2, tasks: [{name: a, replicas: 1, template: %s}, {name: b, replicas: 1, template: %s}]}}`,
			strings.Replace(workload{cpu: 24}.template(), "labels:", "annotations: {volcano.sh/task-priority: '5'}, labels:", 1), workload{cpu: 44}.template())},
	}},
	{name: "one run of a CronJob", args: muchLater, fix: "Delete", steps: []step{
		node("a", 4, ""), node("b", 4, ""),
		{fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: lab}, spec: {schedule: "@daily",
			jobTemplate: {spec: {template: %s}}}}`, workload{name: "nightly", cpu: 8, pod: "restartPolicy: Never"}.template()),
			"kubectl create job nightly-1 -n lab --from cronjob/nightly"},
		{until: "kubectl get pg -n lab -o yaml | grep 'phase: Inqueue'"}, workload{cpu: 1}.job(),
	}},
	{name: "a Deployment fills the node", args: muchLater, fix: "Scale", steps: []step{
		node("a", 4, ""), then(workload{name: "web", cpu: 4}.replicated("Deployment"), "kubectl get pod -n lab -o jsonpath={..phase} | grep Running"),
		workload{cpu: 4}.job(),
	}},
	{name: "a pod fills the node", args: muchLater, fix: "Delete", steps: []step{
		node("a", 4, ""), then(workload{name: "notebook", cpu: 4}.barePod(), "kubectl get pod -n lab -o jsonpath={..phase} | grep Running"),
		workload{cpu: 4}.job(),
	}},
	{name: "a StatefulSet's minimum", fix: "Lower minMember", steps: []step{
		node("a", 8, ""), {manifest: strings.Replace(workload{cpu: 1, replicas: 2, spec: "podManagementPolicy: Parallel"}.replicated("StatefulSet").manifest,
			"metadata: {", "metadata: {annotations: {scheduling.volcano.sh/group-min-member: '3'}, ", 1), until: "kubectl get pod stuck-1 -n lab"},
	}},
}

// misdirected is a member of the gang whose selector is misspelt.
var misdirected = workload{cpu: 1, group: stuck, pod: "restartPolicy: Never, nodeSelector: {pool: genral}"}

// twice makes two objects of the one with this name.
func twice(s step, name string) []step {
	return []step{s, {manifest: strings.Replace(s.manifest, "name: "+name, "name: "+name+"-too", 1)}}
}

func then(s step, until string) step { return step{s.manifest, until} }

func node(name string, cpu int, spec string) step {
	return step{manifest: fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, pool: general}}, spec: {%s},
		status: {capacity: &all {cpu: %d, memory: 64Gi, pods: 110}, allocatable: *all, conditions: [{type: Ready, status: "True"}]}}`, name, spec, cpu)}
}

func queue(name, spec string) step {
	return step{fmt.Sprintf("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}}", name, spec), queueIs(name, "Open")}
}

func closing(queue string) step {
	return step{`{apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: close}, action: CloseQueue,
		target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: ` + queue + `, uid: ""}}`, queueIs(queue, "Clos")}
}

func queueIs(name, state string) string {
	return fmt.Sprintf("kubectl get queue %s -o jsonpath={.status.state} | grep %s", name, state)
}

func podGroup(minimum int) step {
	return step{manifest: fmt.Sprintf("{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: stuck, namespace: lab}, spec: {minMember: %d}}", minimum)}
}

// A workload is one pod called stuck, unless its fields say otherwise.
type workload struct {
	name, queue, class, group string
	cpu, replicas, minimum    int
	// spec holds further fields of the owner's spec, and pod of the pod's.
	spec, pod string
}

func (w workload) podSpec() string {
	return fmt.Sprintf("{schedulerName: volcano, priorityClassName: %q, containers: [{name: main, image: pause, env: [{name: TOKEN, value: %s}], "+
		"resources: {requests: {cpu: %d}}}], %s}", w.class, secret, w.cpu, w.pod)
}

func (w workload) template() string {
	annotations := ""
	if w.group != "" {
		annotations = ", annotations: {scheduling.k8s.io/group-name: " + w.group + "}"
	}
	return fmt.Sprintf("{metadata: {labels: {app: %s}%s}, spec: %s}", cmp.Or(w.name, stuck), annotations, w.podSpec())
}

func (w workload) job() step {
	return step{manifest: fmt.Sprintf(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s, namespace: lab},
		spec: {schedulerName: volcano, queue: %s, priorityClassName: %q, minAvailable: %d, tasks: [{name: w, minAvailable: %[4]d, replicas: %d, template: %s}], %s}}`,
		cmp.Or(w.name, stuck), cmp.Or(w.queue, "default"), w.class, cmp.Or(w.minimum, w.replicas, 1), cmp.Or(w.replicas, 1), w.template(), w.spec)}
}

func (w workload) batchJob() step {
	return step{manifest: "{apiVersion: batch/v1, kind: Job, metadata: {name: stuck, namespace: lab}, spec: {template: " + w.template() + ", " + w.spec + "}}"}
}

func (w workload) replicated(kind string) step {
	return step{manifest: fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: lab},
		spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}}, template: %[4]s, %s}}`, kind, cmp.Or(w.name, stuck), cmp.Or(w.replicas, 1), w.template(), w.spec)}
}

func (w workload) barePod() step {
	name, annotations := cmp.Or(w.name, stuck), ""
	if w.group != "" {
		name, annotations = name+"-0", "scheduling.k8s.io/group-name: "+w.group
	}
	return step{manifest: fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: lab, labels: {app: %s},
		annotations: {%s}}, spec: %s}`, name, cmp.Or(w.name, stuck), annotations, w.podSpec())}
}

func running(w workload) step {
	return then(w.job(), fmt.Sprintf("kubectl get vcjob %s -n lab -o jsonpath={.status.running} | grep -x %d", w.name, cmp.Or(w.replicas, 1)))
}
