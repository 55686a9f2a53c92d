//go:build linux && (amd64 || arm64)

package probe_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startTarget(t *testing.T, args ...string) *program {
	if os.Geteuid() != 0 {
		t.Skip("only root may insert probes")
	}
	path := filepath.Join(t.TempDir(), "target")
	if output, err := exec.Command("go", "build", "-C", "testdata/target", "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	target := start(t, exec.Command(path, args...))
	target.expect(t, "ready")
	return target
}

type recorder struct {
	probes   []probe.Probe
	finished int
}

func (r *recorder) Probes() []probe.Probe          { return r.probes }
func (r *recorder) Finished() int                  { return r.finished }
func (*recorder) Sessions(string) []*trace.Session { return nil }

func (r *recorder) table(series string) []*probe.Table {
	return []*probe.Table{{
		Program: "target", Main: "target", Series: series, VersionSymbol: "main.version", Rules: peek.KubernetesRules(),
		NewRecorder: func(probe.Focus) probe.Recorder { return r },
	}}
}

type leaf struct {
	Name  string
	Level int
}

type sample struct {
	Small, Large, Empty map[string]int
	Count               peek.Len `peek:"Large"`
	ByScore             map[float64][]leaf
	When, Monotonic     time.Time
	Absent              *leaf
}

func TestArgumentsAndResultsAreRead(t *testing.T) {
	want := sample{
		Small: map[string]int{"a": 1, "b": 2}, Large: map[string]int{}, Empty: map[string]int{}, Count: 3000,
		ByScore: map[float64][]leaf{1.5: {{"x", -3}}}, When: time.Unix(1767614400, 5), Monotonic: time.Unix(1767614400, 0),
	}
	for i := 0; i < 6000; i += 2 {
		want.Large[strconv.Itoa(i)] = i
	}
	var rounds []int
	entered := func(args struct {
		Round int
		S     peek.Value
	},
	) error {
		rounds = append(rounds, args.Round)
		got, err := peek.As[sample](args.S)
		must(t, err)
		boxed, err := peek.As[struct{ Boxed peek.Value }](args.S)
		must(t, err)
		plain, err := boxed.Boxed.Plain()
		if diff := cmp.Diff(want, got) + cmp.Diff([]any{"text", int64(7), 2.5, true, nil, map[string]any{"k": []any{int64(1)}}}, plain); diff != "" {
			t.Error(diff)
		}
		return err
	}
	r := &recorder{}
	returned := func(results struct {
		Version string
		Err     peek.Value
	},
	) error {
		if r.finished++; results.Version != "v1.2.3" || results.Err.Type() != "*errors.errorString" {
			t.Errorf("got the results %q and a %s", results.Version, results.Err.Type())
		}
		return nil
	}
	r.probes = []probe.Probe{
		probe.Entry("main.inspect", probe.Always, entered),
		probe.Return("main.inspect", func() bool { return len(rounds) > 0 }, returned),
	}
	process, err := probe.Open(startTarget(t).Process.Pid, r.table("v1.2."))
	must(t, err)
	defer process.Close()
	outcome, err := process.Trace(t.Context(), r, probe.Budget{Sessions: 3, Hits: 100, Pause: time.Hour, Timeout: time.Hour})
	must(t, err)
	if outcome.Ending != probe.Complete || outcome.Hits != 6 || rounds[2] != rounds[0]+2 || process.Target.Version != "v1.2.3" {
		t.Errorf("got %+v in the rounds %v of %+v", outcome, rounds, process.Target)
	}
}

func entryTaking[A any](function string) probe.Probe {
	return probe.Entry(function, probe.Always, func(A) error { return nil })
}

func TestATableThatDoesNotSuitIsRefused(t *testing.T) {
	pid := startTarget(t).Process.Pid
	for want, c := range map[string]struct {
		series string
		probe  probe.Probe
	}{
		"there are probes only for v1.3.x": {"v1.3.", entryTaking[struct{}]("main.inspect")},
		"it has no function main.gone":     {"", entryTaking[struct{}]("main.gone")},
		"no register holds Other":          {"", entryTaking[struct{ Other int }]("main.inspect")},
		"round: is a int, not a string":    {"", entryTaking[struct{ Round string }]("main.inspect")},
		"main.sample has no field Gone":    {"", entryTaking[struct{ S struct{ Gone int } }]("main.inspect")},
	} {
		if _, err := probe.Open(pid, (&recorder{probes: []probe.Probe{c.probe}}).table(c.series)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
