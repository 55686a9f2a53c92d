package livetest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
)

var everyFix = flag.Bool("every-fix", false, "paste every verified fix, and not just one of each kind")

// commandKinds holds a pattern for each kind of command that a fix may print.
var commandKinds = []string{
	`patch queue`, `patch configmap`, `patch podgroup`, `patch vcjob`, `patch deployment`, `patch statefulset`,
	`patch pod .*Gates`, `patch pod .*tolerations`, `patch resourcequota`, `patch persistentvolumeclaim`, `uncordon`, `scale deployment`, `wait queue`,
	`delete vcjob \S+ -n lab$`, `delete job.batch \S+ -n lab$`, `delete podgroup \S+ -n lab$`, `delete pod \S+ -n lab$`, `delete pod .*--force`,
	`kind: Command`, `kind: Queue\n`, `kind: PodGroup`, `kind: PriorityClass`,
	`delete vcjob.*--cascade`, `delete job.batch.*--cascade`, `delete pod .*--cascade`, `ownerReferences":\[`,
}

func kindsIn(fix inspect.Fix) []string {
	script := strings.ReplaceAll(strings.Join(fix.Commands, "\n"), ".scheduling.volcano.sh ", " ")
	return slices.DeleteFunc(slices.Clone(commandKinds), func(kind string) bool { return !regexp.MustCompile(kind).MatchString(script) })
}

