package fix_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect/fix"
)

type header = map[string]string

// served makes an object one that an API server holds.
func served(manifest string) string { return withMeta(manifest, "resourceVersion: '7'") }

func limitRange(limit string) string {
	return "{apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: lab}, spec: {limits: [{" + limit + "}]}}"
}

func runtimeClass(name, rest string) string {
	return fmt.Sprintf("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: %s}, handler: %[1]s, %s}", name, rest)
}

func scopedQuota(hard, scopes string) string {
	return strings.Replace(quota(hard), "spec: {", "spec: {"+scopes+", ", 1)
}

// withLimits gives the first container of a manifest limits.
func withLimits(limits, manifest string) string {
	return strings.Replace(manifest, "resources: {", "resources: {limits: {"+limits+"}, ", 1)
}

// withContainer gives the first pod of a manifest another container.
func withContainer(container, manifest string) string {
	return strings.Replace(manifest, "containers: [", "containers: [{image: app, "+container+"}, ", 1)
}

// startedJob is a Volcano Job of one pod, as a dump shows it. made is what became of its template.
func startedJob(name, template, made string) []string {
	made = strings.Replace(made, "annotations: {", "annotations: {volcano.sh/task-spec: worker, ", 1)
	phase := "phase: Pending"
	if strings.Contains(made, "nodeName") {
		phase = "phase: Running"
	}
	return append(admittedJob(name, template), served(ownedByJob(name, inState(phase, made))))
}

// admittedJob is a Volcano Job whose PodGroup is past enqueue, as a dump shows it.
func admittedJob(name, tasks string) []string {
	return []string{
		served(withMeta(vcjob(name, tasks, "minAvailable: 1, queue: default"), "uid: "+name)),
		served(ownedByJob(name, inState("phase: Inqueue", group(name, "minMember: 1, queue: default")))),
	}
}

func ownedByJob(name, manifest string) string {
	return strings.Replace(ownedBy("batch.volcano.sh/v1alpha1", "Job", name, manifest), "uid: u1", "uid: "+name, 1)
}

// dump adds what an answer would otherwise miss in objects that were served.
func dump(objects ...[]string) []string {
	all := []string{
		config(), inState("state: Open", queue("default")), inState("state: Open", queue("root")),
		served(inState("phase: Succeeded", strings.Replace(pod("done", "", ""), "namespace: lab", "namespace: other", 1))),
		served(inState("phase: Succeeded", strings.Replace(pod("done", "", ""), "namespace: lab", "namespace: third", 1))),
	}
	for _, some := range objects {
		all = append(all, some...)
	}
	return all
}

func one(objects ...string) []string { return objects }

func TestATaintThatIsNamedAfterADevice(t *testing.T) {
	const (
		gpu        = "nvidia.com/gpu: 1"
		toleration = "tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]"
	)
	gpus := node("g", "cpu: 8, memory: 16Gi, "+gpu, "", "taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]")
	bare := withLimits(gpu, task("worker", 1, gpu))
	first := func(spec ...string) []string {
		return startedJob("first", bare, withLimits(gpu, pod("first-worker-0", "first", gpu, spec...)))
	}
	capped := one(queue("team", "capability: {cpu: 1}"), vcjob("job", withLimits(gpu, task("worker", 1, "cpu: 2, "+gpu)), "queue: team"))
	holdAll(t, []fault{
		{"a pod got the toleration", dump(one(gpus, vcjob("job", bare)), first("nodeName: g", toleration)),
			header{"root": "QueueCapability InsufficientResources ClusterOvercommitted", "waiting": "yes", "never": "NodeTaint|tolerate"}},
		{"the fix removes the pod that showed it", dump(one(gpus, class("high", 9), vcjob("job", bare, "priorityClassName: high")), first("nodeName: g", toleration)),
			header{"offers": "delete", "refrains": "tolerate"}},
		{"a pod did not get it", dump(one(gpus, vcjob("job", bare)), first()),
			header{"root": "NodeTaint", "first": "tolerate", "never": "ExtendedResourceToleration"}},
		{"no pod shows it", append(capped, gpus),
			header{"root": "QueueCapability", "says": "capability of queue team to 2 cpu; and leave the toleration", "first": "capability.*tolerate"}},
		{"no pod shows it, and nothing else is in the way", one(gpus, unsubmitted("job", bare)),
			header{"state": "Unknown", "says": "ExtendedResourceToleration"}},
		{"no pod shows it, and the nodes are full",
			dump(one(gpus, vcjob("job", bare)), startedJob("first", withLimits(gpu, task("worker", 1, gpu, toleration)),
				withLimits(gpu, pod("first-worker-0", "first", gpu, "nodeName: g", toleration)))),
			header{"root": "ClusterOvercommitted InsufficientResources", "waiting": "maybe"}},
		{"no pod shows it, and the nodes are full, without enqueue",
			one(gpus, config("enqueue, ", "", "  - name: proportion\n", ""), vcjob("job", bare), group("hog", "minMember: 1"), withLimits(gpu, pod("hog-0", "hog", gpu, "nodeName: g", toleration))),
			header{"root": "InsufficientResources", "waiting": "maybe"}},
		{"it asks for no such device", one(gpus, vcjob("job", twoOfOne)), header{"root": "NodeTaint", "never": "ExtendedResourceToleration"}},
	})
}

