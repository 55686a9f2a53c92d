package livetest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// volcanoPeriod is how often Volcano runs a session in these tests.
const volcanoPeriod = 200 * time.Millisecond

func TestVolcanoDoesNotPlaceWhatTheRerunDoes(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler, controlplane.VolcanoControllers)

	t.Run("its binds are refused", func(t *testing.T) {
		answer := situation{root: inspect.BindFailed, steps: []step{
			{manifest: `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: freeze}, spec: {
				matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]},
				validations: [{expression: "false", message: the cluster is frozen}]}}`},
			{
				manifest: `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: freeze},
					spec: {policyName: freeze, validationActions: [Deny]}}`,
				until: `echo '{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "none"}, "target": {"name": "a"}}' |
					kubectl create --raw /api/v1/namespaces/default/pods/none/binding -f - 2>&1 | grep frozen`,
			},
			node("a", 8, ""), workload{cpu: 1}.job(),
		}}.arrange(t, func(*inspect.JobAnswer) bool { return true })
		wantText(t, answer.Root().Summary, "the cluster is frozen")
	})

	t.Run("it has died", func(t *testing.T) {
		volcano := startVolcano(t, profile.Default().HelmConfig)
		perform(t, node("a", 8, "unschedulable: true"), then(workload{cpu: 1}.job(), "kubectl get pg -n lab -o yaml | grep 'Origin reason'"))
		volcano.Kill()
		perform(t, node("a", 8, "unschedulable: false"))
		if answer := explain(t, cp.Admin.Kubeconfig, lab+"/"+stuck, muchLater...); answer.State != inspect.Unknown {
			t.Errorf("state = %s: %s", answer.State, answer.Verdict)
		}
		said := succeed(t, cp.Admin.Kubeconfig, append([]string{"explain", "job", lab + "/" + stuck}, muchLater...)...)
		t.Log(said)
		wantText(t, said, "The re-run places this job", "the scheduler may have stopped", "node(s) were unschedulable")
	})
}

func perform(t *testing.T, steps ...step) {
	t.Helper()
	for _, step := range steps {
		// Webhooks learn of a new queue by a watch.
		controlplane.Eventually(t, "the objects are accepted", func() error { return cp.Apply(t.Context(), "---\n"+step.manifest) })
		if step.until != "" {
			controlplane.Eventually(t, step.until, func() error { return runShell(t, step.until) })
		}
	}
}

// arrange brings the situation about, and returns the plugin's answer once that
// has its root cause, is ready, and has stayed so for some sessions.
func (s situation) arrange(t *testing.T, ready func(*inspect.JobAnswer) bool) *inspect.JobAnswer {
	t.Helper()
	startVolcano(t, cmp.Or(s.config, profile.Default().HelmConfig))
	perform(t, s.steps...)
	return s.answer(t, ready)
}

// answer is arrange for a situation that has been brought about.
func (s situation) answer(t *testing.T, ready func(*inspect.JobAnswer) bool) *inspect.JobAnswer {
	t.Helper()
	reader := newUser(t, "vcdebug-reader")
	attachBelongings(t)
	var answer *inspect.JobAnswer
	var last string
	var since time.Time
	controlplane.Eventually(t, "the answer has settled", func() error {
		out := run(t, reader.Kubeconfig, append([]string{"explain", "job", stuck, "-n", lab, "-o", "json"}, s.args...)...)
		if out.status != 0 {
			return errors.New(out.stderr)
		}
		answer = decode[inspect.JobAnswer](t, out.stdout)
		lines := []string{fmt.Sprintf("%s: %s; %d fixes; %s", rootOf(answer), answer.Verdict, len(answer.Fixes), answer.Doubt)}
		for _, fix := range answer.Fixes {
			lines = append(lines, fix.Commands...)
		}
		said := strings.Join(lines, "\n")
		if said != last {
			last, since = said, time.Now()
		}
		if s.root != "" && rootOf(answer) != string(s.root) || !ready(answer) || time.Since(since) < 3*volcanoPeriod {
			return errors.New(said)
		}
		return nil
	})
	if reached(t.Context(), inspect.Runs) == nil {
		t.Fatal("Volcano runs the job that the plugin calls stuck")
	}
	wantNoWrites(t, reader)
	return answer
}

// hasVolcano reports whether the tests were given stock Volcano.
func hasVolcano() bool {
	return os.Getenv(controlplane.VolcanoScheduler) != "" && os.Getenv(controlplane.VolcanoControllers) != ""
}

// startVolcano runs stock Volcano, or else its stand-in, on an empty cluster until
// the test ends. It returns Volcano's scheduler, if there is one.
func startVolcano(t *testing.T, config string, controllerFlags ...string) (volcano *controlplane.Process) {
	t.Helper()
	restore(t, cluster.New())
	keep := func(p *controlplane.Process, err error) *controlplane.Process {
		t.Helper()
		must(t, err)
		t.Cleanup(func() {
			if p.Kill(); t.Failed() {
				t.Log(p.Tail())
			}
		})
		return p
	}
	apply(t, stockScheduler.manifest(), stockScheduler.configuration(config))
	cp.StartKubelet(t.Context())
	keep(cp.StartKubeControllers("deployment", "replicaset", "statefulset", "job", "garbagecollector", "resourcequota", "persistentvolume-binder"))
	if hasVolcano() {
		if os.Getenv(controlplane.VolcanoWebhooks) != "" {
			keep(cp.StartVolcanoWebhooks(t.Context()))
		}
		volcano = keep(cp.StartVolcanoScheduler("", "--scheduler-conf="+mountConfiguration(t, config), "--schedule-period="+volcanoPeriod.String()))
		keep(cp.StartVolcanoControllers(controllerFlags...))
	} else {
		startStandIn(t)
	}
	controlplane.Eventually(t, "the default queue is open", func() error { return runShell(t, queueIs("default", "Open")) })
	return volcano
}

// mountConfiguration keeps a file equal to the scheduler's ConfigMap, as a kubelet would.
func mountConfiguration(t *testing.T, config string) string {
	t.Helper()
	path, staged := filepath.Join(t.TempDir(), cluster.ConfigKey), filepath.Join(t.TempDir(), "staged")
	must(t, os.WriteFile(path, []byte(config), 0o600))
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(volcanoPeriod) {
			current, err := cp.Client.CoreV1().ConfigMaps(stockScheduler.namespace).Get(ctx, stockScheduler.configMap, metav1.GetOptions{})
			if err == nil && current.Data[cluster.ConfigKey] != config {
				config = current.Data[cluster.ConfigKey]
				if err := errors.Join(os.WriteFile(staged, []byte(config), 0o600), os.Rename(staged, path)); err != nil {
					t.Error(err)
				}
			}
		}
	}()
	return path
}
