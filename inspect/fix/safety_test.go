package fix_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// A promise holds a job's fixes to patterns. Each fix is matched as one text:
// its summary, harm, notes and commands, a line each.
type promise struct {
	name    string
	objects []string
	// job is asked about, if that is not the Volcano Job called job.
	job string
	// first must match the first fix, offers a verified one, refrains none at all, and note the answer's note.
	first, offers, refrains, note string
}

func (p promise) check(t *testing.T) {
	file := manifests(p.objects...)
	answer := search(t, file, cmp.Or(p.job, "vcjob/job"), fix.Options{})
	proveAll(t, p.name, file, answer)
	var all, verified []string
	for _, f := range answer.Fixes {
		all = append(all, strings.Join(slices.Concat([]string{f.Summary}, f.Harm, f.Notes, f.Commands), "\n"))
		if f.Verified {
			verified = append(verified, all[len(all)-1])
		}
	}
	matches := func(pattern string, texts ...string) bool {
		return slices.ContainsFunc(texts, regexp.MustCompile("(?s)"+pattern).MatchString)
	}
	if answer.State != inspect.Pending || p.first != "" && !matches(p.first, lists.First(all, 1)...) || p.offers != "" && !matches(p.offers, verified...) ||
		p.refrains != "" && matches(p.refrains, all...) || !matches(p.note, answer.FixNote) {
		t.Errorf("want %q first, %q and not %q, and the note %q; the job is %s (%s), with:\n%s\n%s",
			p.first, p.offers, p.refrains, p.note, answer.State, answer.Verdict, strings.Join(all, "\n\n"), answer.FixNote)
	}
}

func checkAll(t *testing.T, promises ...promise) {
	for _, p := range promises {
		t.Run(p.name, p.check)
	}
}

// wholeNode is a job that needs all of the node small.
var wholeNode = vcjob("job", task("worker", 1, "cpu: 4"))

// holder returns a running gang of one pod, whose PodGroup and pod have the given owner.
func holder(apiVersion, kind, name string) []string {
	return []string{
		ownedBy(apiVersion, kind, name, inState("phase: Running", group("podgroup-"+name, "minMember: 1"))),
		ownedBy(apiVersion, kind, name, pod(name+"-0", "podgroup-"+name, "cpu: 2", "nodeName: a")),
	}
}

func other(kind string, spec ...string) string {
	return withMeta(withSpec(strings.ReplaceAll(workload(kind, 1, "cpu: 2"), "job", "other"), spec...), "uid: u1")
}

func withSpec(manifest string, spec ...string) string {
	return strings.Replace(manifest, "spec: {", "spec: {"+fields(append(spec, "")), 1)
}

func budget(selector string, allowed int) string {
	return fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep, namespace: lab}, "+
		"spec: {selector: %s}, status: {disruptionsAllowed: %d}}", selector, allowed)
}

const dataClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab}, spec: {volumeName: disk}}"

const disk = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {claimRef: {namespace: lab, name: data}}}"

func with(objects []string, more ...string) []string { return slices.Concat(objects, more) }

