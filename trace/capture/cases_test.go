//go:build linux && (amd64 || arm64)

package capture

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// unknownToVolcano holds the cases whose job has no PodGroup, and no pod for Volcano.
var unknownToVolcano = map[string]bool{"another-schedulers-workload": true, "claim-of-the-job": true, "refused-by-the-webhook": true}

// The cases use the plugins and actions that testdata leaves out.
func TestCasesOnStockVolcano(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler)
	needRoot(t)
	cp := controlplane.New(t)
	for _, c := range fixtures.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			in, origin, err := cluster.ReadFS(fixtures.FS, c.Path)
			must(t, err)
			in = simulation.Reconcile(in)
			must(t, cp.Reset(t.Context()))
			// The API server has no operator's kinds, and Volcano's scheduler reads none.
			served := lists.Filter(slices.Collect(in.Cluster.All()), func(o cluster.Object) bool { return !cluster.KeyOf(o).Kind.MayBeWorkload() })
			must(t, cp.Load(t.Context(), cluster.New(served...)))
			captured := firstSession(t, cp, profile.ConfigText(in.Setup))

			expectAgreement(t, captured)
			rerun, err := inspect.Run(captured.Input, origin)
			must(t, err)
			if diff := gocmp.Diff(findings(rerun.Session()), findings(captured)); diff != "" {
				t.Errorf("(-re-run +captured):\n%s", diff)
			}
			seen, err := inspect.New(captured, inspect.Options{})
			must(t, err)
			// Volcano's scheduler holds no workloads, so of some jobs it knows nothing.
			if unknownToVolcano[c.Name] {
				if _, err := seen.ExplainJob("", c.Job); !strings.Contains(fmt.Sprint(err), "knows a job only once it has a PodGroup") {
					t.Errorf("got %v", err)
				}
			} else if got, want := rootCause(t, seen, c.Expect["job"]), rootCause(t, rerun, c.Expect["job"]); got != want {
				t.Errorf("the capture is explained as %s, and its re-run as %s", got, want)
			}
		})
	}
}

// firstSession attaches while the scheduler waits for its kubeconfig.
func firstSession(t *testing.T, cp *controlplane.ControlPlane, config string) *trace.Session {
	kubeconfig, err := os.ReadFile(cp.Admin.Kubeconfig)
	must(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, syscall.Mkfifo(path, 0o600))
	process, err := cp.StartVolcanoScheduler(config, "--kubeconfig="+path)
	must(t, err)
	defer process.Kill()
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer pipe.Close()

	tracer, err := Start(t.Context(), process.Pid)
	must(t, err)
	defer tracer.Close()
	budget := ample
	budget.Sessions = 1
	wait := captureInBackground(t.Context(), tracer, budget)
	awaitProbes(t, process.Pid)
	must(t, os.Remove(path))
	must(t, os.WriteFile(path, kubeconfig, 0o600))
	_, err = pipe.Write(kubeconfig)
	must(t, cmp.Or(err, pipe.Close()))
	captured, err := wait()
	must(t, err)
	if captured.Whole != 1 {
		t.Fatalf("got %+v", captured.Outcome)
	}
	return captured.Sessions[0]
}

// basesOf names what set a verdict's limits. A capture does not read a quota's sums.
func basesOf(v trace.Verdict) []trace.Basis {
	bases := lists.Map(v.Limits, func(l trace.Limit) trace.Basis { return l.Basis })
	return lists.Filter(bases, func(b trace.Basis) bool { return b != "" && b != trace.BasisQuota })
}

// findings words what a session refused and decided, but not its choices
// between nodes, which Volcano may make at random.
func findings(s *trace.Session) (lines []string) {
	waiting := map[string]bool{}
	for _, e := range s.Events {
		if status, ok := e.Detail.(*trace.JobStatus); ok && status.Gang.Pending > 0 {
			waiting[e.Queue] = true
		}
	}
	for _, e := range s.Events {
		// Volcano asks once more about a queue whose pods are all placed.
		if e.Point == trace.PointOverused && !waiting[e.Queue] {
			continue
		}
		for _, v := range e.Verdicts {
			if v.Outcome == trace.Reject && slices.Contains([]trace.Point{trace.PointEnqueueable, trace.PointOverused, trace.PointAllocatable}, e.Point) {
				lines = append(lines, fmt.Sprint(e.Point, " ", cmp.Or(e.Job, e.Queue), ": ", v.Plugin, " ", basesOf(v)))
			}
		}
		if state, ok := e.Detail.(*trace.QueueState); ok && len(state.Allocated) > 0 && state.Jobs > 0 {
			lines = append(lines, fmt.Sprintf("%s holds %v cpu and deserves %.2f", e.Queue, state.Allocated.Of("cpu"), state.Deserved.Of("cpu")))
		}
	}
	for d := range s.Decisions() {
		// Which of a job's like pods is evicted is also left to chance.
		lines = append(lines, fmt.Sprint(d.Kind, " ", strings.TrimRight(d.Pod, "0123456789")))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func rootCause(t *testing.T, in *inspect.Inspector, job string) string {
	answer, err := in.ExplainJob("", job)
	must(t, err)
	if root := answer.Root(); root != nil {
		return string(root.Code)
	}
	return string(answer.State)
}
