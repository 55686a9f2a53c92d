package trace_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// goldenV1 was recorded by two runs of vcdebug-scheduler on a real API server.
// Every release must read it, so it is never written again.
const goldenV1 = "../fixtures/golden/trace-v1"

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func decisionsOf(s *trace.Session) (all []string) {
	for d := range s.Decisions() {
		all = append(all, d.Kind.String()+" "+d.Pod+" "+d.Node)
	}
	return all
}

func TestFormat1TraceStillOpens(t *testing.T) {
	log, err := trace.OpenLog(goldenV1)
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Check(); err != nil || len(log.Damage()) > 0 || !log.Closed() {
		t.Fatalf("%v; damage: %v", err, log.Damage())
	}
	sessions, decided := map[uint64]*trace.Session{}, map[uint64][]string{}
	for _, summary := range log.Summaries() {
		s, err := log.Session(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		if sessions[s.ID] = s; summary.Binds+summary.Evictions > 0 {
			decided[s.ID] = decisionsOf(s)
		}
		// Deciding the same shows that the input is whole.
		again, err := scheduler.Prepare(s.Input)
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, "a re-run", decisionsOf(again.Run(scheduler.ReplayOptions(s)).Session), decisionsOf(s))
	}
	expectEqual(t, "sessions and notes", []int{len(sessions), len(log.Notes())}, []int{11, 6})
	expectEqual(t, "decisions", decided, map[uint64][]string{
		1: {
			"allocate default/train-worker-0 node-b", "allocate default/train-worker-1 node-b",
			"allocate default/train-worker-2 node-a", "allocate default/train-worker-3 node-a",
		},
		6: {"evict default/train-worker-1 node-b", "evict default/train-worker-0 node-b", "pipeline default/hotfix-worker-0 node-b"},
		7: {"allocate default/hotfix-worker-0 node-b"},
	})
	expectEqual(t, "what it did not record", []any{sessions[1].Input.Setup.Unlimited, sessions[1].Input.Setup.Safeguards, sessions[1].Skipped},
		[]any{true, cluster.Safeguards{HoldUnmodelled: true, SoundRules: true}, []string(nil)})
	expectEqual(t, "origin", sessions[11].Origin.Kind, cluster.FromScheduler)
	expectEqual(t, "waiting", sessions[11].Waiting(), map[string]bool{"default/huge": true, "default/lost": true})

	first := sessions[1]
	rows := first.Table(slices.IndexFunc(first.Events, func(e trace.Event) bool { return e.Kind == trace.KindFilter })).Rows
	expectEqual(t, "a lead", rows[1].Total-rows[0].Total, 80)
	expectEqual(t, "a script's run", rows[1].Scripts,
		[]trace.ScriptRun{{Node: 1, Script: "default/prefer-b", Result: 90, Console: []string{"looking at node-b"}}})
	expectEqual(t, "a refusal", rows[2].Refusal, trace.Refusal{{Plugin: "predicates", Code: trace.CodeTaint, Subject: "repair:NoSchedule"}})

	results, err := log.Results(6)
	if err != nil || len(results) != 2 || results[0].Kind != trace.KindEvict || results[0].Error != "" {
		t.Errorf("results %v, %v", results, err)
	}
}

// goldenV2 was recorded by vcdebug-scheduler on a real API server, killed in the
// middle of a gang and started again. It too is never written again.
const goldenV2 = "../fixtures/golden/trace-v2"

func TestFormat2TraceStillOpens(t *testing.T) {
	log, err := trace.OpenLog(goldenV2)
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Check(); err != nil || len(log.Damage()) > 0 || !log.Closed() {
		t.Fatalf("%v; damage: %v", err, log.Damage())
	}
	decided, synthetic := map[uint64][]string{}, map[uint64]trace.Synthetic{}
	for _, summary := range log.Summaries() {
		s, err := log.Session(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		if err := scheduler.Verify(s); err != nil {
			t.Errorf("session %d: %v; if only what is recorded has changed, raise recording in format.go", s.ID, err)
		}
		if summary.Synthetic != "" {
			synthetic[s.ID] = summary.Synthetic
		}
		if s.ID == 4 || s.ID == 11 {
			decided[s.ID] = decisionsOf(s)
		}
		if setup := s.Input.Setup; setup.Unlimited || !setup.Safeguards.FirmBinds || !slices.Contains(s.Origin.Unread, cluster.KindBatchJob) {
			t.Errorf("session %d ran under %+v, from %+v", s.ID, setup, s.Origin)
		}
	}
	expectEqual(t, "sessions and notes", []int{len(log.Summaries()), len(log.Notes())}, []int{15, 7})
	expectEqual(t, "made up", synthetic, map[uint64]trace.Synthetic{4: trace.SyntheticRescue})
	expectEqual(t, "decisions", decided, map[uint64][]string{
		4:  {"allocate lab/whole-worker-2 c", "allocate lab/whole-worker-3 d"},
		11: {"evict lab/idle-worker-0 a", "pipeline lab/urgent-worker-0 a"},
	})

	// Its first segment ends in a rotation.
	segments, _ := filepath.Glob(goldenV2 + "/*")
	dir := t.TempDir()
	data, err := os.ReadFile(segments[0])
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, filepath.Base(segments[0])), data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if first, err := trace.OpenLog(dir); err != nil || first.Closed() || len(first.Summaries()) != 3 {
		t.Errorf("its first segment passes for a whole trace, or: %v", err)
	}
}
