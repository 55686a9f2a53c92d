package fix_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

// devices is the requests of a container with so many of a device, which must be its limit too.
func devices(name string, n int) string {
	return fmt.Sprintf("cpu: 1, %[1]s: %[2]d}, limits: {%[1]s: %[2]d", name, n)
}

func gpus(n int) string { return devices("nvidia.com/gpu", n) }

func taint(key, value string) string {
	return fmt.Sprintf("taints: [{key: %s, value: %q, effect: NoSchedule}]", key, value)
}

// tenant returns a running gang of one pod in a namespace. group holds more fields of its PodGroup.
func tenant(namespace, name, groupSpec, requests string, spec ...string) []string {
	in := strings.NewReplacer("namespace: lab", "namespace: "+namespace)
	return []string{
		in.Replace(inState("phase: Running", group(name, "minMember: 1", groupSpec))),
		in.Replace(pod(name+"-0", name, requests, spec...)),
	}
}

const anyTaint = "tolerations: [{operator: Exists}]"

func TestAJobWithoutGPUsIsKeptOffGPUNodes(t *testing.T) {
	const wasted = `asks for no GPU, yet takes the cpu and memory that GPU jobs need on `
	gpuNode := func(spec ...string) string {
		return node("g", "cpu: 64, memory: 64Gi, nvidia.com/gpu: 8", "pool: big", spec...)
	}
	guarded := gpuNode(taint("nvidia.com/gpu", "present"))
	asking := func(cpu string, spec ...string) string { return vcjob("job", task("worker", 1, "cpu: "+cpu, spec...)) }
	checkAll(t,
		promise{name: "a trim would do", objects: []string{small, guarded, asking("5")}, first: `^Lower the cpu request of its pod from 5 to 4`, refrains: `tolerate`},
		promise{
			name: "nothing else would", objects: []string{small, guarded, asking("40")},
			first: `^Add a node without GPUs that has room for 40 cpu\n`, offers: `^Let its pod tolerate.*` + wasted + `g\n`,
		},
		promise{
			name: "another vendor and another taint", offers: `^Let its pod tolerate.*` + wasted,
			objects: []string{small, node("g", "cpu: 64, memory: 64Gi, huawei.com/Ascend910: 8", "", taint("sku", "large")), asking("40")},
		},
		promise{name: "by a selector", objects: []string{small, gpuNode(), asking("40", "nodeSelector: {pool: blue}")}, offers: `^Drop pool=blue.*` + wasted},
		promise{name: "by a cordon", objects: []string{small, gpuNode("unschedulable: true"), asking("40")}, offers: `^Uncordon g\n.*` + wasted},
		promise{
			name: "by a limit", first: `^Raise the capability of queue team to 8 cpu\nit ` + wasted + `g\n`,
			objects: []string{small, gpuNode(), queue("team", "capability: {cpu: 2}"), vcjob("job", task("worker", 1, "cpu: 8"), "queue: team")},
		},
		promise{
			name: "where every node has some", first: `^Raise the capability`, refrains: `no GPU`,
			objects: []string{gpuNode(), queue("team", "capability: {cpu: 2}"), vcjob("job", task("worker", 1, "cpu: 8"), "queue: team")},
		},
		promise{name: "where no node has any", objects: []string{small, asking("8", "nodeSelector: {pool: green}")}, offers: `from 8 to 4`, refrains: `GPU`},
		promise{
			name: "new nodes", first: `^Add 1 node like a `, refrains: `like g`,
			objects: with(tenant("other", "x", "", "cpu: 4", "nodeName: a"), with(tenant("other", "z", "", "cpu: 64", "nodeName: g"), small, gpuNode(), asking("4"))...),
		},
		promise{
			name: "a job that wants them, beside another team", first: `^Let its pod tolerate`, refrains: `runs on|no GPU`,
			objects: with(tenant("other", "x", "", gpus(1), "nodeName: g", anyTaint), small, guarded, vcjob("job", task("worker", 1, gpus(1)))),
		},
		promise{
			name: "a launcher beside its workers", first: `^Let its launcher pods tolerate`, refrains: `no GPU|runs on`,
			objects: []string{guarded, vcjob("job", task("launcher", 1, "cpu: 1")+", "+task("worker", 1, gpus(1), anyTaint))},
		},
	)
}

