package livetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// fewRetries brings the retry limit down to about five seconds.
const fewRetries = "--max-requeue-num=10"

func jobIs(name, phase string) string {
	return fmt.Sprintf("kubectl get vcjob %s -n lab -o jsonpath={.status.state.phase} | grep -x %s", name, phase)
}

// TestTheControllerEndsWhatIsWarnedOf explains each Job as a manifest, submits it, and
// explains it again once Volcano has run or terminated it.
func TestTheControllerEndsWhatIsWarnedOf(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler, controlplane.VolcanoControllers, controlplane.VolcanoWebhooks)
	startVolcano(t, profile.Default().HelmConfig, fewRetries)
	perform(t, node("a", 64, ""), step{manifest: `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab},
		spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`})
	reader := newUser(t, "vcdebug-reader")
	mounting := func(claim string) string { return "volumes: [{mountPath: /d, volumeClaimName: " + claim + "}]" }
	const sidecar = "hostNetwork: true, containers: [{name: logs, image: pause}, "
	for name, test := range map[string]struct {
		job workload
		// root is empty for a Job that runs.
		root inspect.Code
	}{
		"pytorch":                  {workload{name: "ddp", spec: "plugins: {pytorch: [--master=w]}"}, ""},
		"a dot":                    {workload{name: "v1.1"}, ""},
		"a dot under svc":          {workload{name: "v1.2", spec: "plugins: {svc: []}"}, inspect.AdmissionRefused},
		"a dot under ssh":          {workload{name: "v1.3", spec: "plugins: {ssh: []}"}, inspect.AdmissionRefused},
		"ray without its head":     {workload{name: "headless", spec: "plugins: {ray: []}"}, inspect.AdmissionRefused},
		"ray at 54 characters":     {workload{name: strings.Repeat("r", 54), spec: "plugins: {ray: [--head=w]}"}, ""},
		"ray at 55":                {workload{name: strings.Repeat("r", 55), spec: "plugins: {ray: [--head=w]}"}, inspect.AdmissionRefused},
		"a volume at 51":           {workload{name: strings.Repeat("v", 51), spec: mounting("data")}, inspect.AdmissionRefused},
		"a missing claim":          {workload{name: "unclaimed", spec: mounting("gone")}, inspect.Volume},
		"a port in two containers": {workload{name: "sidecar", spec: "plugins: {mpi: [--master=w, --worker=w]}"}, inspect.AdmissionRefused},
	} {
		t.Run(name, func(t *testing.T) {
			test.job.cpu = 1
			job := test.job.job()
			job.manifest = strings.Replace(job.manifest, `priorityClassName: "", minAvailable`, "minAvailable", 1)
			if test.job.name == "sidecar" {
				job.manifest = strings.Replace(job.manifest, "containers: [", sidecar, 1)
			}
			before := decode[inspect.JobAnswer](t, succeed(t, reader.Kubeconfig, "explain", "job", "-f", fileOf(t, job.manifest), "-o", "json"))
			if test.root == "" {
				if before.State != inspect.Schedulable {
					t.Errorf("as a manifest it is %s: %s", before.State, before.Verdict)
				}
				perform(t, then(job, jobIs(test.job.name, "Running")))
				return
			}
			if root := before.Root(); root == nil || root.Code != test.root || root.RetryLimit == nil {
				t.Errorf("as a manifest it is %s: %s", rootOf(before), before.Verdict)
			}
			perform(t, then(job, jobIs(test.job.name, "Terminated")))
			wantEnded(t, reader, test.job.name, test.root)
		})
	}
}

func wantEnded(t *testing.T, reader *controlplane.User, name string, cause inspect.Code) (answer *inspect.JobAnswer) {
	t.Helper()
	// Events are written after the status.
	controlplane.Eventually(t, "the retry limit is the cause", func() error {
		answer = explain(t, reader.Kubeconfig, lab+"/"+name)
		if root := answer.Root(); answer.State != inspect.Failed || root == nil || root.Code != cause || !root.Ended() {
			return fmt.Errorf("%s: %s", rootOf(answer), answer.Verdict)
		}
		return nil
	})
	t.Log(answer.Root().Summary)
	return answer
}

func TestAJobThatItsQuotaEndedRunsAgain(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler, controlplane.VolcanoControllers)
	startVolcano(t, profile.Default().HelmConfig, fewRetries)
	perform(t, node("a", 8, ""),
		step{"{apiVersion: v1, kind: ResourceQuota, metadata: {name: cores, namespace: lab}, spec: {hard: {requests.cpu: 3}}}",
			"kubectl get quota cores -n lab -o jsonpath={.status.hard} | grep 3"},
		then(workload{cpu: 1, replicas: 4, minimum: 2}.job(), jobIs(stuck, "Terminated")))
	answer := wantEnded(t, newUser(t, "vcdebug-reader"), stuck, inspect.NamespaceQuota)
	if len(answer.Fixes) == 0 || !answer.Fixes[0].Verified {
		t.Fatalf("no verified fix: %+v", answer.Fixes)
	}
	t.Log(answer.Fixes[0].Summary)
	must(t, paste(t, t.TempDir(), cp.Admin.Kubeconfig, answer.Fixes[0].Commands...))
	controlplane.Eventually(t, "it runs", func() error { return runShell(t, jobIs(stuck, "Running")) })
}

// Volcano's controller only logs that the webhook refuses a pod's PodGroup.
func TestAPodGroupThatTheWebhookRefuses(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler, controlplane.VolcanoControllers, controlplane.VolcanoWebhooks)
	deployment := strings.Replace(workload{cpu: 1}.replicated("Deployment").manifest, "template: {metadata: {",
		"template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: reserch}, ", 1)
	for _, s := range []situation{
		{fix: "Move it to the queue research", root: inspect.QueueMissing, steps: []step{queue("research", "")}},
		{fix: "Create the queue reserch", root: inspect.QueueMissing},
		{fix: "Open the queue reserch", root: inspect.QueueNotOpen, steps: []step{queue("reserch", ""), closing("reserch")}},
	} {
		t.Run(s.fix, func(t *testing.T) {
			s.steps = append(s.steps, node("a", 8, ""), step{deployment, "kubectl get pod -n lab | grep stuck"})
			tryFix(t, s.fixes(t)[0])
		})
	}
}
