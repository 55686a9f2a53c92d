//go:build linux && (amd64 || arm64)

package probe_test

import (
	"os"
	"os/exec"
	"path/filepath"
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

func buildTarget(t *testing.T) string {
	if os.Geteuid() != 0 {
		t.Skip("only root may insert probes")
	}
	path := filepath.Join(t.TempDir(), "target")
	if output, err := exec.Command("go", "build", "-C", "testdata/target", "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

func startTarget(t *testing.T, args ...string) *program {
	target := start(t, exec.Command(buildTarget(t), append(args, "--leader-elect=false")...))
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
		Program: "target", Main: "target", Series: series, VersionSymbol: "main.version",
		NewRecorder: func(probe.Focus) probe.Recorder { return r },
	}}
}

func TestArgumentsAndResultsAreRead(t *testing.T) {
	var rounds []int
	entered := func(args struct {
		Round int
		S     peek.Value
	},
	) {
		rounds = append(rounds, args.Round)
		got := peek.As[struct{ Small map[string]int }](args.S)
		if diff := cmp.Diff(map[string]int{"a": 1, "b": 2}, got.Small); diff != "" {
			t.Error(diff)
		}
	}
	r := &recorder{}
	returned := func(results struct {
		Version string
		Err     peek.Value
	},
	) {
		if r.finished++; results.Version != "v1.2.3" || results.Err.Type() != "*errors.errorString" {
			t.Errorf("got the results %q and a %s", results.Version, results.Err.Type())
		}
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
	return probe.Entry(function, probe.Always, func(A) {})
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

func TestAnotherReleaseIsRefused(t *testing.T) {
	pid, r := startTarget(t).Process.Pid, &recorder{probes: []probe.Probe{entryTaking[struct{}]("main.inspect")}}
	tables := r.table("")
	tables[0].Release, tables[0].Advice = "v1.2.30", "; do this"
	want := `runs target "v1.2.3", and this program is of release "v1.2.30"; do this`
	if _, err := probe.Open(pid, tables); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	tables[0].Release = "v1.2.3"
	process, err := probe.Open(pid, tables)
	must(t, err)
	must(t, process.Close())
}
