package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(workload scale.Workload, options scheduler.Options) *trace.Session {
	return must(scheduler.Prepare(scale.Build(workload, 20))).Run(options).Session
}

func verify(h trace.History) (*Verification, string) {
	v := must(Verify(context.Background(), h, NewList(h, cluster.Origin{}, Range{}), func(int) {}))
	var out strings.Builder
	v.WriteText(&out, text.Terminal{})
	return v, out.String()
}

// record writes each session to a segment of its own.
func record(t *testing.T, sessions ...*trace.Session) (dir string) {
	dir = t.TempDir()
	for _, s := range sessions {
		w := must(trace.NewWriter(dir, trace.WriterOptions{}))
		if err := errors.Join(w.Append(s), w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSessionsVerifyWhereverTheyAreAbridged(t *testing.T) {
	var sessions []*trace.Session
	for _, workload := range scale.Workloads() {
		for _, limit := range []int{-1, 1, 25, 60, 333} {
			sessions = append(sessions, run(workload, scheduler.Options{RowLimit: limit}))
		}
	}
	if v, said := verify(must(trace.OpenLog(record(t, sessions...)))); !v.OK || v.Verified != len(sessions) {
		t.Error(said)
	}
}

func TestVerifyNamesTheScoreThatDiffers(t *testing.T) {
	s := run(scale.Burst, scheduler.Options{})
	at := slices.IndexFunc(s.Events, func(e trace.Event) bool { return e.Kind == trace.KindFilter })
	s.Events[at].Detail.(*trace.Filter).Rows.Scores[0] = 0.125
	v, said := verify(trace.NewMemory(s))
	if v.OK || len(v.Mismatches) != 1 || v.Mismatches[0].Event != at || !strings.Contains(said, "scores 0.125 by nodeorder/") {
		t.Error(said)
	}
}

func TestAPartialCaptureIsNotHeldAgainstARerun(t *testing.T) {
	s := run(scale.Burst, scheduler.Options{})
	s.Origin.Kind, s.Events = cluster.FromProcess, []trace.Event{{Kind: trace.KindWarning, Detail: &trace.Warning{Code: trace.CodeUnreadable}}}
	if v, said := verify(trace.NewMemory(s)); !v.OK || v.Captured != 1 || v.Verified != 0 {
		t.Error(said)
	}
}

func TestDamageFailsVerifyAndSparesTheRest(t *testing.T) {
	dir := record(t, run(scale.Burst, scheduler.Options{}), run(scale.Stuck, scheduler.Options{}))
	segment := must(filepath.Glob(dir + "/*" + trace.SegmentSuffix))[0]
	data := must(os.ReadFile(segment))
	data[len(data)-500] ^= 1
	if err := os.WriteFile(segment, data, 0o600); err != nil {
		t.Fatal(err)
	}
	log := must(trace.OpenLog(dir))
	if v, said := verify(log); v.OK || v.Verified != 1 || v.Unreadable != 1 || !strings.Contains(said, "a checksum does not match; session 1 is lost") {
		t.Error(said)
	}
	var out bytes.Buffer
	export := Export{History: log, List: NewList(log, cluster.Origin{}, Range{})}
	if lost := must(export.WriteLines(&out)); lost != 1 || !strings.HasPrefix(out.String(), `{"type":"session","session":2,`) {
		t.Errorf("%d lost; the export begins %.60s", lost, &out)
	}
}

func goldenExport() *Export {
	log := must(trace.OpenLog("../../fixtures/golden/trace-v1"))
	return &Export{History: log, List: NewList(log, cluster.Origin{}, Range{}), Tables: true}
}

func TestEveryLineOfAnExportIsJSON(t *testing.T) {
	var out bytes.Buffer
	export, counts := goldenExport(), map[string]int{}
	must(export.WriteLines(&out))
	for line := range bytes.Lines(out.Bytes()) {
		var object struct{ Type string }
		if err := json.Unmarshal(line, &object); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		counts[object.Type]++
	}
	for _, s := range export.List.Sessions {
		counts["event"] -= s.Events
	}
	if counts["session"] != 11 || counts["result"] != 7 || counts["note"] != 6 || counts["event"] != 0 {
		t.Errorf("lines by type, less the events expected: %v", counts)
	}
}

// Perfetto drops a slice that overlaps another without lying within it.
func TestChromeSlicesNest(t *testing.T) {
	var out bytes.Buffer
	must(goldenExport().WriteChrome(&out))
	var file struct {
		TraceEvents []struct {
			Ph, Name string
			TS, Dur  float64
		}
	}
	if err := json.Unmarshal(out.Bytes(), &file); err != nil || len(file.TraceEvents) < 100 {
		t.Fatalf("%d entries, %v", len(file.TraceEvents), err)
	}
	const rounding = 1e-4
	var ends []float64
	for _, e := range file.TraceEvents {
		if e.Ph != "X" {
			continue
		}
		for len(ends) > 0 && ends[len(ends)-1] <= e.TS+rounding {
			ends = ends[:len(ends)-1]
		}
		if e.Dur <= 0 || len(ends) > 0 && e.TS+e.Dur > ends[len(ends)-1]+rounding {
			t.Fatalf("%+v does not nest in %v", e, ends)
		}
		ends = append(ends, e.TS+e.Dur)
	}
}

func TestAListMarksGapsAndFailures(t *testing.T) {
	dir := t.TempDir()
	w := must(trace.NewWriter(dir, trace.WriterOptions{}))
	first, later := run(scale.Burst, scheduler.Options{RowLimit: 1}), run(scale.Burst, scheduler.Options{RowLimit: 1})
	later.ID = 5
	err := errors.Join(w.Append(first), w.AppendResults(trace.Result{Session: 1, Error: "refused"}),
		w.AppendNote(trace.Note{Kind: trace.NoteGap, Missing: 1, Text: "recording fell behind"}), w.Append(later), w.Close())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	NewList(must(trace.OpenLog(dir)), cluster.Origin{}, Range{}).WriteText(&out, text.Terminal{}, true)
	if want := "1 failed, abridged\n  · gap: sessions 2 to 4 were not recorded: recording fell behind\n5 "; !strings.Contains(out.String(), want) {
		t.Error(out.String())
	}
}
