package fix_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

// A promise holds a job's fixes to patterns. Each fix is matched as one text:
// its summary, harm, notes and commands, a line each.
type promise struct {
	name    string
	objects []string
	// offers must match a verified fix, refrains none at all, and note the answer's note.
	offers, refrains, note string
}

func (p promise) check(t *testing.T) {
	file := manifests(p.objects...)
	answer := search(t, file, "vcjob/job", fix.Options{})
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
	if answer.State != inspect.Pending || p.offers != "" && !matches(p.offers, verified...) ||
		p.refrains != "" && matches(p.refrains, all...) || !matches(p.note, answer.FixNote) {
		t.Errorf("want %q and not %q, and the note %q; the job is %s, with:\n%s\n%s",
			p.offers, p.refrains, p.note, answer.State, strings.Join(all, "\n\n"), answer.FixNote)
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
	manifest := strings.ReplaceAll(workload(kind, 1, "cpu: 2"), "job", "other")
	return withMeta(strings.Replace(manifest, "spec: {", "spec: {"+fields(append(spec, "")), 1), "uid: u1")
}

func budget(selector string, allowed int) string {
	return fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep, namespace: lab}, "+
		"spec: {selector: %s}, status: {disruptionsAllowed: %d}}", selector, allowed)
}

func claim(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: lab}, spec: {volumeName: disk}}", name)
}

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
			name: "a gang of two owners", offers: `deletes Job lab/x\ndeletes Job lab/z\n.*delete job.batch x z`,
			objects: with(cluster, inState("phase: Running", group("pair", "minMember: 2")),
				ownedBy("batch/v1", "Job", "x", pod("x-0", "pair", "cpu: 1", "nodeName: a")), ownedBy("batch/v1", "Job", "z", pod("z-0", "pair", "cpu: 1", "nodeName: a"))),
		},
		promise{name: "a ReplicaSet that was not read", objects: with(holder("apps/v1", "ReplicaSet", "other-5d"), cluster...), refrains: `other-5d`},
		promise{
			name: "what the victim owns", offers: `deletes PersistentVolumeClaim lab/data, data and all.*delete pytorchjob`,
			objects: with(pytorch, small, wholeNode, disk, ownedBy("kubeflow.org/v1", "PyTorchJob", "other", claim("data"))),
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
			name: "the queue has gained a child", refrains: `delete vcjob`, note: `queue team is a parent`,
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
			objects: with(running, disk, ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", claim("data")),
				vcjob("job", task("worker", 2, "cpu: 3"), "minAvailable: 1", volumes)),
			offers:   `It keeps PersistentVolumeClaim lab/data.*"remove","path":"/spec/volumes/0/volumeClaim".*patch persistentvolumeclaim data.*delete vcjob`,
			refrains: `data and all`,
		},
		promise{
			name: "its finished work", offers: `restarts 1 running pod\nthe work of 1 finished pod is done again`,
			objects: with(running, vcjob("job", task("worker", 3, "cpu: 3"), "minAvailable: 1"),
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
