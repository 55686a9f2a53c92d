package livetest

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
)

// volcanoPeriod is how often Volcano runs a session in these tests.
const volcanoPeriod = 200 * time.Millisecond

var everyFix = flag.Bool("every-fix", false, "on Volcano, run every verified fix, and not just one of each kind")

// commandKinds holds a pattern for each kind of command that a fix may print.
var commandKinds = []string{
	`patch queue`, `patch configmap`, `patch podgroup`, `patch vcjob`, `patch deployment`, `patch statefulset`,
	`patch pod `, `patch resourcequota`, `uncordon`,
	`delete vcjob`, `delete podgroup`, `delete pod `, `delete pod .*--force`,
	`kind: Command`, `kind: Queue\n`, `kind: PodGroup`,
	`(?s)get vcjob.*replace`, `(?s)get job.batch.*replace`, `(?s)get pod .*replace`,
}

func kindsIn(fix inspect.Fix) []string {
	return slices.DeleteFunc(slices.Clone(commandKinds), func(kind string) bool {
		return !regexp.MustCompile(kind).MatchString(strings.Join(fix.Commands, "\n"))
	})
}

// TestFixesWorkOnVolcano gets jobs stuck under stock Volcano. For each it runs
// the first fix and then, from the same start, any of a kind not yet seen.
func TestFixesWorkOnVolcano(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler, controlplane.VolcanoControllers)
	untried, selected := slices.Clone(commandKinds), 0
	isNew := func(kind string) bool { return slices.Contains(untried, kind) }
	for _, s := range situations {
		t.Run(s.name, func(t *testing.T) {
			selected++
			var fixes []inspect.Fix
			for i := 0; i == 0 || i < len(fixes); i++ {
				if i > 0 && !*everyFix && !slices.ContainsFunc(kindsIn(fixes[i]), isNew) {
					continue
				}
				t.Run(fmt.Sprint("fix ", i+1), func(t *testing.T) {
					fixes = slices.DeleteFunc(s.arrange(t).Fixes, func(fix inspect.Fix) bool { return !fix.Verified || needsHands(fix) })
					if i >= len(fixes) {
						t.Fatalf("only %d verified fixes can be run", len(fixes))
					}
					tryFix(t, fixes[i])
					untried = slices.DeleteFunc(untried, func(kind string) bool { return slices.Contains(kindsIn(fixes[i]), kind) })
				})
			}
		})
	}
	if selected == len(situations) && len(untried) > 0 {
		t.Errorf("no command of these kinds has worked: %q", untried)
	}
}

func tryFix(t *testing.T, fix inspect.Fix) {
	t.Helper()
	script := strings.Join(fix.Commands, "\n")
	t.Logf("%s\n%s", fix.Summary, script)
	bystanders := runningBystanders(t)
	must(t, runShell(t, script))
	controlplane.Eventually(t, "the outcome is: "+string(fix.Outcome), func() error { return reached(t.Context(), fix.Outcome) })
	if left := runningBystanders(t); len(fix.Harm) == 0 && !left.IsSuperset(bystanders) {
		t.Errorf("no harm was foretold, but these pods are gone: %v", sets.List(bystanders.Difference(left)))
	}
}

func runningBystanders(t *testing.T) sets.Set[string] {
	t.Helper()
	pods, err := cp.Client.CoreV1().Pods(lab).List(t.Context(), metav1.ListOptions{LabelSelector: "app!=" + stuck, FieldSelector: "status.phase=Running"})
	must(t, err)
	running := sets.New[string]()
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			running.Insert(pod.Name + " " + string(pod.UID))
		}
	}
	return running
}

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
		}}.arrange(t)
		wantText(t, answer.Root().Summary, "the cluster is frozen")
	})

	t.Run("it has died", func(t *testing.T) {
		volcano := startVolcano(t, scheduler.HelmConfig)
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

func needsHands(fix inspect.Fix) bool {
	return len(fix.Commands) == 0 || slices.ContainsFunc(fix.Commands, func(command string) bool { return strings.HasPrefix(command, "# ") })
}

// arrange brings the situation about, and returns the plugin's answer to it.
func (s situation) arrange(t *testing.T) *inspect.JobAnswer {
	t.Helper()
	startVolcano(t, cmp.Or(s.config, scheduler.HelmConfig))
	reader := newUser(t, "vcdebug-reader")
	perform(t, s.steps...)
	var answer *inspect.JobAnswer
	var since time.Time
	question := append([]string{"explain", "job", stuck, "-n", lab}, s.args...)
	controlplane.Eventually(t, "the cause has held for some sessions", func() error {
		out := run(t, reader.Kubeconfig, append(question, "-o", "json")...)
		if out.status != 0 {
			return errors.New(out.stderr)
		}
		if answer = decode[inspect.JobAnswer](t, out.stdout); rootOf(answer) != string(s.root) {
			since = time.Time{}
			return fmt.Errorf("it is %s, not %s: %s", rootOf(answer), s.root, answer.Verdict)
		}
		if since = cmp.Or(since, time.Now()); time.Since(since) < 10*volcanoPeriod {
			return errors.New("it has only just begun")
		}
		return nil
	})
	if reached(t.Context(), inspect.Runs) == nil {
		t.Fatal("Volcano runs the job that the plugin calls stuck")
	}
	if testing.Verbose() {
		t.Log(succeed(t, reader.Kubeconfig, question...))
	}
	wantNoWrites(t, reader)
	return answer
}

// reached judges by the API server's pods alone.
func reached(ctx context.Context, outcome inspect.FixOutcome) error {
	pods, err := cp.Client.CoreV1().Pods(lab).List(ctx, metav1.ListOptions{LabelSelector: "app=" + stuck})
	if err != nil {
		return err
	}
	bound := 0
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil {
			bound++
		}
	}
	if bound == 0 || outcome == inspect.Runs && bound < len(pods.Items) {
		return fmt.Errorf("%d of %d pods are bound", bound, len(pods.Items))
	}
	return nil
}

// runShell runs a script as an administrator who has pasted it would.
func runShell(t *testing.T, script string) error {
	t.Helper()
	assets, err := controlplane.Assets(t.Context())
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), controlplane.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-ec", script)
	command.Dir, command.WaitDelay = t.TempDir(), time.Second
	command.Env = append(os.Environ(), "KUBECONFIG="+cp.Admin.Kubeconfig, "KUBECACHEDIR="+command.Dir,
		"PATH="+assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// startVolcano runs stock Volcano on an empty cluster until the test ends, and
// returns its scheduler.
func startVolcano(t *testing.T, config string) *controlplane.Process {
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
	if os.Getenv(controlplane.VolcanoWebhooks) != "" {
		keep(cp.StartVolcanoWebhooks(t.Context()))
	}
	volcano := keep(cp.StartVolcanoScheduler("", "--scheduler-conf="+mountConfiguration(t, config), "--schedule-period="+volcanoPeriod.String()))
	keep(cp.StartVolcanoControllers())
	keep(cp.StartKubeControllers("deployment", "replicaset", "statefulset", "job", "garbagecollector", "resourcequota"))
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