func TestAPoolIsJudgedByWhoRunsThere(t *testing.T) {
	pool := func(spec ...string) string { return node("p", "cpu: 16, memory: 16Gi", "pool: red", spec...) }
	dedicated := pool(taint("dedicated", "serving"))
	full := with(tenant("lab", "busy", "", "cpu: 4", "nodeName: a"), small)
	theirs := tenant("shop", "search", "", "cpu: 1", "nodeName: p", anyTaint, "nodeSelector: {pool: red}")
	choosy := vcjob("job", task("worker", 1, "cpu: 4", "nodeSelector: {pool: blue}"))
	checkAll(t,
		promise{
			name: "another team's taint", objects: with(full, with(theirs, dedicated, wholeNode)...),
			first: `^Add 1 node`, offers: `tolerate.*runs on p, which the taint dedicated=serving:NoSchedule keeps for shop/search`,
		},
		promise{
			name: "another team's label", objects: with(full, with(theirs, pool(), choosy)...),
			first: `^Add 1 node`, offers: `^Drop pool=blue.*runs on p, which the label pool=red keeps for shop/search`,
		},
		promise{
			name: "a label that its residents did not choose", refrains: `keeps for`, offers: `^Drop pool=blue`,
			objects: with(full, with(tenant("shop", "search", "", "cpu: 1", "nodeName: p"), pool(), choosy)...),
		},
		promise{
			name: "its own team's", first: `^Let its pod tolerate`, refrains: `runs on`,
			objects: with(full, with(tenant("lab", "peer", "", "cpu: 1", "nodeName: p", anyTaint), dedicated, wholeNode)...),
		},
		promise{name: "named after its team", objects: with(full, pool(taint("team", "lab")), wholeNode), first: `^Let its pod tolerate`, refrains: `runs on`},
		promise{name: "nobody's", objects: with(full, dedicated, wholeNode), offers: `runs on p, which the taint dedicated=serving:NoSchedule sets apart`},
		promise{
			name: "nobody's, and selected", first: `^Let its pod tolerate`, refrains: `runs on`,
			objects: with(full, dedicated, vcjob("job", task("worker", 1, "cpu: 4", "nodeSelector: {pool: red}"))),
		},
		promise{name: "the control plane", objects: with(full, pool(taint("node-role.kubernetes.io/control-plane", "")), wholeNode), first: `^Add`, refrains: `tolerate`},
		promise{
			name: "only a control plane", objects: []string{pool(taint("node-role.kubernetes.io/control-plane", "")), wholeNode},
			first: `tolerate.*runs on p, which the cluster keeps for its own use`,
		},
		promise{name: "scaled down", objects: with(full, pool(taint("ToBeDeletedByClusterAutoscaler", "17")), wholeNode), first: `^Add 1 node`, refrains: `tolerate|epair`},
		promise{name: "disrupted", objects: with(full, pool(taint("karpenter.sh/disrupted", "")), wholeNode), first: `^Add 1 node`, refrains: `tolerate|epair`},
		promise{name: "out for repair", objects: with(full, pool(taint("ops.example.com/maintenance", "")), wholeNode), offers: `^Repair the node p`, refrains: `tolerate|runs on`},
		promise{name: "spot", objects: with(full, pool(taint("cloud.google.com/gke-spot", "true")), wholeNode), offers: `tolerate.*the cloud may take back`},
		promise{name: "a default is no fault", objects: []string{pool(taint("pool", "default")), wholeNode}, first: `tolerate`},
	)
}

