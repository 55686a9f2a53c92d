package fix_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/submissions"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

// Each Job that the webhook refuses is told the rule, and no command looks for it in the cluster.
func TestCuresOfRefusedJobs(t *testing.T) {
	objects := []string{
		node("a", "cpu: 8, memory: 16Gi, nvidia.com/gpu: 2, hugepages-1Gi: 4Gi", ""), queue("dept"), queue("team", "parent: dept"),
		inState("state: Closed", queue(submissions.Closed)),
	}
	var got strings.Builder
	for _, test := range slices.Concat(submissions.Cases, submissions.SchemaCases) {
		if test.Rule == "" || !strings.Contains(test.Manifest, "kind: Job, metadata: {name: j,") {
			continue
		}
		file := manifests(append(objects, test.Manifest)...)
		answer := search(t, file, "j", fix.Options{})
		if root := answer.Root(); root == nil || len(root.Refusals) == 0 || string(root.Refusals[0].Rule) != test.Rule || root.RetryLimit != nil {
			t.Errorf("%s: got %s, %q; want the rule %s", test.Name, answer.State, answer.Verdict, test.Rule)
		}
		proveAll(t, test.Name, file, answer)
		describe(&got, test.Name+"\n"+answer.Verdict, answer)
	}
	if strings.Contains(got.String(), "vcjob") {
		t.Error("a command names a Job that is not in the cluster")
	}
	compare(t, "testdata/refused.txt", got.String())
}

func boundClaim(name string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + ", namespace: lab}, spec: {volumeName: v}}\n---\n" +
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}}"
}

func jobEvent(kind, reason, message string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: lab}, type: %s, reason: %s, message: %q, "+
		"involvedObject: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: job}}", strings.ToLower(reason), kind, reason, message)
}

func TestJobsThatTheControllerCannotSync(t *testing.T) {
	const volumes = "volumes: [{mountPath: /data, volumeClaimName: checkpoint}]"
	const fast = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: rancher.io/local-path, " +
		"volumeBindingMode: WaitForFirstConsumer}"
	claimOf := func(class string) string {
		return "volumes: [{mountPath: /data, volumeClaim: {storageClassName: " + class + ", resources: {requests: {storage: 2Gi}}}}]"
	}
	withSidecar := strings.Replace(task("master", 1, "cpu: 1", "hostNetwork: true"), "containers: [", "containers: [{name: logs, image: app}, ", 1)
	elastic := unsubmitted("job", task("worker", 4, "cpu: 1"), "minAvailable: 2")
	terminated := inState("state: {phase: Terminated}", elastic)
	refusal := jobEvent("Warning", "FailedCreate",
		`pods "job-worker-3" is forbidden: exceeded quota: compute, requested: requests.cpu=1, used: requests.cpu=3, limited: requests.cpu=3`)
	atLimit := jobEvent("Normal", "ExecuteAction", "Job failed on action SyncJob for retry limit reached")
	ordered := jobEvent("Normal", "ExecuteAction", "Start to execute action TerminateJob")

	var got strings.Builder
	for _, test := range []struct {
		name    string
		objects []string
		// root is empty for an answer without a cause.
		root           inspect.Code
		limit, reached bool
	}{
		{"several faults", []string{unsubmitted("job", task("Worker", 2, "cpu: 8"), "minAvailable: 3, queue: gone, plugins: {shh: []}")},
			inspect.QueueMissing, false, false},
		{"a missing claim", []string{boundClaim("checkpoints"), vcjob("job", twoOfOne, volumes)}, inspect.Volume, true, false},
		{"no room for its Service", []string{quota("services: 0"), unsubmitted("job", twoOfOne, "plugins: {svc: []}")},
			inspect.NamespaceQuota, true, false},
		{"no room for its claim", []string{fast, quota("requests.storage: 1Gi"), vcjob("job", twoOfOne, claimOf("fast"))},
			inspect.NamespaceQuota, true, false},
		{"a misspelt storage class", []string{fast, unsubmitted("job", twoOfOne, claimOf("fats"))}, inspect.Volume, false, false},
		{"a plugin's port in two containers", []string{unsubmitted("job", withSidecar, "plugins: {pytorch: []}")}, inspect.AdmissionRefused, true, false},
		{"ray without its head", []string{vcjob("job", task("lead", 1, "cpu: 1")+", "+twoOfOne, "plugins: {ray: []}")},
			inspect.AdmissionRefused, true, false},
		{"more replicas than the quota", []string{quota("requests.cpu: 3"), elastic}, inspect.NamespaceQuota, true, false},
		{"terminated at the limit", []string{quota("requests.cpu: 3"), terminated, refusal, atLimit}, inspect.NamespaceQuota, true, true},
		{"terminated, and the quota raised", []string{quota("requests.cpu: 4"), terminated, refusal}, inspect.NamespaceQuota, true, true},
		{"terminated for its plugin", []string{inState("state: {phase: Terminated}", unsubmitted("job", task("lead", 1, "cpu: 1"), "plugins: {ray: []}"))},
			inspect.AdmissionRefused, true, true},
		{"terminated by a command", []string{quota("requests.cpu: 3"), terminated, refusal, ordered}, "", false, false},
	} {
		file := manifests(append(test.objects, small)...)
		answer := search(t, file, "job", fix.Options{})
		switch root := answer.Root(); {
		case root == nil && test.root == "":
		case root == nil || root.Code != test.root || (root.RetryLimit != nil) != test.limit || test.limit && root.RetryLimit.Reached != test.reached:
			t.Errorf("%s: got %s with %+v", test.name, answer.State, root)
		case !slices.ContainsFunc(answer.Fixes, func(f inspect.Fix) bool { return f.Verified && f.Outcome == inspect.Runs }):
			t.Errorf("%s: no fix runs it", test.name)
		default:
			test.name += "\n" + root.Summary
		}
		proveAll(t, test.name, file, answer)
		describe(&got, test.name, answer)
	}
	compare(t, "testdata/unsynced.txt", got.String())
}

