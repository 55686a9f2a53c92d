package derive_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/derive"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/report"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stock is a session of Volcano v1.15.1, as TestUntil in trace/capture caught it: the gang lab/late is admitted and bound.
func stock() *trace.Session { return must(trace.Latest(must(trace.OpenLog("testdata/stock")))) }

func firstOf(s *trace.Session, kind trace.Kind) int {
	return slices.IndexFunc(s.Events, func(e trace.Event) bool { return e.Kind == kind })
}

func TestWhatACaptureLacksIsDerived(t *testing.T) {
	captured := stock()
	before := trace.EncodeEvents(captured)
	s := must(derive.Session(t.Context(), captured))
	if !s.Check.Agrees() || s.Check.Compared == 0 || !bytes.Equal(before, trace.EncodeEvents(captured)) {
		t.Fatalf("got %+v, or the capture was changed", s.Check)
	}
	derived := map[trace.Kind]int{}
	for i, e := range s.Events {
		said := narrate.Event(s, i) + strings.Join(narrate.Detail(s, i), "")
		showsParts := e.Kind == trace.KindScore || e.Kind == trace.KindChoice
		if (e.Derived || showsParts) != strings.Contains(said, "derived") && e.Kind != trace.KindWarning {
			t.Errorf("derived is %v, and it says %q", e.Derived, said)
		}
		if e.Derived {
			derived[e.Kind]++
		}
		if choice, ok := e.Detail.(*trace.Choice); ok {
			table := s.Table(narrate.FilterOf(s, i))
			row := table.Rows[slices.IndexFunc(table.Rows, func(r trace.Row) bool { return r.Node == e.Node })]
			if !table.Derived || !slices.Contains(table.Scorers, "binpack") || fmt.Sprintf("%.6f", row.Total) != fmt.Sprintf("%.6f", choice.Score) {
				t.Errorf("%s scored %v, and its parts are %v of %v", e.Pod, choice.Score, row.Scores, table.Scorers)
			}
		}
	}
	if derived[trace.KindFilter] != 3 || derived[trace.KindTask] != 3 || derived[trace.KindShareRound] == 0 || derived[trace.KindTurn] == 0 {
		t.Errorf("derived %v", derived)
	}
	in := must(inspect.New(s, inspect.Options{}))
	if choice := must(in.ExplainPod("lab", "late-0")).Choice; !choice.Derived || !strings.Contains(fmt.Sprint(choice.Notes), "derived") {
		t.Errorf("got %+v", choice)
	}
	if queue := must(in.ExplainQueue("default")); !queue.RoundsDerived || !strings.Contains(fmt.Sprint(queue.Derivation), "derived") {
		t.Errorf("got the rounds %+v and %q", queue.Rounds, queue.Derivation)
	}
	if w := must(trace.NewWriter(t.TempDir(), trace.WriterOptions{})); w.Append(s) == nil || w.Close() != nil {
		t.Error("a log took derived steps for captured ones")
	}
}

// Besides stock, busy has every job's steps while some arrive, evict and stay stuck, and gang a Job of Volcano's controller.
func TestRealCapturesAndTheirRerunsShowNoDifference(t *testing.T) {
	for _, name := range []string{"stock", "busy", "gang"} {
		log := must(trace.OpenLog("testdata/" + name))
		for _, summary := range log.Summaries() {
			s := must(derive.Session(t.Context(), must(log.Session(summary.ID))))
			again := must(scheduler.Prepare(scheduler.Following(s))).Run(scheduler.Options{}).Session
			if d := must(rerun.CompareSessions(t.Context(), s, again)); d.Steps != nil || !s.Check.Agrees() {
				t.Errorf("session %d of %s: %+v, %+v", s.ID, name, d.Steps, s.Check.Departure)
			}
		}
	}
}