func TestASmallerJobIsHarm(t *testing.T) {
	gpuNode := node("g", "cpu: 64, memory: 64Gi, nvidia.com/gpu: 8", "")
	holding := func(n int) []string { return with(tenant("other", "x", "", gpus(n), "nodeName: g"), gpuNode) }
	asking := func(n int) string { return vcjob("job", task("worker", 1, gpus(n))) }
	refusal := "{apiVersion: v1, kind: Event, metadata: {name: e, namespace: lab}, type: Warning, reason: FailedCreatePod, " +
		"involvedObject: {apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: job, namespace: lab, uid: u1}, message: 'Error creating: " +
		`pods "job-1" is forbidden: exceeded quota: compute, requested: cpu=1, used: cpu=1, limited: cpu=1'}`
	checkAll(t,
		promise{name: "half its GPUs", objects: with(holding(4), asking(8)), first: `^Add 1 node`, offers: `from 8 to 4\nshrinks the job, which must work with 50% less`},
		promise{name: "a quarter of them", objects: with(holding(6), asking(8)), first: `^Add 1 node`, refrains: `from 8 to`},
		promise{name: "more than any node has", objects: []string{gpuNode, asking(80)}, first: `from 80 to 8\nshrinks the job`},
		promise{
			name: "the figure of the container", first: `^Lower the cpu request of container main in its pod from 4 to 3\nshrinks the job, which must work with 20% less`,
			objects: []string{small, strings.Replace(wholeNode, "containers: [", "containers: [{name: log, image: app, resources: {requests: {cpu: 1}}}, ", 1)},
		},
		promise{
			name: "to be within a LimitRange", offers: `^Lower the cpu request .* from 4 to 1, [^\n]*\nshrinks the job, which must work with 75% less cpu`,
			objects: []string{small, limitRange("type: Container, max: {cpu: 1}"), withLimits("cpu: 4", wholeNode)},
		},
		promise{
			name: "fewer replicas", offers: `^Lower the replicas of task worker from 4 to 2\nshrinks the job`,
			objects: []string{small, quota("cpu: 2"), vcjob("job", task("worker", 4, "cpu: 1"), "minAvailable: 1")},
		},
		promise{name: "fewer ranks, where a node would do", objects: []string{small, vcjob("job", task("worker", 3, "cpu: 2"))}, refrains: `minAvailable`},
		promise{
			name: "also under a doubt that spares fixes", offers: `tolerate.*add 1 node`, refrains: `minAvailable`,
			objects: []string{node("g", "cpu: 64, nvidia.com/gpu: 8", "", taint("nvidia.com/gpu", "present")), vcjob("job", task("worker", 2, gpus(8)))},
		},
		promise{
			name: "a rank that a quota refuses", job: "job", first: `^Raise ResourceQuota compute to 2 cpu`, refrains: `minimum`,
			objects: []string{small, refusal, pytorch(inState("phase: Inqueue", group("job", "minMember: 2"))), pytorch(pod("job-0", "job", "cpu: 1"))},
		},
	)
}

func TestTheLowestPriorityGivesWay(t *testing.T) {
	classes := []string{class("low", 10), class("normal", 100), class("high", 1000)}
	job := func(cpu string, spec ...string) string {
		return vcjob("job", task("worker", 1, "cpu: "+cpu), append(spec, "priorityClassName: normal")...)
	}
	run := func(name, class, cpu, node string) []string {
		return tenant("lab", name, "queue: team, priorityClassName: "+class, "cpu: "+cpu, "nodeName: "+node)
	}
	large, second := node("a", "cpu: 16, memory: 16Gi", ""), node("b", "cpu: 4, memory: 16Gi", "")
	capped := with(classes, large, queue("team", "capability: {cpu: 6}"), job("2", "queue: team"))
	crowded := with(classes, small, second, queue("team"), config("enqueue, ", ""))
	checkAll(t,
		promise{
			name: "under a limit, though it is the larger", objects: with(capped, with(run("peer", "normal", "2", "a"), run("sweep", "low", "4", "a")...)...),
			first: `^Raise the capability`, offers: `^Delete PodGroup lab/sweep with its pod\n`, refrains: `lab/peer`,
		},
		promise{
			name: "the smallest of equals", objects: with(capped, with(run("big", "low", "4", "a"), run("little", "low", "2", "a")...)...),
			offers: `^Delete PodGroup lab/little`, refrains: `Delete PodGroup lab/big`,
		},
		promise{
			name: "on a node that is not the nearest", objects: with(crowded, with(run("peer", "normal", "2", "a"), with(run("sweep", "low", "4", "b"), job("4"))...)...),
			offers: `^Delete PodGroup lab/sweep`, refrains: `Delete PodGroup lab/peer`,
		},
		promise{
			name: "two low ones before a peer", offers: `^Delete PodGroup lab/x and PodGroup lab/z\n`, refrains: `Delete PodGroup lab/peer`,
			objects: with(crowded, with(run("peer", "normal", "4", "a"), with(run("x", "low", "2", "b"), with(run("z", "low", "2", "b"), job("4"))...)...)...),
		},
		promise{
			name: "its own team's before another's", offers: `^Delete PodGroup lab/big`, refrains: `Delete PodGroup shop`,
			objects: with(capped, with(run("big", "normal", "4", "a"), tenant("shop", "little", "queue: team, priorityClassName: normal", "cpu: 2", "nodeName: a")...)...),
		},
		promise{name: "never a higher one, while there is another way", objects: with(capped, run("prod", "high", "6", "a")...), refrains: `lab/prod`},
	)
}

