package scheduler_test

import (
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

var now = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func parse(tb testing.TB, manifests string) cluster.Input {
	tb.Helper()
	in, _, err := cluster.Parse("test", []byte(manifests))
	must(tb, err)
	in.Now = now
	return in
}

func prepare(tb testing.TB, in cluster.Input) *scheduler.Scheduler {
	tb.Helper()
	s, err := scheduler.Prepare(in)
	must(tb, err)
	return s
}

func run(tb testing.TB, in cluster.Input) *scheduler.Result {
	tb.Helper()
	return prepare(tb, in).Run(scheduler.Options{})
}

// details yields the details of one type that a session recorded, each with its event.
func details[T trace.Detail](r *scheduler.Result) iter.Seq2[*trace.Event, T] {
	return func(yield func(*trace.Event, T) bool) {
		for i := range r.Session.Events {
			if detail, ok := r.Session.Events[i].Detail.(T); ok && !yield(&r.Session.Events[i], detail) {
				return
			}
		}
	}
}

// outcome writes a session's decisions on one line, as in "a-0→n1 b-0⇢n2 c-0✗".
func outcome(r *scheduler.Result) string {
	var words []string
	for _, bind := range r.Binds {
		words = append(words, bind.Pod.Name+"→"+bind.Node)
	}
	for _, promise := range r.Pipelined {
		words = append(words, promise.Pod.Name+"⇢"+promise.Node)
	}
	for _, eviction := range r.Evictions {
		words = append(words, eviction.Pod.Name+"✗")
	}
	return strings.Join(words, " ")
}

func expect[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// tableOf returns the first table that a pod of the namespace default was tested in.
func tableOf(tb testing.TB, r *scheduler.Result, pod string) *trace.Table {
	tb.Helper()
	at := slices.IndexFunc(r.Session.Events, func(e trace.Event) bool { return e.Kind == trace.KindFilter && e.Pod == "default/"+pod })
	if at < 0 {
		tb.Fatalf("no node was tested for %s", pod)
	}
	return r.Session.Table(at)
}

// refusalsOf returns, for each node in turn, the code and subject of its first reason, or "".
func refusalsOf(table *trace.Table) (reasons []string) {
	for _, row := range table.Rows {
		reason := ""
		if len(row.Refusal) > 0 {
			reason = strings.TrimSpace(string(row.Refusal[0].Code) + " " + row.Refusal[0].Subject)
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

// columnOf returns each node's score by one scorer.
func columnOf(tb testing.TB, table *trace.Table, scorer string) (scores []float64) {
	tb.Helper()
	at := slices.Index(table.Scorers, scorer)
	if at < 0 {
		tb.Fatalf("%s is not among the scorers %v", scorer, table.Scorers)
	}
	for _, row := range table.Rows {
		scores = append(scores, row.Scores[at])
	}
	return scores
}

// rejectionsAt lists the rejections at one point, as "plugin Code subject".
func rejectionsAt(r *scheduler.Result, point trace.Point) (rejections []string) {
	for _, e := range r.Session.Events {
		for _, v := range e.Verdicts {
			if e.Point == point && v.Outcome == trace.Reject {
				rejections = append(rejections, strings.TrimSpace(v.Plugin+" "+string(v.Code)+" "+v.Subject))
			}
		}
	}
	return rejections
}

func warningsOf(r *scheduler.Result) (warnings []string) {
	for _, w := range details[*trace.Warning](r) {
		warnings = append(warnings, strings.TrimSpace(string(w.Code)+" "+w.Subject))
	}
	return warnings
}
