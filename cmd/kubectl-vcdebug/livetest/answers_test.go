package livetest

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/report"
)

const fixturesDir = "../../../fixtures/"

func decode[T any](t *testing.T, encoded string) *T {
	t.Helper()
	value := new(T)
	must(t, json.Unmarshal([]byte(encoded), value))
	return value
}

func explain(t *testing.T, kubeconfig, job string, args ...string) *inspect.JobAnswer {
	t.Helper()
	return decode[inspect.JobAnswer](t, succeed(t, kubeconfig, append([]string{"explain", "job", job, "-o", "json"}, args...)...))
}

// rootOf returns the root cause's code or, if there is none, the state.
func rootOf(a *inspect.JobAnswer) string {
	if root := a.Root(); root != nil {
		return string(root.Code)
	}
	return string(a.State)
}

// wantSameAnswer leaves out the source, the notes, which speak of it, and the
// commands, which aim at it.
func wantSameAnswer(t *testing.T, got, want *inspect.JobAnswer) {
	t.Helper()
	bare := func(a inspect.JobAnswer) inspect.JobAnswer {
		a.Source, a.Notes = inspect.Source{}, nil
		return a
	}
	ignored := cmp.Options{cmpopts.IgnoreUnexported(inspect.Cause{}), cmpopts.IgnoreFields(inspect.Fix{}, "Commands")}
	if diff := cmp.Diff(bare(*want), bare(*got), ignored); diff != "" {
		t.Errorf("%s (-from files +from the cluster):\n%s", want.Job, diff)
	}
}

func nowOf(source inspect.Source) string { return "--now=" + source.Time.Format(time.RFC3339) }

// withPodsThatEnd states what is assumed of a file's pods that have no restartPolicy.
// The API server would make services of them.
func withPodsThatEnd(c *cluster.Cluster) *cluster.Cluster {
	var stated []cluster.Object
	for pod := range c.Pods().All() {
		if whole := pod.API(); whole.Spec.RestartPolicy == "" {
			whole.Spec.RestartPolicy = corev1.RestartPolicyNever
			stated = append(stated, cluster.NewPod(whole))
		}
	}
	return c.Apply(cluster.Delta{Put: stated})
}

func TestCasesGiveTheAnswersOfTheirFiles(t *testing.T) {
	for _, c := range fixtures.Cases() {
		if !strings.HasPrefix(c.Path, "cases/") {
			continue // The others hold manifests and operators' kinds, and no controller runs here.
		}
		t.Run(c.Name, func(t *testing.T) {
			in, _, err := cluster.ReadFS(fixtures.FS, c.Path)
			must(t, err)
			restore(t, withPodsThatEnd(in.Cluster))
			want := explain(t, "", c.Job, "-f", fixturesDir+c.Path)
			if want.State == inspect.Schedulable {
				// On a live cluster, a long wait would make that answer suspect.
				want = explain(t, "", c.Job, "-f", fixturesDir+c.Path, nowOf(inspect.Source{Time: want.Since}))
			}
			wantSameAnswer(t, explain(t, cp.Admin.Kubeconfig, c.Job, nowOf(want.Source)), want)
		})
	}
}

func TestDumpUnderTheShippedRole(t *testing.T) {
	restoreDump(t)
	reader := newUser(t, "vcdebug-reader")
	pending := func(args ...string) *report.List {
		return decode[report.List](t, succeed(t, reader.Kubeconfig, append([]string{"pending", "-A", "-o", "json"}, args...)...))
	}
	fromFiles := pending("-f", fixturesDir+fixtures.Dump, "-f", fixturesDir+dumpsQuota)
	then := nowOf(fromFiles.Source)
	live := pending(then)
	if wantWarnings(t, live.Source.Origin); len(live.Source.Unread) > 0 || live.Source.AssumedConfig {
		t.Errorf("source = %+v", live.Source)
	}

	t.Run("the causes are the true ones", func(t *testing.T) {
		expected, err := fs.ReadFile(fixtures.FS, "dump/expected.json")
		must(t, err)
		for job, want := range *decode[map[string]string](t, string(expected)) {
			if got := rootOf(explain(t, reader.Kubeconfig, job, then, "--no-fixes")); got != want {
				t.Errorf("%s: got %s, want %s", job, got, want)
			}
		}
	})

	t.Run("the file and a snapshot give the same answers", func(t *testing.T) {
		saved := filepath.Join(t.TempDir(), "prod.json.gz")
		succeed(t, reader.Kubeconfig, "snapshot", saved, then)
		for _, other := range []*report.List{fromFiles, pending("-f", saved)} {
			if len(live.Items) == 0 || len(live.Items) != len(other.Items) {
				t.Fatalf("%d jobs wait in the cluster, and %d in %s", len(live.Items), len(other.Items), other.Source.Name)
			}
			for i, want := range other.Items {
				wantSameAnswer(t, live.Items[i], want)
			}
		}
	})

	t.Run("a redacted snapshot gives the same causes", func(t *testing.T) {
		saved := filepath.Join(t.TempDir(), "report.json")
		succeed(t, reader.Kubeconfig, "snapshot", saved, "--redact", then)
		codes := func(list *report.List) (codes [][]inspect.Code) {
			for _, item := range list.Items {
				codes = append(codes, nil)
				for _, cause := range item.Causes {
					codes[len(codes)-1] = append(codes[len(codes)-1], cause.Code)
				}
			}
			return codes
		}
		if diff := cmp.Diff(codes(live), codes(pending("-f", saved))); diff != "" {
			t.Errorf("(-live +redacted):\n%s", diff)
		}
	})

	t.Run("every command names its source", func(t *testing.T) {
		for _, command := range []string{
			"explain job llm-tune -n research", "explain pod segmenter-worker-0 -n vision", "pending -A",
			"queues", "explain queue research", "explain node a100-1", "simulate", "trace show",
		} {
			line, _, _ := strings.Cut(succeed(t, reader.Kubeconfig, strings.Fields(command)...), "\n")
			if want := `Source: snapshot of context "test" (stock Volcano v1.15.1), re-run locally`; line != want {
				t.Errorf("%s begins with %q", command, line)
			}
		}
	})
	wantNoWrites(t, reader)
}

func TestRerunPlacesAJobThatHasLongWaited(t *testing.T) {
	restoreDump(t)
	apply(t, `{apiVersion: v1, kind: Node, metadata: {name: huge, labels: {pool: cpu}},
		status: {allocatable: {cpu: 1000, memory: 4Ti, pods: 100}, conditions: [{type: Ready, status: "True"}]}}`)
	const later = "--now=2030-01-01"
	answer := explain(t, cp.Admin.Kubeconfig, "serving/embedder", later)
	if answer.State != inspect.Unknown {
		t.Errorf("state = %s: %s", answer.State, answer.Verdict)
	}
	wantText(t, strings.Join(answer.Notes, " "), "The re-run places this job", "binds may be failing", "not modelled")
	if out := run(t, cp.Admin.Kubeconfig, "explain", "job", "serving/embedder", later, "--exit-code"); out.status != 2 {
		t.Errorf("--exit-code gives %d", out.status)
	}

	down := stockScheduler
	down.replicas, down.ready = 0, 0
	apply(t, down.manifest())
	if got := rootOf(explain(t, cp.Admin.Kubeconfig, "serving/embedder", later)); got != string(inspect.SchedulerNotRunning) {
		t.Errorf("with the scheduler scaled to 0: %s", got)
	}
}