func TestAJobMovesToTheQueueThatWasMeant(t *testing.T) {
	user := func(namespace, queue string) []string {
		return tenant(namespace, "peer", "queue: "+queue, "cpu: 1", "nodeName: a")
	}
	roomy := node("a", "cpu: 16, memory: 16Gi", "")
	waiting := func(queue string) []string {
		return []string{roomy, group("job", "minMember: 1, minResources: {cpu: 2}, queue: "+queue), pod("job-0", "job", "cpu: 2")}
	}
	family := []string{roomy, queue("dept"), queue("audio", "parent: dept"), queue("vision", "parent: dept")}
	tree := with(waiting("dept"), hierarchy, queue("dept"), queue("audio", "parent: dept"), queue("vision", "parent: dept"))
	checkAll(t,
		promise{name: "out of a parent", job: "job", objects: with(tree, with(user("lab", "vision"), user("sound", "audio")...)...), first: `to the queue vision`, refrains: `audio`},
		promise{name: "to a child that is nobody's", job: "job", objects: with(tree, user("sound", "audio")...), first: `to the queue vision`},
		promise{
			name: "to another team's, if there is no other", job: "job", objects: with(tree, with(user("sight", "vision"), user("sound", "audio")...)...),
			offers: `takes from the queue audio, which so far serves only the namespace sound`,
		},
		promise{
			name: "a manifest too spares another team's", first: `^Move it to the queue vision`, refrains: `audio`,
			objects: with(user("sound", "audio"), with(family, unsubmitted("job", twoOfOne, "queue: dept"))...),
		},
		promise{
			name: "of two near names, its team's", job: "job", first: `^Move it to the queue team-b`, refrains: `team-a`,
			objects: with(waiting("team-c"), with(user("lab", "team-b"), queue("team-a"), queue("team-b"))...),
		},
		promise{
			name: "a new team's queue is no slip", job: "job", first: `^Create the queue lab\n`, refrains: `queue lab2`,
			objects: with(waiting("lab"), with(user("lab2", "lab2"), queue("lab2"))...),
		},
		promise{
			name: "from a closed queue", job: "job", first: `^Move it to the queue vision`, offers: `^Open the queue old`, refrains: `queue default`,
			objects: with(waiting("old"), with(user("lab", "vision"), inState("state: Closed", queue("old")), queue("vision"))...),
		},
		promise{
			name: "its PodGroup is missing", job: "job", first: `^Create the PodGroup job, for a gang of 1 in queue vision`,
			objects: with(user("lab", "vision"), roomy, queue("vision"), pod("job-0", "job", "cpu: 2")),
		},
		promise{
			name: "it named none", job: "job", first: `^Move it to the queue vision`,
			objects: with(waiting("default"), with(user("lab", "vision"), queue("default", "capability: {cpu: 1}"), queue("vision"))...),
		},
		promise{
			name: "not out of the queue that its team shares", job: "job", first: `^Raise the capability`, refrains: `Move`,
			objects: with(waiting("vision"), with(user("lab", "vision"), queue("vision", "capability: {cpu: 2}"), queue("spare"))...),
		},
	)
}

func TestSeveralFaultsGetOneFix(t *testing.T) {
	gpuNode := node("g", "cpu: 64, memory: 64Gi, nvidia.com/gpu: 8", "model: A100", taint("nvidia.com/gpu", "present"))
	faulty := func(spec ...string) string {
		return vcjob("job", task("worker", 1, "memory: 80Gi, "+gpus(2), "nodeSelector: {model: a100}"), spec...)
	}
	for name, p := range map[string]promise{
		"three": {objects: []string{small, gpuNode, faulty()}},
		"four":  {objects: []string{small, gpuNode, queue("team", "capability: {nvidia.com/gpu: 1}"), faulty("queue: team")}, offers: `aise the capability`},
		"five": {offers: `ncordon g`, objects: []string{
			small, strings.Replace(gpuNode, "spec: {", "spec: {unschedulable: true, ", 1), queue("team", "capability: {nvidia.com/gpu: 1}"), faulty("queue: team"),
		}},
	} {
		for _, p.first = range []string{`elect model=A100`, `from 80Gi to 64Gi`, `tolerate the taint nvidia.com/gpu`} {
			t.Run(name, p.check)
		}
	}
}

