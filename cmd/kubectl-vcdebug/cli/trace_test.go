package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

func TestTraceShowComputesAnAbridgedTableAgain(t *testing.T) {
	s, err := scheduler.Prepare(scale.Build(scale.Varied, 12))
	if err != nil {
		t.Fatal(err)
	}
	// show returns the tree of the last pod that a session binds.
	show := func(rowLimit int, by string) string {
		dir, result := t.TempDir(), s.Run(scheduler.Options{RowLimit: rowLimit})
		w, err := trace.NewWriter(dir, trace.WriterOptions{})
		if err == nil {
			err = errors.Join(w.Append(result.Session), w.Close())
		}
		pod, out, root := result.Binds[len(result.Binds)-1].Pod, new(strings.Builder), newRootCommand()
		root.SetOut(out)
		root.SetArgs([]string{"trace", "show", "--trace", dir, "-v", "--rows", "0", by, map[string]string{"--pod": pod.Name, "--job": pod.Group()}[by]})
		if err := errors.Join(err, root.Execute()); err != nil {
			t.Fatal(err)
		}
		_, tree, _ := strings.Cut(out.String(), "\naction ")
		return tree
	}
	if whole, again := show(-1, "--pod"), show(1, "--pod"); whole != again || !strings.Contains(whole, "TOTAL") {
		t.Errorf("recorded whole:\n%s\ncomputed again:\n%s", whole, again)
	}
	if cut := show(1, "--job"); !strings.Contains(cut, "computes the whole table again") {
		t.Errorf("nothing says that the tables are abridged:\n%s", cut)
	}
}

// recordInputs writes a trace of a session on each input.
func recordInputs(t *testing.T, inputs ...cluster.Input) (dir string) {
	t.Helper()
	dir = t.TempDir()
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, in := range inputs {
		s, err := scheduler.Prepare(in)
		if err == nil {
			err = w.Append(s.Run(scheduler.Options{}).Session)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(w.AppendResults(trace.Result{Session: 1, Pod: "find-me"}), w.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func runTrace(args ...string) (string, error) {
	out, root := new(strings.Builder), newRootCommand()
	root.SetOut(out)
	root.SetErr(out)
	root.SetArgs(append([]string{"trace"}, args...))
	err := root.Execute()
	return out.String(), err
}

func TestExportFindsAJobThatHasGone(t *testing.T) {
	job := func(uid string) cluster.Input {
		in, _, err := cluster.Parse("job.yaml", []byte(`---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: train, namespace: lab, uid: `+uid+`},
 spec: {tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: i}]}}}]}}`))
		if err != nil {
			t.Fatal(err)
		}
		return simulation.Reconcile(in)
	}
	none := cluster.Input{Cluster: cluster.New()}
	dir := recordInputs(t, job("aaa"), job("aaa"), none, job("bbb"), none, none)
	for flags, want := range map[string]string{
		"":                "lab/train-bbb",
		"--to 3":          "lab/train-aaa",
		"--from 2 --to 2": "lab/train-aaa",
	} {
		out, err := runTrace(append([]string{"export", "--trace", dir, "--job", "vcjob/train"}, strings.Fields(flags)...)...)
		if err != nil || !strings.Contains(out, `"job":"`+want+`"`) {
			t.Errorf("with %q, want events of %s: %v\n%s", flags, want, err, out)
		}
	}
	if _, err := runTrace("export", "--trace", dir, "--job", "train", "--from", "5"); !errors.Is(err, workload.ErrNotFound) {
		t.Errorf("in sessions without the job: %v", err)
	}
}

// No session needs the results, so only a test of every checksum finds this.
func TestVerifyFindsDamageOutsideTheSessions(t *testing.T) {
	segments, _ := filepath.Glob(recordInputs(t, scale.Build(scale.Burst, 1)) + "/*")
	data, err := os.ReadFile(segments[0])
	if err == nil {
		err = os.WriteFile(segments[0], bytes.Replace(data, []byte("find-me"), []byte("FIND-ME"), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := runTrace("verify", "--trace", segments[0]); err == nil || !strings.Contains(out, "Damage:") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestDiffPassesOverSessionsThatWereMadeUp(t *testing.T) {
	summaries := []trace.Summary{
		{ID: 1}, {ID: 2, Repeats: true}, {ID: 3, Synthetic: trace.SyntheticRescue}, {ID: 4, Repeats: true}, {ID: 5, Repeats: true},
	}
	for id, want := range map[uint64]uint64{1: 0, 2: 1, 3: 2, 4: 2, 5: 2} {
		if got := lastDifferent(summaries, id); got != want {
			t.Errorf("before %d: got %d, want %d", id, got, want)
		}
	}
}
