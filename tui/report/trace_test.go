package report_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/export"
	"github.com/vcdebug/vcdebug/tui/report"
)

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func traced(workload scale.Workload, options scheduler.Options) *trace.Session {
	return orPanic(scheduler.Prepare(scale.Build(workload, 20))).Run(options).Session
}

func verify(h trace.History) (*rerun.Verification, string) {
	v := orPanic(rerun.Verify(context.Background(), h, trace.NewList(h, cluster.Origin{}, trace.Range{}), func(int) {}))
	var out strings.Builder
	report.Verification(&out, report.Terminal{Width: 200}, v)
	return v, out.String()
}

// recordEach writes each session to a segment of its own.
func recordEach(t *testing.T, sessions ...*trace.Session) (dir string) {
	dir = t.TempDir()
	for _, s := range sessions {
		w := orPanic(trace.NewWriter(dir, trace.WriterOptions{}))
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
			sessions = append(sessions, traced(workload, scheduler.Options{RowLimit: limit}))
		}
	}
	if v, said := verify(orPanic(trace.OpenLog(recordEach(t, sessions...)))); !v.OK || v.Verified != len(sessions) {
		t.Error(said)
	}
}

func TestVerifyNamesTheScoreThatDiffers(t *testing.T) {
	s := traced(scale.Burst, scheduler.Options{})
	at := slices.IndexFunc(s.Events, func(e trace.Event) bool { return e.Kind == trace.KindFilter })
	s.Events[at].Detail.(*trace.Filter).Rows.Scores[0] = 0.125
	v, said := verify(trace.NewMemory(s))
	if v.OK || len(v.Mismatches) != 1 || v.Mismatches[0].Event != at || !strings.Contains(said, "scores 0.125 by nodeorder/") {
		t.Error(said)
	}
}

func TestAPartialCaptureIsNotHeldAgainstARerun(t *testing.T) {
	s := traced(scale.Burst, scheduler.Options{})
	s.Origin.Kind, s.Events = cluster.FromProcess, []trace.Event{{Kind: trace.KindWarning, Detail: &trace.Warning{Code: trace.CodeUnreadable}}}
	if v, said := verify(trace.NewMemory(s)); !v.OK || v.Captured != 1 || v.Verified != 0 {
		t.Error(said)
	}
}

func TestDamageFailsVerifyAndSparesTheRest(t *testing.T) {
	dir := recordEach(t, traced(scale.Burst, scheduler.Options{}), traced(scale.Stuck, scheduler.Options{}))
	segment := orPanic(filepath.Glob(dir + "/*" + trace.SegmentSuffix))[0]
	data := orPanic(os.ReadFile(segment))
	data[len(data)-500] ^= 1
	if err := os.WriteFile(segment, data, 0o600); err != nil {
		t.Fatal(err)
	}
	log := orPanic(trace.OpenLog(dir))
	if v, said := verify(log); v.OK || v.Verified != 1 || v.Unreadable != 1 ||
		!strings.Contains(said, "a checksum does not match; session 1 is lost") {
		t.Error(said)
	}
	var out bytes.Buffer
	export := export.Export{History: log, List: trace.NewList(log, cluster.Origin{}, trace.Range{})}
	if err := export.WriteLines(&out); err != nil || export.Lost != 1 ||
		!strings.HasPrefix(out.String(), `{"type":"session","session":2,`) {
		t.Errorf("%d lost; the export begins %.60s", export.Lost, &out)
	}
}

func TestAListMarksGapsAndFailures(t *testing.T) {
	dir := t.TempDir()
	w := orPanic(trace.NewWriter(dir, trace.WriterOptions{}))
	first, later := traced(scale.Burst, scheduler.Options{RowLimit: 1}), traced(scale.Burst, scheduler.Options{RowLimit: 1})
	later.ID = 5
	err := errors.Join(w.Append(first), w.AppendResults(trace.Result{Session: 1, Error: "refused"}),
		w.AppendNote(trace.Note{Kind: trace.NoteGap, Missing: 1, Text: "recording fell behind"}), w.Append(later), w.Close())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	report.Sessions(&out, report.Terminal{}, trace.NewList(orPanic(trace.OpenLog(dir)), cluster.Origin{}, trace.Range{}), true)
	if want := "1 failed, abridged\n  · gap: sessions 2 to 4 were not recorded: recording fell behind\n5 "; !strings.Contains(out.String(), want) {
		t.Error(out.String())
	}
}