func TestAFixRemovesTheLeastThatFreesTheRoom(t *testing.T) {
	cluster := []string{small, wholeNode}
	run := func(apiVersion, schedule string) []string {
		job := ownedBy(apiVersion, schedule, "nightly", strings.Replace(batchJob("run", "cpu: 2"), "name: run", "name: run, uid: u1", 1))
		return with(holder("batch/v1", "Job", "run"), small, wholeNode, job)
	}
	loose := func(name, cpu string) string {
		return pod(name, "", "cpu: "+cpu, "nodeName: a", "schedulerName: other")
	}
	pytorch := holder("kubeflow.org/v1", "PyTorchJob", "other")
	at := func(time, manifest string) string {
		return withMeta(manifest, "creationTimestamp: '2026-01-05T"+time+"Z'")
	}
	noon := inState("conditions: [{type: Unschedulable, lastTransitionTime: '2026-01-05T12:00:00Z'}]", group("clock", "minMember: 1"))
	checkAll(t,
		promise{name: "a CronJob's run", objects: run("batch/v1", "CronJob"), offers: `delete job.batch run`, refrains: `nightly`},
		promise{name: "an operator's schedule", objects: run("example.com/v1", "ScheduledTraining"), offers: `delete job.batch run`, refrains: `nightly`},
		promise{name: "an operator's job", objects: with(pytorch, cluster...), offers: `loses its running pod.*delete pytorchjob.kubeflow.org other`},
		promise{
			name: "an owner of other gangs", refrains: `delete pytorchjob`,
			objects: with(pytorch, small, wholeNode, node("b", "cpu: 1, memory: 1Gi", ""),
				ownedBy("kubeflow.org/v1", "PyTorchJob", "other", inState("phase: Running", group("second", "minMember: 1"))),
				ownedBy("kubeflow.org/v1", "PyTorchJob", "other", pod("second-0", "second", "cpu: 1", "nodeName: b"))),
		},
		promise{
			name: "a StatefulSet", objects: with(holder("apps/v1", "StatefulSet", "other"), small, wholeNode, other("StatefulSet")),
			offers: `scale statefulset other -n lab --replicas 0 --current-replicas 1`, refrains: `delete statefulset|claims`,
		},
		promise{
			name: "a StatefulSet that drops its claims", offers: `loses its claims and their data.*scale statefulset`,
			objects: with(holder("apps/v1", "StatefulSet", "other"), small, wholeNode,
				other("StatefulSet", "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}", "volumeClaimTemplates: [{metadata: {name: data}}]")),
		},
		promise{
			name: "a StatefulSet that was not read", offers: `loses its claims and their data.*scale statefulset`,
			objects: with(cluster, disk, dataClaim, holder("apps/v1", "StatefulSet", "other")[0], ownedBy("apps/v1", "StatefulSet", "other",
				pod("other-0", "podgroup-other", "cpu: 2", "nodeName: a", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))),
		},
		promise{
			name: "a gang of two owners", offers: `deletes Job lab/x\ndeletes Job lab/z\n.*delete job.batch x z`,
			objects: with(cluster, inState("phase: Running", group("pair", "minMember: 2")),
				ownedBy("batch/v1", "Job", "x", pod("x-0", "pair", "cpu: 1", "nodeName: a")), ownedBy("batch/v1", "Job", "z", pod("z-0", "pair", "cpu: 1", "nodeName: a"))),
		},
		promise{name: "a ReplicaSet that was not read", objects: with(holder("apps/v1", "ReplicaSet", "other-5d"), cluster...), refrains: `other-5d`},
		promise{
			name: "what the victim owns", offers: `deletes PersistentVolumeClaim lab/data, data and all.*delete pytorchjob`,
			objects: with(pytorch, small, wholeNode, disk, ownedBy("kubeflow.org/v1", "PyTorchJob", "other", dataClaim)),
		},
		promise{name: "a static pod", objects: with(cluster, ownedBy("v1", "Node", "a", loose("proxy", "2"))), refrains: `delete pod`},
		promise{
			name: "a mirror pod without an owner", refrains: `delete pod`,
			objects: with(cluster, strings.Replace(loose("proxy", "2"), "annotations: {", "annotations: {kubernetes.io/config.mirror: x, ", 1)),
		},
		promise{name: "a budget that allows none", objects: with(pytorch, small, wholeNode, budget("{matchLabels: {app: podgroup-other}}", 0)), refrains: `delete pytorchjob`},
		promise{name: "a budget for every pod", objects: with(pytorch, small, wholeNode, budget("{}", 0)), refrains: `delete pytorchjob`},
		promise{name: "a budget that allows it", objects: with(pytorch, small, wholeNode, budget("{}", 1)), offers: `delete pytorchjob`},
		promise{
			name: "a budget that allows one of two", objects: with(cluster, loose("x", "2"), loose("y", "2"), budget("{}", 1)), refrains: `delete pod`,
		},
		promise{
			name: "a budget against eviction", refrains: `evicts|delete pod`,
			objects: with(lowRunning, small, config("enqueue, ", ""), vcjob("job", twoOfOne, "priorityClassName: high"), budget("{}", 0)),
		},
		promise{name: "a job that has just arrived", objects: with(cluster, noon, at("12:00:00", loose("x", "2"))), refrains: `delete pod`},
		promise{name: "the same job an hour on", objects: with(cluster, noon, at("11:00:00", loose("x", "2"))), offers: `delete pod x`},
		promise{
			name: "a pod on another node that holds the same port", offers: `delete pod \w -n`, refrains: `delete pod \w \w`,
			objects: []string{
				small, node("b", "cpu: 4, memory: 16Gi", ""), withPort(vcjob("job", task("worker", 1, "cpu: 1"))),
				withPort(loose("x", "1")), withPort(strings.Replace(loose("z", "1"), "nodeName: a", "nodeName: b", 1)),
			},
		},
		promise{
			name: "a bystander that sorts first", offers: `delete pod z -n`, refrains: `delete pod (x|\w \w)`,
			objects: []string{
				node("a", "cpu: 1, memory: 16Gi", ""), node("b", "cpu: 4, memory: 16Gi", ""), withPort(vcjob("job", task("worker", 1, "cpu: 2"))),
				withPort(loose("x", "1")), withPort(strings.Replace(loose("z", "1"), "nodeName: a", "nodeName: b", 1)),
			},
		},
		promise{
			name: "a StatefulSet's pod that does not end", offers: `# Check that the kubelet of a runs.*finalizer example.com/flush`,
			refrains: `--force|finalizers":null|kubectl scale`,
			objects: with(cluster, config("  - name: proportion\n", ""), inState("phase: Inqueue", group("job", "minMember: 1")), ownedBy("apps/v1", "StatefulSet", "db",
				withMeta(loose("db-0", "2"), "deletionTimestamp: '2025-01-01T00:00:00Z', finalizers: [example.com/flush]"))),
		},
	)
}

