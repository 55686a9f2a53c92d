package scheduler_test

import (
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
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