// altered returns the golden trace of the first release, with one session changed.
func altered(id uint64, edit func(e *trace.Event)) trace.History {
	log, m := orPanic(trace.OpenLog("../../fixtures/golden/trace-v1")), new(trace.Memory)
	for _, summary := range log.Summaries() {
		s := orPanic(log.Session(summary.ID))
		if s.ID == id {
			s.Events = slices.Clone(s.Events)
			for i := range s.Events {
				edit(&s.Events[i])
			}
		}
		m.Add(s)
	}
	return m
}

func TestAnEarlierReleaseIsHeldToItsDecisions(t *testing.T) {
	if v, said := verify(altered(0, nil)); !v.OK || v.Verified != 11 || v.ByDecisions != 11 {
		t.Error(said)
	}
	operations := func(edit func([]trace.Operation) []trace.Operation) func(*trace.Event) {
		return func(e *trace.Event) {
			if s, ok := e.Detail.(*trace.Statement); ok && e.Kind == trace.KindCommit {
				e.Detail = &trace.Statement{Operations: edit(slices.Clone(s.Operations))}
			}
		}
	}
	for want, h := range map[string]trace.History{
		"allocate default/hotfix-worker-0 on node-z": altered(7, operations(func(ops []trace.Operation) []trace.Operation {
			ops[0].Node = "node-z"
			return ops
		})),
		"commit: 1 eviction":    altered(6, operations(func(ops []trace.Operation) []trace.Operation { return ops[1:] })),
		"commit: 2 allocations": altered(7, operations(func(ops []trace.Operation) []trace.Operation { return append(ops, ops...) })),
		"status of default/huge: ": altered(9, func(e *trace.Event) {
			if e.Kind == trace.KindJobStatus && e.Job == "default/huge" {
				e.Detail = &trace.JobStatus{Was: "Pending", Phase: "Running"}
			}
		}),
	} {
		if v, said := verify(h); v.OK || len(v.Mismatches) != 1 || !strings.Contains(v.Mismatches[0].Recorded, want) {
			t.Errorf("want %q in:\n%s", want, said)
		}
	}
}

func TestWhatALaterReleaseRecordedIsNeitherSoundNorUnsound(t *testing.T) {
	s := traced(scale.Burst, scheduler.Options{})
	s.Skipped = []string{"settings"}
	h := trace.NewMemory(s)
	if v, said := verify(h); v.OK || v.Verified != 0 || !strings.HasPrefix(said, "Not verified:") {
		t.Error(said)
	}
	var diff, lines strings.Builder
	report.SessionDiff(&diff, report.Terminal{Width: 200}, orPanic(rerun.CompareSessions(t.Context(), s, traced(scale.Burst, scheduler.Options{}))), false)
	x := export.Export{History: h, List: trace.NewList(h, cluster.Origin{}, trace.Range{})}
	err := x.WriteLines(&lines)
	if err != nil || !x.Skipped || !strings.Contains(lines.String(), `"skipped":["settings"]`) ||
		!strings.Contains(diff.String(), "later release") {
		t.Errorf("%v; the export begins %.300s, and the diff is:\n%s", err, &lines, &diff)
	}
}

func TestAListMarksSessionsThatWereMadeUp(t *testing.T) {
	h := trace.NewMemory(new(trace.Session), &trace.Session{Synthetic: trace.SyntheticRescue}, new(trace.Session))
	var out strings.Builder
	report.Sessions(&out, report.Terminal{}, trace.NewList(h, cluster.Origin{}, trace.Range{}), true)
	if lines := strings.Split(out.String(), "\n"); len(lines) != 5 || !strings.HasSuffix(lines[2], "made up to finish gangs") {
		t.Error(&out)
	}
}