func TestFixesAllowForWhatAdmissionAdds(t *testing.T) {
	defaults := limitRange("type: Container, default: {cpu: 8}, defaultRequest: {cpu: 2}")
	three := task("worker", 1, "cpu: 3")
	const proxy = "name: proxy, resources: {requests: {cpu: 2}}"
	injected := func(name string) []string {
		return startedJob(name, three, withContainer(proxy, pod(name+"-worker-0", name, "cpu: 3")))
	}
	sandboxed := vcjob("job", task("worker", 1, "cpu: 3", "runtimeClassName: kata"))
	holdAll(t, []fault{
		{"a default request", one(small, defaults, vcjob("job", withContainer("name: logs", three))),
			header{"root": "PodTooLarge", "says": "2 from LimitRange range", "offers": "main .*from 3 to 2"}},
		{"a default for a sidecar", one(small, defaults, vcjob("job", task("worker", 1, "cpu: 3", "initContainers: [{name: side, image: app, restartPolicy: Always}]"))),
			header{"root": "PodTooLarge", "says": "2 from LimitRange range", "offers": "main .*from 3 to 2"}},
		{"a default for an init container, which runs alone", one(small, defaults, vcjob("job", task("worker", 1, "cpu: 3", "initContainers: [{name: setup, image: app}]"))),
			header{"state": "Schedulable"}},
		{"a limit alone outweighs the default", one(small, defaults, vcjob("job", withLimits("cpu: 5", task("worker", 1, "")))),
			header{"root": "PodTooLarge", "never": "from LimitRange", "offers": "from 5 to 4"}},
		{"a default that was not read", dump(one(small), startedJob("job", withContainer("name: proxy", three), withContainer(proxy, pod("job-worker-0", "job", "cpu: 3")))),
			header{"root": "PodTooLarge", "says": "2 from admission", "offers": "main .*from 3 to 2"}},
		{"a sidecar in its own pod", dump(one(small), injected("job")),
			header{"root": "PodTooLarge", "says": "adds the container proxy", "offers": "main .*from 3 to 2"}},
		{"a sidecar that is the larger container",
			dump(one(small), startedJob("job", task("worker", 1, "cpu: 2"), withContainer("name: proxy, resources: {requests: {cpu: 2500m}}", pod("job-worker-0", "job", "cpu: 2")))),
			header{"root": "PodTooLarge", "offers": "main .*from 2 to 1"}},
		{"a sidecar in its neighbour", dump(one(small, vcjob("job", three)), injected("first")),
			header{"root": "PodTooLarge", "says": "as for first-worker-0"}},
		{"overhead", one(small, runtimeClass("kata", "overhead: {podFixed: {cpu: 2}}"), sandboxed),
			header{"root": "PodTooLarge", "says": "2 from RuntimeClass kata", "offers": "main .*from 3 to 2"}},
		{"a class's selector", one(small, runtimeClass("kata", "scheduling: {nodeSelector: {sandbox: 'true'}}"), sandboxed),
			header{"root": "NodeSelector", "says": "comes from RuntimeClass kata.*labels of RuntimeClass kata: sandbox=true", "refrains": "drop sandbox"}},
		{"a webhook's selector", dump(one(small), startedJob("job", three, pod("job-worker-0", "job", "cpu: 3", "nodeSelector: {pool: red}"))),
			header{"root": "NodeSelector", "says": "comes from admission", "refrains": "pool=blue|drop pool"}},
		{"a class's toleration", one(tainted, runtimeClass("kata", "scheduling: {tolerations: [{key: dedicated, operator: Exists}]}"), sandboxed),
			header{"state": "Schedulable"}},
	})
}