// gang returns an admitted gang of pods that each fill a node like small. Those without a node wait.
func gang(name, class string, nodes ...string) []string {
	objects := []string{admitted(group(name, fmt.Sprint("minMember: ", len(nodes)), "priorityClassName: "+class))}
	for i, node := range nodes {
		objects = append(objects, pod(fmt.Sprint(name, "-", i), name, "cpu: 4", fmt.Sprintf("nodeName: %q", node)))
	}
	return objects
}

// ranked is three nodes like small, and three PriorityClasses.
var ranked = []string{
	small, node("b", "cpu: 4, memory: 16Gi", ""), node("c", "cpu: 4, memory: 16Gi", ""), class("low", 10), class("normal", 100), class("high", 1000),
}

func TestWhichPartyOfADeadlockGoes(t *testing.T) {
	two := func(own, other string) []string {
		return slices.Concat(ranked, gang("job", own, "a", "b", ""), gang("other", other, "c", ""), []string{config()})
	}
	checkAll(t,
		promise{name: "the lower", job: "job", objects: two("normal", "low"), first: `^Delete PodGroup lab/other with its 2 pods, to end the deadlock`, refrains: `instead`},
		promise{
			name: "it is the lower itself", job: "job", objects: two("low", "high"),
			first: `^Add`, offers: `^Delete PodGroup lab/other.*priority is higher.*Deleting this job instead also ends the deadlock`,
		},
	)
	t.Run("a third goes first", func(t *testing.T) {
		file := manifests(slices.Concat(ranked, gang("job", "normal", "a", ""), gang("top", "high", "b", ""), gang("least", "low", "c", ""), []string{config()})...)
		checkChoices(t, file, map[string]choice{"job": {
			first: `runs: Add`, then: `: Delete PodGroup lab/least with its 2 pods, to end the deadlock \| lab/least loses its running pod`, never: `lab/top`,
		}})
	})
}

func TestHarmToOtherJobsIsWeighedAndSaid(t *testing.T) {
	podless := func(class string) string {
		return group("job", "minMember: 1, minResources: {cpu: 4}, queue: team, priorityClassName: "+class)
	}
	capped := with(ranked, with(tenant("lab", "x", "queue: team, priorityClassName: normal, minResources: {cpu: 4}", "cpu: 4", "nodeName: a"), queue("team", "capability: {cpu: 4}"))...)
	full := slices.Concat(ranked, gang("victim", "low", "a", "b", "c"))
	checkAll(t,
		promise{name: "no peer stops for a job that may not run", job: "job", objects: with(capped, podless("normal")), first: `^Raise the capability`, refrains: `Delete`},
		promise{name: "a lower one may", job: "job", objects: with(capped, podless("high")), offers: `^Delete PodGroup lab/x.*may be in vain`},
		promise{
			name: "admitted, but with no room", job: "job", offers: `^Raise the capability.*reserves 4 cpu and waits for room, as the nodes in service have only 0 free`,
			objects: with(tenant("lab", "x", "queue: team, minResources: {cpu: 4}", "cpu: 4", "nodeName: a"),
				small, node("b", "cpu: 4", "", "unschedulable: true"), queue("team", "capability: {cpu: 4}"), class("low", 1), podless("low")),
		},
		promise{
			name: "no job is promoted over its betters", first: `^Add`, refrains: `PriorityClass`,
			objects: slices.Concat(ranked, gang("better", "normal", "a", "b", "c"), []string{preempting, vcjob("job", task("worker", 1, "cpu: 4"), "priorityClassName: low")}),
		},
		promise{
			name: "a gang that loses a rank", offers: `^Set enablePreemptable to false on gang.*lab/victim is left with 2 of the 3 pods that it needs`,
			objects: with(full, config("enqueue, allocate,", "allocate, preempt,", "gang\n    enablePreemptable: false", "gang"),
				vcjob("job", task("worker", 1, "cpu: 4"), "priorityClassName: high")),
		},
		promise{
			name: "no gate is opened for an action that is off", refrains: `(?m)^Set enableJobEnqueued[^;\n]*$|may (preempt|reclaim)`, offers: `^Delete PodGroup lab/victim`,
			objects: with(full, config(), vcjob("job", task("worker", 1, "cpu: 4"), "priorityClassName: high")),
		},
	)
}