// TestPastedFixesWorkAndDoOnlyTheStatedHarm gets jobs stuck. For each it pastes
// the first fix and then, from the same start, any of a kind not yet seen.
func TestPastedFixesWorkAndDoOnlyTheStatedHarm(t *testing.T) {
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
					if fixes = s.fixes(t); i >= len(fixes) {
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

// fixes brings the situation about, and returns the verified fixes that it is
// there for, if they need no hands.
func (s situation) fixes(t *testing.T) []inspect.Fix {
	t.Helper()
	return s.arrange(t, s.hasFix).Fixes
}

// hasFix leaves an answer only such fixes, and reports whether it has any.
func (s situation) hasFix(a *inspect.JobAnswer) bool {
	a.Fixes = slices.DeleteFunc(a.Fixes, func(fix inspect.Fix) bool {
		return !fix.Verified || !strings.HasPrefix(fix.Summary, s.fix) || strings.HasPrefix(fix.Commands[0], "# ")
	})
	return len(a.Fixes) > 0
}

func tryFix(t *testing.T, fix inspect.Fix) {
	t.Helper()
	t.Logf("%s\n%s", fix.Summary, strings.Join(fix.Commands, "\n"))
	before := collected(t)
	must(t, paste(t, t.TempDir(), cp.Admin.Kubeconfig, fix.Commands...))
	controlplane.Eventually(t, "the outcome is: "+string(fix.Outcome), func() error { return reached(t.Context(), fix.Outcome) })
	wantOnlyStatedHarm(t, fix, before)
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

// paste runs commands as a terminal does: each line whatever became of the last.
func paste(t *testing.T, dir, kubeconfig string, commands ...string) error {
	t.Helper()
	assets, err := controlplane.Assets(t.Context())
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), controlplane.Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", "umask 022\n"+strings.Join(commands, "\n"))
	command.Dir, command.WaitDelay = dir, time.Second
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Join(filepath.Dir(cp.Admin.Kubeconfig), "cache"),
		"PATH="+assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func runShell(t *testing.T, script string) error {
	t.Helper()
	return paste(t, "", cp.Admin.Kubeconfig, script)
}

func situationNamed(name, fix string) situation {
	s := situations[slices.IndexFunc(situations, func(s situation) bool { return s.name == name })]
	s.fix = fix
	return s
}

// wantNoChange pastes a fix that must fail, and leave every object as it was.
func wantNoChange(t *testing.T, fix inspect.Fix, kubeconfig string) {
	t.Helper()
	before := collected(t)
	err := paste(t, t.TempDir(), kubeconfig, fix.Commands...)
	if t.Log(err); err == nil {
		t.Errorf("it ran:\n%s", fix.Commands)
	}
	after := collected(t)
	for uid, o := range before {
		switch now := after[uid]; {
		case now == nil || now.GetDeletionTimestamp() != nil:
			t.Errorf("%s %s is gone", o.GetKind(), o.GetName())
		case o.GetKind() == "Pod" || o.GetKind() == "ReplicaSet": // Controllers are still at work.
		case !reflect.DeepEqual(now.Object["spec"], o.Object["spec"]), !reflect.DeepEqual(now.Object["data"], o.Object["data"]),
			len(now.GetOwnerReferences()) != len(o.GetOwnerReferences()):
			t.Errorf("%s %s has changed", o.GetKind(), o.GetName())
		}
	}
}

func TestAFixRefusesWhatHasChangedSinceItWasRead(t *testing.T) {
	for _, test := range []struct {
		name, situation, fix string
		meanwhile            []step
	}{
		{"a queue", "queue capability", "Raise the capability", []step{queue("research", "capability: {cpu: 3}")}},
		{"a quota", "namespace quota", "Raise ResourceQuota", []step{{until: `kubectl patch quota compute -n lab -p '{"spec": {"hard": {"requests.cpu": 1}}}'`}}},
		{"the configuration", "preemption is off", "Add the action", []step{{manifest: stockScheduler.configuration(treeConfig)}}},
		{"a PodGroup", "too few pods", "Lower minMember", []step{podGroup(4)}},
		{"a Deployment", "a Deployment's selector is misspelt", "Select", []step{{until: "kubectl scale deployment stuck -n lab --replicas 3"}}},
		{"a victim of the same name", "queue capability", "Delete", []step{
			node("a", 8, "unschedulable: true"), {until: "kubectl delete vcjob holder -n lab --cascade=foreground"}, workload{name: "holder", cpu: 1}.job(),
		}},
		{"a victim that has started", "an oversized job holds the quota", "Delete", []step{
			then(node("c", 8, ""), "kubectl get vcjob oversized -n lab -o jsonpath={.status.running} | grep 1"),
		}},
		{"one pod of a gang", "a gang of bare pods", "Select", []step{{until: "kubectl delete pod stuck-0 -n lab"}, misdirected.barePod()}},
		{"a job that has started", "fragmentation", "Lower the cpu", []step{
			then(node("c", 4, ""), "kubectl get vcjob stuck -n lab -o jsonpath={.status.running} | grep 1"),
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			fixes := situationNamed(test.situation, test.fix).fixes(t)
			perform(t, test.meanwhile...)
			wantNoChange(t, fixes[0], cp.Admin.Kubeconfig)
		})
	}
}

// refuseJobs has the API server refuse new Volcano Jobs unless their name passes a test.
func refuseJobs(unless string) []step {
	probe := strings.ReplaceAll(workload{name: "probe", cpu: 1}.job().manifest, "\t", "")
	return []step{
		{manifest: `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: refuse}, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [batch.volcano.sh], apiVersions: ["*"], operations: [CREATE], resources: [jobs]}]},
			validations: [{expression: "` + unless + `", message: not today}]}}`},
		{
			manifest: `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: refuse},
				spec: {policyName: refuse, validationActions: [Deny]}}`,
			until: "printf '%s\\n' --- '" + probe + "' | kubectl create --dry-run=server -f - 2>&1 | grep 'not today'",
		},
	}
}

func TestAResubmissionThatFailsLosesNothing(t *testing.T) {
	const claimsJob = "a job with checkpoints"

	t.Run("at the dry run", func(t *testing.T) {
		fix := situationNamed(claimsJob, "Lower the cpu").fixes(t)[0]
		perform(t, refuseJobs("false")...)
		wantNoChange(t, fix, cp.Admin.Kubeconfig)
	})

	t.Run("at the last step", func(t *testing.T) {
		fix, dir := situationNamed(claimsJob, "Lower the cpu").fixes(t)[0], t.TempDir()
		perform(t, refuseJobs("object.metadata.name.endsWith('dryrun')")...)
		before := collected(t)
		for range 2 {
			if err := paste(t, dir, cp.Admin.Kubeconfig, fix.Commands...); err == nil || collected(t).named("Job", stuck) != nil {
				t.Fatalf("the job was to be deleted, and the new one refused; got %v", err)
			}
		}
		files, err := filepath.Glob(filepath.Join(dir, "*"))
		must(t, err)
		for _, file := range files {
			info, errStat := os.Stat(file)
			content, errRead := os.ReadFile(file)
			if must(t, errors.Join(errStat, errRead)); info.Mode() != 0o600 || !strings.Contains(string(content), secret) {
				t.Errorf("%s has the mode %s, and holds:\n%s", file, info.Mode(), content)
			}
		}
		must(t, runShell(t, "kubectl delete validatingadmissionpolicybinding refuse"))
		controlplane.Eventually(t, "the copy is applied", func() error { return paste(t, dir, cp.Admin.Kubeconfig, "kubectl create -f stuck.new.*") })
		controlplane.Eventually(t, "the job runs", func() error { return reached(t.Context(), inspect.Runs) })
		wantOnlyStatedHarm(t, fix, before)
	})
}

func TestAFixAimsAtTheClusterAndUserThatWereRead(t *testing.T) {
	s := situationNamed("queue capability", "Raise the capability")
	fix := s.fixes(t)[0]

	config, err := clientcmd.LoadFromFile(cp.Admin.Kubeconfig)
	must(t, err)
	config.CurrentContext = "gone"
	elsewhere := filepath.Join(t.TempDir(), "config")
	must(t, clientcmd.WriteToFile(*config, elsewhere))

	reader := newUser(t, "vcdebug-reader")
	asReader := explain(t, cp.Admin.Kubeconfig, lab+"/"+stuck, slices.Concat(s.args, []string{"--as", reader.Name})...).Fixes[0]
	wantNoChange(t, asReader, cp.Admin.Kubeconfig)
	must(t, paste(t, t.TempDir(), elsewhere, fix.Commands...))
}