func TestRefusedPodsAreToldTheRuleAndTheCure(t *testing.T) {
	const refused, byQuota = "AdmissionRefused", "NamespaceQuota"
	job := func(requests string, spec ...string) string {
		return vcjob("job", task("worker", 2, requests, spec...))
	}
	readyNode := strings.Replace(node("a", "cpu: 4, pods: 9", ""), "status: {", "status: {conditions: [{type: Ready, status: 'True'}], ", 1)
	atMostOne, gone := limitRange("type: Container, max: {cpu: 1}"), task("worker", 1, "cpu: 1", "priorityClassName: gone")
	holdAll(t, []fault{
		{"above the maximum", one(small, atMostOne, withLimits("cpu: 2", job("cpu: 2"))),
			header{"root": refused, "says": "at most 1 cpu", "first": "raise the maximum of LimitRange range to 2", "waiting": "no"}},
		{"above the maximum, and the default that follows from it", one(small, atMostOne, job("cpu: 2")),
			header{"root": refused, "offers": "raise the maximum"}},
		{"a limit above the maximum", one(small, atMostOne, withLimits("cpu: 2", job("cpu: 1"))),
			header{"root": refused, "first": "lower the cpu limit of container main from 2 to 1"}},
		{"above the maximum of a pod", one(small, limitRange("type: Pod, max: {cpu: 1}"), withLimits("cpu: 2", workload("Deployment", 1, "cpu: 2"))),
			header{"root": refused, "says": "a pod at most 1 cpu", "offers": "2 cpu for a pod"}},
		{"below the minimum", one(small, limitRange("type: Container, min: {cpu: 500m}"), batchJob("job", "cpu: 100m")),
			header{"root": refused, "says": "at least 500m cpu", "first": "raise the cpu request .* to 500m"}},
		{"above the ratio", one(small, limitRange("type: Container, maxLimitRequestRatio: {cpu: 2}"), withLimits("cpu: 4", workload("StatefulSet", 2, "cpu: 1"))),
			header{"root": refused, "says": "at most 2 times", "first": "lower the cpu limit .* from 4 to 2"}},
		{"above the default limit", one(small, limitRange("type: Container, default: {cpu: 1}"), job("cpu: 2")),
			header{"root": refused, "says": "fills in", "first": "set the cpu limit of container main to 2"}},
		{"above the default limit, and above every node", one(small, limitRange("type: Container, default: {cpu: 4}"), job("cpu: 5")),
			header{"root": "PodTooLarge", "also": refused}},
		{"a LimitRange, by its event too", dump(one(small, served(atMostOne), jobEvent("Warning", "FailedCreate", "maximum cpu usage per Container is 1, but limit is 2")),
			admittedJob("job", withLimits("cpu: 2", task("worker", 1, "cpu: 2")))),
			header{"root": refused, "offers": "raise the maximum"}},

		{"a pod's own manifest", dump(one(served(readyNode), atMostOne, group("job", "minMember: 1"), pod("job-0", "job", "cpu: 2"))),
			header{"state": "Unknown", "says": "would refuse pod job-0: LimitRange range allows"}},
		{"which, among hand-written nodes, may be one that exists", one(small, atMostOne, group("job", "minMember: 1"), pod("job-0", "job", "cpu: 2")),
			header{"state": "Schedulable", "says": "has yet to be created, the API server will refuse it"}},
		{"a Deployment's manifest", dump(one(served(readyNode), withLimits("cpu: 1", workload("Deployment", 1, "cpu: 2")))),
			header{"state": "Unknown", "says": "would refuse Deployment job: container main requests 2 cpu, above its limit"}},
		{"which may exist too", one(small, workload("StatefulSet", 1, "cpu: 1", "tolerations: [{value: red}]")),
			header{"state": "Schedulable", "says": "will refuse it: a toleration without a key"}},
		{"a closed queue admits a PodGroup without minResources", one(small, inState("state: Closed", queue("default")), group("job", "minMember: 1")),
			header{"root": "QueueNotOpen", "offers": "open"}},
		{"a Deployment's queue is closed, and no plugin looks",
			one(small, config("  - name: proportion\n", ""), inState("state: Closed", queue("default")), workload("Deployment", 1, "cpu: 1")),
			header{"root": "QueueNotOpen", "offers": "open"}},

		{"a misspelt RuntimeClass", one(small, runtimeClass("nvidia", ""), job("cpu: 1", "runtimeClassName: nvida")),
			header{"root": refused, "says": "slip for nvidia", "first": "use the RuntimeClass nvidia instead of nvida"}},
		{"no RuntimeClass", one(small, job("cpu: 1", "runtimeClassName: gvisor")),
			header{"root": refused, "names": "gvisor", "first": "create the RuntimeClass gvisor"}},
		{"a selector against the class's", one(small, runtimeClass("kata", "scheduling: {nodeSelector: {pool: blue}}"), job("cpu: 1", "runtimeClassName: kata, nodeSelector: {pool: red}")),
			header{"root": refused, "offers": "drop the selector pool=red"}},
		{"a misspelt PriorityClass", one(small, class("high", 9), workload("Deployment", 1, "cpu: 1", "priorityClassName: hihg")),
			header{"root": refused, "first": "use the PriorityClass high instead of hihg"}},
		{"a priority against the class's", one(small, class("high", 9), job("cpu: 1", "priorityClassName: high, priority: 100")),
			header{"root": refused, "first": "drop priority from"}},
		{"no PriorityClass, and no event", dump(one(small, served(class("high", 9))), admittedJob("job", gone)),
			header{"root": refused, "first": "create the PriorityClass gone", "offers": "drop the PriorityClass gone"}},
		{"no PriorityClass, by its event too", dump(one(small, served(class("high", 9)), jobEvent("Warning", "FailedCreate", "no PriorityClass with name gone was found")), admittedJob("job", gone)),
			header{"root": refused, "first": "create the PriorityClass gone", "offers": "drop the PriorityClass gone"}},
		{"a PriorityClass that exists by now", dump(one(small, served(class("gone", 9)), jobEvent("Warning", "FailedCreate", "no PriorityClass with name gone was found")), admittedJob("job", gone)),
			header{"never": refused}},
		{"no PriorityClass and no queue", one(small, unsubmitted("job", twoOfOne, "queue: research, priorityClassName: urgent")),
			header{"root": "QueueMissing", "also": refused, "names": "urgent", "first": "queue.*urgent|urgent.*queue"}},
		{"no PriorityClass, behind a capability", one(small, queue("team", "capability: {cpu: 500m}"), vcjob("job", gone, "queue: team")),
			header{"also": refused, "first": "capability.*gone|gone.*capability"}},

		{"a quota demands requests", one(small, quota("requests.memory: 8Gi"), job("cpu: 1")),
			header{"root": byQuota, "says": "state requests.memory", "first": "state requests.memory", "waiting": "no"}},
		{"of an init container too", one(small, quota("requests.cpu: 8"), job("cpu: 1", "initContainers: [{name: setup, image: app}]")),
			header{"root": byQuota, "says": "setup does not", "first": "state requests.cpu"}},
		{"a LimitRange supplies them", one(small, quota("requests.memory: 8Gi"), limitRange("type: Container, defaultRequest: {memory: 1Gi}"), job("cpu: 1")),
			header{"state": "Schedulable"}},
		{"and they fill the quota", one(small, quota("requests.memory: 512Mi"), limitRange("type: Container, defaultRequest: {memory: 1Gi}"), job("cpu: 1")),
			header{"root": byQuota, "says": "from LimitRange range", "first": "raise ResourceQuota compute to 2Gi"}},
		{"a LimitRange that was not read may supply them", dump(one(small, served(quota("requests.memory: 8Gi")), job("cpu: 1"))),
			header{"state": "Unknown", "says": "LimitRanges were not read.*unless a LimitRange fills that in"}},
		{"which is then no root cause",
			dump(one(small, served(quota("requests.memory: 8Gi")), inState("state: Open", queue("team", "capability: {cpu: 1}")), vcjob("job", twoOfOne, "queue: team"))),
			header{"root": "QueueCapability", "also": byQuota, "says": "unless a LimitRange fills in"}},
		{"unless a pod shows that none does",
			dump(one(small, served(quota("requests.memory: 8Gi")), job("cpu: 1"), served(running(pod("old", "", "cpu: 1", "nodeName: a"))))),
			header{"root": byQuota, "first": "state requests.memory", "never": "LimitRanges were not read"}},

		{"a quota of its class", one(small, class("high", 9),
			scopedQuota("pods: 1", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}"), job("cpu: 1", "priorityClassName: high")),
			header{"root": byQuota, "first": "raise ResourceQuota compute to 2 pods"}},
		{"a quota of another class", one(small, class("high", 9),
			scopedQuota("pods: 0", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}"), job("cpu: 1")),
			header{"state": "Schedulable"}},
		{"a quota of pods without requests", one(small, scopedQuota("pods: 0", "scopes: [BestEffort]"), job("")),
			header{"root": byQuota, "fix": "verified"}},
		{"which a default takes them out of", one(small, scopedQuota("pods: 0", "scopes: [BestEffort]"), limitRange("type: Container, defaultRequest: {cpu: 1}"), job("")),
			header{"state": "Schedulable"}},
		{"a quota of pods with a deadline", one(small, scopedQuota("requests.cpu: 1", "scopes: [Terminating]"), job("cpu: 1", "activeDeadlineSeconds: 60")),
			header{"root": byQuota, "first": "raise ResourceQuota"}},
		{"which spares the others", one(small, scopedQuota("limits.cpu: 1", "scopes: [Terminating]"), job("cpu: 1")),
			header{"state": "Schedulable"}},
	})
}

// Where an operator's template is not read, only its events tell, and no cure can be proved.
func TestCuresOfRefusalsThatOnlyEventsTellOf(t *testing.T) {
	reported := func(message string) []byte {
		event := strings.Replace(jobEvent("Warning", "FailedCreatePod", message), "batch.volcano.sh/v1alpha1, kind: Job", "kubeflow.org/v1, kind: PyTorchJob", 1)
		return manifests(small, limitRange("type: Container, max: {cpu: 3}"), pytorch(inState("phase: Inqueue", group("job", "minMember: 1"))), event)
	}
	for _, test := range []struct {
		file []byte
		job  string
		want header
	}{
		{reported(`pods "job-0" is forbidden: no PriorityClass with name urgent was found`), "job",
			header{"root": "AdmissionRefused", "says": "PriorityClass urgent does not exist.*Create the PriorityClass urgent"}},
		{reported(`pods "job-0" is forbidden: maximum cpu usage per Container is 3, but limit is 5`), "job",
			header{"root": "AdmissionRefused", "says": "give every container a cpu limit of at most 3"}},
		{reported(`pods "job-0" is forbidden: pod rejected: RuntimeClass "kata" not found`), "job",
			header{"root": "AdmissionRefused", "says": "Create the RuntimeClass kata"}},
	} {
		answer := search(t, test.file, test.job, fix.Options{})
		holdTo(t, test.want, test.file, answer)
		if proveAll(t, test.job, test.file, answer) > 0 {
			t.Errorf("%s: a fix is verified", test.job)
		}
	}
}