func TestAVictimsPolicyIsHarm(t *testing.T) {
	victim := withMeta(vcjob("low", task("worker", 4, "cpu: 1"), "minAvailable: 1, priorityClassName: low, "+
		"policies: [{event: PodEvicted, action: RestartTask}]"), "uid: u1")
	objects := []string{
		small, config("enqueue, ", ""), class("low", 1), class("high", 100), victim, vcjob("job", task("worker", 1, "cpu: 1"), "priorityClassName: high"),
		ownedBy("batch.volcano.sh/v1alpha1", "Job", "low", inState("phase: Running", group("low", "minMember: 1, priorityClassName: low"))),
	}
	for i := range 4 {
		member := strings.Replace(pod(fmt.Sprint("low-worker-", i), "low", "cpu: 1", "nodeName: a"), "annotations: {", "annotations: {volcano.sh/task-spec: worker, ", 1)
		objects = append(objects, ownedBy("batch.volcano.sh/v1alpha1", "Job", "low", member))
	}
	var got strings.Builder
	describe(&got, "", search(t, manifests(objects...), "job", fix.Options{}))
	if !strings.Contains(got.String(), "its policy RestartTask stops 3 more pods") {
		t.Errorf("no fix tells of the policy:\n%s", &got)
	}
}

func TestTheOwnersCureIsOffered(t *testing.T) {
	ofJob := func(manifest string) string { return ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", manifest) }
	overQuota := []string{
		quota("requests.cpu: 2"), withMeta(vcjob("job", task("worker", 3, "cpu: 1"), "minAvailable: 1"), "uid: u1"),
		ofJob(inState("phase: Running", group("job", "minMember: 1"))),
	}
	for i := range 2 {
		member := pod(fmt.Sprint("job-worker-", i), "job", "cpu: 1", "nodeName: a")
		overQuota = append(overQuota, ofJob(strings.Replace(member, "annotations: {", "annotations: {volcano.sh/task-spec: worker, ", 1)))
	}
	dependent := strings.Replace(task("late", 1, "cpu: 1"), "replicas", "dependsOn: {name: [worker]}, replicas", 1)
	for want, objects := range map[string][]string{
		"Drop --wait-master-enabled from the pytorch plugin": {
			quota("requests.cpu: 9"), unsubmitted("job", task("master", 1, "cpu: 1")+", "+twoOfOne, "plugins: {pytorch: [--wait-master-enabled]}"),
		},
		"Lower the replicas of task worker from 3 to 2": overQuota,
		"Lower the Job's minAvailable to 2":             {unsubmitted("job", twoOfOne+", "+dependent)},
	} {
		file := manifests(append(objects, small)...)
		answer := search(t, file, "job", fix.Options{})
		if !slices.ContainsFunc(answer.Fixes, func(f inspect.Fix) bool { return f.Outcome == inspect.Runs && f.Summary == want }) {
			t.Errorf("%q is not among %+v", want, answer.Fixes)
		}
		// Fewer replicas bind no pod, so nothing verifies them.
		if slices.ContainsFunc(answer.Fixes, func(f inspect.Fix) bool { return f.Verified == strings.Contains(f.Summary, "replicas") }) {
			t.Errorf("%s: wrongly verified, or not: %+v", want, answer.Fixes)
		}
		proveAll(t, want, file, answer)
	}
}
