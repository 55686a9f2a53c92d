package query_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/trace"
)

// stockCapture returns a session of stock Volcano that was narrowed to lab/late, in which other jobs were placed too.
func stockCapture(t *testing.T) *trace.Session {
	log, err := trace.OpenLog("../derive/testdata/stock")
	if err != nil {
		t.Fatal(err)
	}
	s, err := log.Session(1)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestANarrowedCaptureKnowsOnlyItsJob(t *testing.T) {
	s := stockCapture(t)
	scope, placed := scopeOf(s), first(s, trace.KindAllocate)
	expect(t, scope, first(s, trace.KindAction)-1, "node/node-2.idle.cpu <= 6", "true", "job/wide.pods.total > 0", "true")
	expect(t, scope, placed,
		"job.pods", "{pending: 2, allocated: 1, total: 3}", "node.allocatable.cpu", "6",
		"node.idle.cpu", "unknown: …", "queue.allocated.cpu", "unknown: …", "job/wide.phase", "unknown: …",
		"session.seed", "absent: stock Volcano has no seed…",
	)
	expect(t, scope, scope.End(), "queue/default.allocated.cpu", "9.033")

	// To evict or to be evicted is not to be followed.
	evicting := *s
	evicting.Events = slices.Insert(slices.Clone(s.Events), placed, trace.Event{Kind: trace.KindTurn, Depth: 2, Queue: "default", Job: "lab/wide"})
	expect(t, scopeOf(&evicting), placed, "job/wide.pods", "unknown: …")

	cut := *s
	cut.Events = slices.Insert(slices.Clone(s.Events[:placed+1]), 1, trace.Event{
		Kind: trace.KindWarning, Depth: 1, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenRest},
	})
	expect(t, scopeOf(&cut), placed+1, "job/late.pods.allocated", "1")
	expect(t, scopeOf(&cut), placed+2, "job/late.pods.allocated", "unknown: …")
}

func TestAWatchSaysWhereACaptureLosesTrack(t *testing.T) {
	s := stockCapture(t)
	e, _ := query.Compile("node/node-2.idle.cpu")
	changes, err := e.Changes(t.Context(), scopeOf(s), nil)
	if err != nil || len(changes) != 1 || changes[0].Step != first(s, trace.KindAction) || !errors.Is(changes[0].Lost, query.ErrUnknown) {
		t.Errorf("got %#v and %v, want it lost at the first action", changes, err)
	}
}