func TestANodeThatIsOutForAReasonIsNotSimplyUncordoned(t *testing.T) {
	cordoned := node("g", "cpu: 8, memory: 16Gi, nvidia.com/gpu: 6", "", "unschedulable: true")
	rejected := func(name string) string {
		return inState("phase: Failed, reason: UnexpectedAdmissionError", pod(name, "x", gpus(1), "nodeName: g"))
	}
	job := vcjob("job", task("worker", 1, gpus(2)))
	checkAll(t,
		promise{name: "it is sound", objects: []string{cordoned, job}, first: `^Uncordon g\nAsk first`},
		promise{
			name: "it has lost devices", offers: `^Uncordon g\nruns on g, which is faulty: it has lost 2 nvidia.com/gpu`,
			objects: []string{strings.Replace(cordoned, "status: {", "status: {capacity: {nvidia.com/gpu: 8}, ", 1), job},
		},
		promise{name: "it rejects pods", objects: []string{cordoned, rejected("x-0"), rejected("x-1"), job}, offers: `^Uncordon g\ngoes to g, whose kubelet keeps rejecting`},
		promise{
			name: "it rejects this job's, and is the only one", job: "job", first: `^Repair the node g\n`, refrains: `ordon|like g`,
			objects: []string{
				strings.Replace(cordoned, "unschedulable: true", "", 1), admitted(group("job", "minMember: 1")), pod("job-9", "job", gpus(1)),
				strings.ReplaceAll(rejected("job-0"), `"x"`, `"job"`), strings.ReplaceAll(rejected("job-1"), `"x"`, `"job"`),
			},
		},
	)
}

func TestASlipIsCorrectedRatherThanWorkedAround(t *testing.T) {
	withPort := func(manifest string) string {
		return strings.Replace(manifest, "image: app,", "image: app, ports: [{containerPort: 80, hostPort: 80}],", 1)
	}
	daemon := ownedBy("apps/v1", "DaemonSet", "proxy", withPort(pod("proxy", "", "cpu: 1", "nodeName: a")))
	checkAll(t,
		promise{
			name: "a label's key", first: `^Select pool=blue instead of pools=blue`, refrains: `Drop`,
			objects: []string{small, vcjob("job", task("worker", 1, "cpu: 1", "nodeSelector: {pools: blue}"))},
		},
		promise{
			name: "a PodGroup's name", job: "pytorchjob/job", first: `^Name the PodGroup trainer instead of trianer in its pod`,
			objects: []string{small, group("trainer", "minMember: 1"), pytorch(pod("job-0", "trianer", "cpu: 1"))},
		},
		promise{
			name: "but not another run's", job: "pod/job-0", first: `^Create the PodGroup run-2`, refrains: `run-1`,
			objects: []string{small, group("run-1", "minMember: 1"), pod("job-0", "run-2", "cpu: 1")},
		},
		promise{
			name: "a port that every node has taken", first: `^Drop the host port 80/TCP from its pod`, refrains: `proxy|Add`,
			objects: []string{small, daemon, withPort(vcjob("job", task("worker", 1, "cpu: 1")))},
		},
		promise{
			name: "and on the host's network", first: `^Turn off hostNetwork in its pod`,
			objects: []string{small, daemon, withPort(vcjob("job", task("worker", 1, "cpu: 1", "hostNetwork: true")))},
		},
	)
}

func TestOtherHardwareIsHarm(t *testing.T) {
	requiring := func(key, values string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: " +
			"[{key: " + key + ", operator: In, values: [" + values + "]}]}]}}}"
	}
	arm := node("r", "cpu: 4, memory: 16Gi", "kubernetes.io/arch: arm64")
	busy := with(tenant("lab", "busy", "", "cpu: 4", "nodeName: x"), node("x", "cpu: 4, memory: 16Gi", "kubernetes.io/arch: amd64"))
	picky := vcjob("job", task("worker", 1, "cpu: 4", "nodeSelector: {kubernetes.io/arch: amd64}"))
	checkAll(t,
		promise{name: "another processor, where a node would do", objects: with(busy, arm, picky), first: `^Add 1 node like x`, refrains: `Drop`},
		promise{name: "where nothing else would", objects: []string{arm, picky}, offers: `^Drop.*runs on arm64, not amd64, where its image may not start`},
		promise{
			name: "another system, by affinity", offers: `a preference\nruns on windows, not linux`,
			objects: []string{node("w", "cpu: 4", "kubernetes.io/os: windows"), vcjob("job", task("worker", 1, "cpu: 1", requiring("kubernetes.io/os", "linux")))},
		},
		promise{
			name: "another GPU, by affinity", offers: `a preference\nruns on other hardware than it asks for: T4, not A100 or H100`,
			objects: []string{node("g", "cpu: 4, nvidia.com/gpu: 1", "gpu: T4"), vcjob("job", task("worker", 1, gpus(1), requiring("gpu", "A100, H100")))},
		},
	)
}