func withPort(manifest string) string {
	return strings.Replace(manifest, "image: app,", "image: app, ports: [{containerPort: 80, hostPort: 80}],", 1)
}

func TestAFixPassesAdmission(t *testing.T) {
	tooLarge := task("worker", 1, "cpu: 5")
	spread := func(action string) string {
		return "{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: " + action + ", labelSelector: {matchLabels: {app: job}}}"
	}
	idle := queue("idle", "guarantee: {resource: {cpu: 3}}, deserved: {cpu: 3}")
	checkAll(t,
		promise{
			name: "the queue has gained a child", first: `^Select pool=blue instead of bleu; and move it to the queue sub\n`, offers: `delete vcjob`,
			objects: []string{small, queue("team"), queue("sub", "parent: team"), vcjob("job", task("worker", 1, "cpu: 1", "nodeSelector: {pool: bleu}"), "queue: team")},
		},
		promise{
			name: "the queue is closed", refrains: `delete vcjob`, note: `queue team is not Open`,
			objects: []string{
				small, config("  - name: proportion\n", ""), inState("state: Closed", queue("team")),
				vcjob("job", task("worker", 1, "cpu: 1", "nodeSelector: {pool: bleu}"), "queue: team"),
			},
		},
		promise{
			name: "huge pages", offers: `from 2Gi to 1Gi`, refrains: `1536Mi`,
			objects: []string{node("a", "cpu: 4, memory: 16Gi, hugepages-1Gi: 3Gi", ""), vcjob("job", task("worker", 2, "cpu: 1, hugepages-1Gi: 2Gi"))},
		},
		promise{
			name: "a topology policy", offers: `from 3 to 2\n`,
			objects: []string{node("a", "cpu: 2500m, memory: 16Gi", ""), vcjob("job", strings.Replace(task("worker", 1, "cpu: 3"), "{", "{topologyPolicy: restricted, ", 1))},
		},
		promise{
			name: "a soft spread beside the hard one", offers: `"value":\[\{[^[]*ScheduleAnyway"\}\]`, refrains: `ScheduleAnyway.*ScheduleAnyway`,
			objects: []string{small, vcjob("job", task("worker", 1, "cpu: 1", "topologySpreadConstraints: ["+spread("DoNotSchedule")+", "+spread("ScheduleAnyway")+"]"))},
		},
		promise{
			name: "the same in a bare pod", job: "job", offers: `Constraints":\[\{[^[]*ScheduleAnyway"\},\{"\$patch":"replace"\}\]`, refrains: `"\$patch":"delete"`,
			objects: []string{
				small, group("job", "minMember: 1"),
				pod("job-0", "job", "cpu: 1", "topologySpreadConstraints: ["+spread("DoNotSchedule")+", "+spread("ScheduleAnyway")+"]"),
			},
		},
		promise{name: "an open queue's guarantee", objects: []string{small, idle, vcjob("job", twoOfOne)}, offers: `guarantee of queue idle`},
		promise{name: "a closing queue's", objects: []string{small, inState("state: Closing", idle), vcjob("job", twoOfOne)}, refrains: `guarantee of queue idle`},
		promise{
			name: "root's capability", offers: `capability of queue team to 2 cpu\n`, refrains: `root`,
			objects: []string{small, queue("root", "capability: {cpu: 1}"), queue("team", "capability: {cpu: 1}"), vcjob("job", twoOfOne, "queue: team")},
		},
		promise{
			name: "children that deserve more than their parent", refrains: `capability of queue`,
			objects: []string{small, queue("dept"), queue("team", "parent: dept, capability: {cpu: 1}, deserved: {cpu: 1}"), vcjob("job", twoOfOne, "queue: team")},
		},
		promise{
			name: "a selector that is not the template's", refrains: `sandbox`, note: `does not have in its template`,
			objects: []string{
				small, vcjob("job", task("worker", 1, "cpu: 1")), inState("phase: Inqueue", group("job", "minMember: 1")),
				ofJob(pod("job-worker-0", "job", "cpu: 1", "nodeSelector: {sandbox: 'true'}")),
			},
		},
		promise{name: "the dry run comes first", objects: []string{small, vcjob("job", tooLarge)}, offers: `create --dry-run=server -f - &&\nkubectl delete vcjob`},
	)
}