// Nothing but the first table is spoilt, as the re-run goes the same way.
func TestAScoreThatDiffersIsNamedAndNotExplained(t *testing.T) {
	captured := stock()
	filter := captured.Events[firstOf(captured, trace.KindFilter)].Detail.(*trace.Filter)
	for i := range filter.Rows.Scores {
		filter.Rows.Scores[i] += float64(i + 1)
	}
	s := must(derive.Session(t.Context(), captured))
	at, departure := firstOf(s, trace.KindFilter), s.Check.Departure
	if departure == nil || departure.Event != at || !strings.Contains(departure.Captured, "node-1 scores") || !s.Table(at).TotalOnly() {
		t.Fatalf("got %+v, want step %d", departure, at)
	}
	if !strings.Contains(narrate.Event(s, at), "a re-run disagrees") || len(s.Origin.WarningsOf(cluster.WarnDiffers)) != 1 {
		t.Errorf("it says %q, and warns %q", narrate.Event(s, at), s.Origin.WarningTexts)
	}
	if !slices.ContainsFunc(s.Events[at+1:], func(e trace.Event) bool { return e.Kind == trace.KindFilter && e.Derived }) {
		t.Error("no later table is derived")
	}

	// The total is no plugin.
	answer := must(must(inspect.New(s, inspect.Options{})).ExplainPod(cluster.SplitName(s.Events[at].Pod)))
	if c := answer.Choice; c.Derived || len(c.Scorers) > 0 || len(c.Ranking) < 2 || len(c.Ranking[0].Scores) > 0 || strings.Contains(c.Reason, "total") {
		t.Errorf("got %+v", c)
	}
}

func TestNothingIsDerivedOnceTheyPart(t *testing.T) {
	captured := stock()
	group := captured.Input.Cluster.PodGroups().Named("lab/late").DeepCopy()
	group.Spec.Queue = "nowhere"
	captured.Input.Cluster = captured.Input.Cluster.Apply(cluster.Delta{Put: []cluster.Object{group}})
	history := derive.History(t.Context(), trace.NewMemory(captured))
	s := must(history.Events(captured.ID))
	if s.Check.Agrees() || slices.ContainsFunc(s.Events[s.Check.Departure.Event:], func(e trace.Event) bool { return e.Derived }) {
		t.Fatalf("got %+v", s.Check.Departure)
	}
	v := must(rerun.Verify(t.Context(), history, trace.NewList(history, s.Origin, trace.Range{}), func(int) {}))
	var said strings.Builder
	report.Verification(&said, report.Terminal{}, v)
	for _, want := range []string{"0 of 1 captured session", fmt.Sprint("first disagree at step ", s.Check.Departure.Event+1)} {
		if !v.OK || !strings.Contains(strings.Join(strings.Fields(said.String()), " "), want) {
			t.Errorf("want %q in:\n%s", want, &said)
		}
	}
}

func TestACaptureThatWasCutShortDoesNotDisagree(t *testing.T) {
	whole := stock()
	for end := whole.End(0); end < len(whole.Events); end++ {
		rest := trace.Event{Kind: trace.KindWarning, Depth: 1, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenRest}}
		cut := new(*whole)
		cut.Events = slices.Insert(slices.Clone(whole.Events[:end]), whole.End(0), rest)
		if s := must(derive.Session(t.Context(), cut)); !s.Check.Agrees() {
			t.Errorf("cut after %d steps: %+v", end, s.Check.Departure)
		}
	}
}

func TestTheRerunTakesTheCapturedNodeOfATie(t *testing.T) {
	for _, node := range []string{"node-2", "node-4"} {
		in, _, err := cluster.ReadFS(demo.FS, "gang-of-six.yaml")
		sim := simulation.Start(must(scheduler.Prepare(simulation.Reconcile(must(in, err)))))
		sim.Step(scheduler.Options{})
		in = sim.Step(scheduler.Options{}).Session.Input
		in.Follow = []cluster.Move{{Pod: "default/gang-worker-0", Node: node, Tie: true}}
		captured := must(scheduler.Prepare(in)).Run(scheduler.Options{}).Session
		warning := trace.Event{Kind: trace.KindWarning, Depth: 1, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenParts}}
		captured.Input.Follow, captured.Events = nil, slices.Insert(captured.Events, 1, warning)
		s := must(derive.Session(t.Context(), captured))
		if chosen := s.Events[firstOf(s, trace.KindChoice)].Node; chosen != node || !s.Check.Agrees() {
			t.Errorf("with %s for %s: %+v", chosen, node, s.Check.Departure)
		}
	}
}