func TestARepairIsOfferedAloneIfTheJobThenOnlyWaits(t *testing.T) {
	busy := with(tenant("lab", "busy", "queue: vision", "cpu: 4", "nodeName: a", "restartPolicy: Never"), small, queue("vision"))
	gpuNode := func(spec ...string) string {
		return node("g", "cpu: 64, memory: 64Gi, nvidia.com/gpu: 8", "gpu: A100", spec...)
	}
	taken := func(requests string) []string {
		return tenant("lab", "busy", "", requests, "nodeName: g", "restartPolicy: Never")
	}
	const waits = `\n.*The job then only waits its turn: .*kubectl`
	checkAll(t,
		promise{
			name: "a queue's name", objects: with(busy, vcjob("job", twoOfOne, "queue: visoin")),
			first: `^Move it to the queue vision` + waits, offers: `^Move it to the queue vision; and add 1 node`,
		},
		promise{
			name: "two slips", objects: with(busy, vcjob("job", task("worker", 1, "cpu: 1", "nodeSelector: {pool: bleu}"), "queue: visoin")),
			offers: `select pool=blue`, first: `^Move it to the queue vision; and select pool=blue instead of bleu` + waits,
		},
		promise{
			name: "not if it is stuck on something else", refrains: `waits its turn`, offers: `tolerate`,
			objects: []string{tainted, queue("vision"), vcjob("job", twoOfOne, "queue: visoin")},
		},
		promise{
			name: "a minimum above its replicas", first: `^Lower the Job's minAvailable to 2` + waits, refrains: `hangs|minAvailable to 1`,
			objects: with(busy, vcjob("job", twoOfOne, "minAvailable: 3")),
		},
		promise{
			name: "with the harm of the nodes that it waits for", first: `^Select gpu=A100 instead of H100\nruns on other hardware.*waits its turn`,
			offers:  `add 1 node like g [^\n]*\nruns on other hardware`,
			objects: with(taken(gpus(8)), gpuNode(), vcjob("job", task("worker", 1, gpus(2), "nodeSelector: {gpu: H100}"))),
		},
		promise{
			name: "not as a last resort", refrains: `waits its turn`, offers: `^Uncordon g; and delete`,
			objects: with(taken("cpu: 64"), small, gpuNode("unschedulable: true"), vcjob("job", task("worker", 1, "cpu: 8"))),
		},
	)
}

func TestARepairOfTheConfigurationRestartsAScheduler(t *testing.T) {
	strict := config("enqueue, ", "", "name: proportion", "name: nodegroup")
	in := inspectorOf(t, manifests(with(tenant("lab", "busy", "", "cpu: 4", "nodeName: a", "restartPolicy: Never"), small, strict, wholeNode)...))
	answer := must(in.ExplainJob("", "vcjob/job"))
	answer.Source.RestartToReload = cluster.KindDeployment.Named("volcano-system/scheduler")
	if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	if first := answer.Fixes[0]; first.Outcome != "" || !strings.Contains(strings.Join(first.Commands, "\n"), "rollout restart") {
		t.Errorf("want advice that ends in a restart, got %+v", first)
	}
}

func TestAdviceNamesTheChangeThatItComesAfter(t *testing.T) {
	promise{
		objects: []string{small, queue("vision"), vcjob("job", task("worker", 1, devices("example.com/fpga", 1)), "queue: visoin")},
		first:   `^Have the device plugin advertise.*It comes after another change: move it to the queue vision\.`,
	}.check(t)
}

func TestAnAmountSaysWhoElseItIsFor(t *testing.T) {
	promise{
		job: "job", first: `^Add 2 nodes like a [^\n]*\nPart of it goes to lab/top; with less, that job gets room`,
		objects: slices.Concat(ranked, gang("busy", "high", "a", "b", "c"), gang("top", "high", ""), gang("job", "low", "")),
	}.check(t)
}