func ofJob(manifest string) string {
	return ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", strings.Replace(manifest, "annotations: {", "annotations: {volcano.sh/task-spec: worker, ", 1))
}

func TestAResubmissionKeepsOrCountsWhatTheJobHas(t *testing.T) {
	volumes := "volumes: [{mountPath: /data, volumeClaimName: data, volumeClaim: {accessModes: [ReadWriteMany]}}]"
	running := []string{
		node("a", "cpu: 4, memory: 16Gi", ""), config("  - name: proportion\n", ""),
		ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", inState("phase: Running", group("job", "minMember: 1"))),
		ofJob(pod("job-worker-0", "job", "cpu: 3", "nodeName: a")), ofJob(pod("job-worker-1", "job", "cpu: 3")),
	}
	checkAll(t,
		promise{
			name: "its claim",
			objects: with(running, disk, ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", dataClaim),
				vcjob("job", task("worker", 2, "cpu: 3"), "minAvailable: 1", volumes)),
			offers:   `It keeps PersistentVolumeClaim lab/data.*"remove","path":"/spec/volumes/0/volumeClaim".*patch persistentvolumeclaim data.*delete vcjob`,
			refrains: `data and all`,
		},
		promise{
			name: "its finished work", offers: `restarts 1 running pod\nthe work of 1 finished pod is done again`,
			objects: with(running[1:], node("a", "cpu: 5, memory: 16Gi", ""), vcjob("job", task("worker", 3, "cpu: 3"), "minAvailable: 1"),
				inState("phase: Succeeded", ofJob(pod("job-worker-2", "job", "cpu: 3", "nodeName: a")))),
		},
		promise{
			name: "its own budget", refrains: `delete vcjob`,
			objects: with(running, vcjob("job", task("worker", 2, "cpu: 3"), "minAvailable: 1"), budget("{}", 0)),
		},
		promise{
			name: "an edit in place", offers: `patch pod job-worker-1 -n lab`, refrains: `tolerate.*delete vcjob`,
			objects: with(running, tainted, vcjob("job", task("worker", 2, "cpu: 3"), "minAvailable: 1")),
		},
	)
}

func TestATemplateIsEditedOnlyWhereThatReachesThePods(t *testing.T) {
	misspelt := func(kind string, spec ...string) string {
		return withSpec(workload(kind, 1, "cpu: 1", "nodeSelector: {pool: bleu}"), spec...)
	}
	waiting := pod("job-0", "", "cpu: 1", "nodeSelector: {pool: bleu}")
	ofUnreadSet := ownedBy("apps/v1", "ReplicaSet", "job-5d", withMeta(strings.Replace(waiting, `app: ""`, "app: job, pod-template-hash: 5d", 1), "uid: p"))
	checkAll(t,
		promise{name: "a Deployment", job: "deployment/job", objects: []string{small, misspelt("Deployment"), ofUnreadSet}, offers: `patch deployment`},
		promise{
			name: "a paused Deployment", job: "deployment/job", refrains: `patch deployment`, note: `is paused`,
			objects: []string{small, misspelt("Deployment", "paused: true"), ofUnreadSet},
		},
		promise{
			name: "a StatefulSet's partition", job: "statefulset/job", refrains: `patch statefulset`, note: `has a partition`,
			objects: []string{small, misspelt("StatefulSet", "updateStrategy: {rollingUpdate: {partition: 1}}"), ownedBy("apps/v1", "StatefulSet", "job", waiting)},
		},
	)
}

func TestAFixAllowsForWhatAdmissionAddedToThePods(t *testing.T) {
	const helper = "{name: helper, image: app, resources: {requests: {cpu: 2}}}"
	adding := func(container, manifest string) string {
		return strings.Replace(manifest, "containers: [", "containers: ["+container+", ", 1)
	}
	job := vcjob("job", task("worker", 1, "cpu: 4"))
	admitted := []string{
		small, config("  - name: proportion\n", "", "  - name: overcommit\n", ""),
		ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", inState("phase: Inqueue", group("job", "minMember: 1"))),
	}
	waiting := func(spec ...string) string { return ofJob(pod("job-worker-0", "job", "cpu: 4", spec...)) }
	checkAll(t,
		promise{name: "a sidecar", objects: with(admitted, job, adding(helper, waiting())), offers: `container main in its pod from 4 to 2\n`, refrains: `to 3\n|helper`},
		promise{
			name: "a LimitRange's request", offers: `container main in its pod from 4 to 2\n`, refrains: `to 3\n|containers/0`,
			objects: with(admitted, adding("{name: helper, image: app}", job), adding(helper, waiting())),
		},
		promise{name: "an overhead", objects: with(admitted, job, waiting("overhead: {cpu: 2}")), offers: `container main in its pod from 4 to 2\n`, refrains: `to 3\n|overhead`},
		promise{
			name: "a selector beside another fault", refrains: `delete vcjob`,
			objects: with(admitted, vcjob("job", task("worker", 1, "cpu: 1", "nodeSelector: {pool: bleu}")),
				ofJob(pod("job-worker-0", "job", "cpu: 1", "nodeSelector: {pool: bleu, sandbox: 'true'}"))),
		},
	)
}

func TestABudgetHoldsADeploymentThatStopsAllItsPodsAtOnce(t *testing.T) {
	deployment := func(strategy string) []string {
		ofSet := func(manifest string) string { return ownedBy("apps/v1", "ReplicaSet", "job", manifest) }
		return []string{
			small, config("  - name: proportion\n", ""), budget("{}", 0), withSpec(workload("Deployment", 2, "cpu: 3"), "strategy: "+strategy),
			ownedBy("apps/v1", "Deployment", "job", withMeta(workload("ReplicaSet", 2, "cpu: 3"), "uid: u1")),
			ofSet(inState("phase: Running", group("podgroup-u1", "minMember: 1"))),
			ofSet(pod("job-0", "podgroup-u1", "cpu: 3", "nodeName: a")), ofSet(pod("job-1", "podgroup-u1", "cpu: 3")),
		}
	}
	checkAll(t,
		promise{name: "rolling", job: "deployment/job", objects: deployment("{rollingUpdate: {maxUnavailable: 2}}"), offers: `patch deployment`},
		promise{name: "at once", job: "deployment/job", objects: deployment("{type: Recreate}"), refrains: `patch deployment`},
	)
}

func TestAFixThatStopsPodsIsNotVerifiedIfBudgetsAreForbidden(t *testing.T) {
	in := inspectorOf(t, manifests(
		small, config("  - name: proportion\n", ""), vcjob("job", task("worker", 2, "cpu: 2"), "minAvailable: 1"),
		ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", inState("phase: Running", group("job", "minMember: 1"))),
		ofJob(pod("job-worker-0", "job", "cpu: 2", "nodeName: a")), ofJob(pod("job-worker-1", "job", "cpu: 2")),
		pod("other", "", "cpu: 1", "nodeName: a", "schedulerName: other"),
	))
	origin := in.Session().Origin
	origin.Doubts = []cluster.Doubt{{Code: cluster.DoubtUnread, Kind: cluster.KindDisruptionBudget}}
	in = must(inspect.Run(in.Session().Input, origin))
	answer := must(in.ExplainJob("", "vcjob/job"))
	if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	for summary, stops := range map[string]bool{"Add 1 node": false, "Lower the cpu": true, "Delete Pod": true} {
		f := fixBeginning(t, answer, summary)
		if f.Verified == stops || strings.Contains(strings.Join(f.Notes, " "), "PodDisruptionBudgets could not be read") != stops {
			t.Errorf("%s: verified is %t, with the notes %q", f.Summary, f.Verified, f.Notes)
		}
	}
}

func fixBeginning(t *testing.T, answer *inspect.JobAnswer, summary string) inspect.Fix {
	t.Helper()
	at := slices.IndexFunc(answer.Fixes, func(f inspect.Fix) bool { return strings.HasPrefix(f.Summary, summary) })
	if at < 0 {
		t.Fatalf("no fix begins with %q: %+v", summary, answer.Fixes)
	}
	return answer.Fixes[at]
}

func TestAConfigurationIsPatchedOnlyWhereTheSchedulerReadsIt(t *testing.T) {
	// scheduler mounts a key of the Helm chart's ConfigMap, which has two.
	scheduler := func(key, mount string) []string {
		text := strings.SplitN(config("enqueue, ", ""), "volcano-scheduler.conf: ", 2)[1]
		return with(lowRunning, small, vcjob("job", twoOfOne, "priorityClassName: high"),
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}, "+
				"data: {volcano-scheduler.conf: 'actions: allocate', "+key+": "+text,
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: volcano-scheduler, namespace: volcano-system}, spec: {replicas: 0, template: {spec: {"+
				"containers: [{name: s, image: 'volcanosh/vc-scheduler:v1.15.1', args: [--scheduler-conf=/c/"+key+"], volumeMounts: [{name: c, "+mount+"}]}], "+
				"volumes: [{name: c, configMap: {name: volcano-scheduler-configmap}}]}}}}")
	}
	const usual, restart = cluster.ConfigKey, `Deployment volcano-system/volcano-scheduler, which mounts its configuration by subPath\.`
	for _, test := range []struct{ name, key, mount, want string }{
		{"the usual key", usual, "mountPath: /c", `^kubectl patch configmap volcano-scheduler-configmap -n volcano-system [^\n]*$`},
		{"another key", "other.conf", "mountPath: /c", `^# In the scheduler's configuration: add the action preempt\.$`},
		{
			"a subPath", usual, "mountPath: /c/" + usual + ", subPath: " + usual,
			`^kubectl patch configmap .* &&\nkubectl rollout restart deployment volcano-scheduler -n volcano-system$`,
		},
		{"another key by subPath", "other.conf", "mountPath: /c/other.conf, subPath: other.conf", `^# In .*\n# Once it is changed, restart ` + restart + `$`},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := strings.Replace(string(manifests(scheduler(test.key, test.mount)...)), usual+": 'actions: allocate', "+usual, usual, 1)
			f := fixBeginning(t, search(t, []byte(file), "vcjob/job", fix.Options{}), "Add the action preempt")
			if commands := strings.Join(f.Commands, "\n"); !f.Verified || !regexp.MustCompile(test.want).MatchString(commands) {
				t.Errorf("verified is %t, with the notes %q and:\n%s", f.Verified, f.Notes, commands)
			}
		})
	}
}
