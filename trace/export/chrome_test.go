package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

type chromeEntry struct {
	Ph, Name, Cat string
	PID, TID      int
	TS            float64
	Dur           *float64
	Args          struct {
		Name         string
		Steps        []string
		OmittedSteps int
	}
	// lane is the name that metadata gave its track.
	lane string
}

// chromeOf holds an export against the Trace Event Format. Perfetto drops a slice
// that overlaps another of its track without lying within it.
func chromeOf(t *testing.T, x *Export) []chromeEntry {
	t.Helper()
	var out bytes.Buffer
	var file struct{ TraceEvents []chromeEntry }
	if err := x.WriteChrome(&out); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &file); err != nil {
		t.Fatal(err)
	}
	const rounding = 1e-4
	names, ends := map[track]string{}, map[track][]float64{}
	for i, e := range file.TraceEvents {
		at := track{e.PID, e.TID}
		if e.Ph == metadata {
			names[at] += e.Args.Name
			continue
		}
		if file.TraceEvents[i].lane = names[at]; names[at] == "" || names[track{Process: e.PID}] == "" || (e.Ph == slice) != (e.Dur != nil) {
			t.Fatalf("%+v lacks a named track, or has the wrong fields", e)
		}
		if e.Ph != slice {
			continue
		}
		open := slices.DeleteFunc(ends[at], func(end float64) bool { return end <= e.TS+rounding })
		if *e.Dur <= 0 || len(open) > 0 && e.TS+*e.Dur > open[len(open)-1]+rounding {
			t.Fatalf("%+v does not nest in %v", e, open)
		}
		ends[at] = append(open, e.TS+*e.Dur)
	}
	return file.TraceEvents
}

func exportOf(sessions ...*trace.Session) *Export {
	h := trace.NewMemory(sessions...)
	return &Export{History: h, List: trace.NewList(h, cluster.Origin{}, trace.Range{})}
}

func TestChromeInventsNoTimes(t *testing.T) {
	marks := 0
	for _, e := range chromeOf(t, goldenExport()) {
		if e.Cat == "session" && !strings.Contains(e.Name, "not timed") || e.Cat != "session" && e.Ph == slice {
			t.Errorf("%+v looks timed", e)
		}
		marks += lists.OneIf(e.Cat == "steps")
	}
	if marks == 0 {
		t.Error("no step is shown")
	}
}

func TestChromeHasEachActionsTimeAndItsStepsInLanes(t *testing.T) {
	const us = time.Microsecond
	s := &trace.Session{
		Events: []trace.Event{
			{Kind: trace.KindOpen}, {Kind: trace.KindPlugin, Depth: 1, Detail: &trace.Registration{Plugin: "gang", Tier: 1}},
			{Kind: trace.KindAction, Detail: &trace.Action{Name: "allocate"}},
			{Kind: trace.KindAllocate, Depth: 1, Job: "lab/x", Node: "a"}, {Kind: trace.KindAllocate, Depth: 1, Job: "lab/x", Node: "b"},
			{Kind: trace.KindCommit, Depth: 1, Job: "lab/x"},
			{Kind: trace.KindClose},
		},
		Timing: trace.Timing{Total: 100 * us, Spans: []trace.Span{
			{Length: 10 * us}, {Start: 2 * us, Length: 3 * us}, {Start: 11 * us, Length: 80 * us}, {Start: 92 * us, Length: 5 * us},
		}},
	}
	var got []string
	for _, e := range chromeOf(t, exportOf(s)) {
		switch e.Ph {
		case slice:
			got = append(got, fmt.Sprint(e.Cat, " ", e.TS, "+", *e.Dur))
		case instant:
			numbers := lists.Map(e.Args.Steps, func(line string) string { return strings.Fields(line)[0] })
			got = append(got, fmt.Sprint(e.lane, " at ", e.TS, ", ", e.Name, " ", numbers))
		}
	}
	want := []string{
		"session 0+100", "open 0+10", "plugin 2+3", "action 11+80",
		"lab/x at 11, action allocate: 2 allocate, 1 commit [4 5 6]",
		"a at 11, action allocate: 1 allocate [4]", "b at 11, action allocate: 1 allocate [5]", "close 92+5",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestChromeBoundsItsLanesAndCountsWhatItLeavesOut(t *testing.T) {
	s := &trace.Session{Events: []trace.Event{{Kind: trace.KindAction, Detail: &trace.Action{Name: "allocate"}}}}
	for i := range maxSteps {
		s.Events = append(s.Events, trace.Event{Kind: trace.KindAllocate, Depth: 1, Job: fmt.Sprint("lab/", i), Node: fmt.Sprint(i)})
	}
	lanes, listed, omitted := 0, 0, 0
	for _, e := range chromeOf(t, exportOf(s)) {
		lanes, listed, omitted = lanes+lists.OneIf(e.Cat == "steps"), listed+len(e.Args.Steps), omitted+e.Args.OmittedSteps
	}
	if lanes != 2*(maxLanes+1) || listed != maxSteps || omitted != maxSteps {
		t.Errorf("%d lanes list %d steps and leave out %d", lanes, listed, omitted)
	}
}

func TestChromeOnlyCountsFailedSearchesForVictims(t *testing.T) {
	s := &trace.Session{Events: []trace.Event{
		{Kind: trace.KindAction, Detail: &trace.Action{Name: "preempt"}},
		{Kind: trace.KindAttempt, Depth: 1, Outcome: trace.Reject}, {Kind: trace.KindAsk, Depth: 2}, {Kind: trace.KindEvict, Depth: 2, Node: "a"},
		{Kind: trace.KindAttempt, Depth: 1, Outcome: trace.Permit}, {Kind: trace.KindAsk, Depth: 2},
	}}
	entry, _ := lists.Find(chromeOf(t, exportOf(s)), func(e chromeEntry) bool { return e.Cat == "action" })
	numbers := lists.Map(entry.Args.Steps, func(line string) string { return strings.Fields(line)[0] })
	if !slices.Equal(numbers, []string{"4", "5", "6"}) || entry.Args.OmittedSteps != 2 {
		t.Errorf("got %+v", entry.Args)
	}
}

func TestChromeSaysThatAShadowsDecisionsWereNotApplied(t *testing.T) {
	x := exportOf(&trace.Session{Synthetic: trace.SyntheticEvidence})
	x.List.Source.Kind = cluster.FromShadow
	for _, e := range chromeOf(t, x) {
		if e.Name == "process_name" && !strings.Contains(e.Args.Name, "not applied") || e.Cat == "session" && !strings.Contains(e.Name, "made up") {
			t.Errorf("%+v looks real", e)
		}
	}
}
