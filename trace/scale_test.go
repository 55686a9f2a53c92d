package trace_test

import (
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func prepare(tb testing.TB, workload scale.Workload, nodes int) *scheduler.Scheduler {
	tb.Helper()
	s, err := scheduler.Prepare(scale.Build(workload, nodes))
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func TestAPlacementCostsUnder500Bytes(t *testing.T) {
	result := prepare(t, scale.Burst, 1000).Run(scheduler.Options{})
	if result.Session.Abridged || len(result.Binds) != 10_000 {
		t.Fatalf("%d binds, abridged: %v", len(result.Binds), result.Session.Abridged)
	}
	size := len(trace.EncodeEvents(result.Session)) / len(result.Binds)
	if t.Logf("%d bytes a placement", size); size >= 500 {
		t.Fail()
	}
}

func TestAStuckClusterCostsUnder100BytesASession(t *testing.T) {
	w, err := trace.NewWriter(t.TempDir(), trace.WriterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	s := prepare(t, scale.Stuck, 100)
	record := func() int64 {
		in, before := s.Input(), w.Stats().Written
		in.Now = in.Now.Add(time.Second + time.Nanosecond)
		if s, err = s.Fork(in); err != nil {
			t.Fatal(err)
		}
		if err := w.Append(s.Run(scheduler.Options{}).Session); err != nil {
			t.Fatal(err)
		}
		return w.Stats().Written - before
	}
	record()
	size := max(record(), record(), record())
	if t.Logf("%d bytes a session", size); size >= 100 {
		t.Fail()
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

// BenchmarkEncodeEvents sets encoding beside the session that it is part of.
func BenchmarkEncodeEvents(b *testing.B) {
	for _, workload := range scale.Workloads() {
		nodes := 1000
		if workload == scale.Stuck {
			nodes = 5000
		}
		b.Run(string(workload), func(b *testing.B) {
			s := prepare(b, workload, nodes)
			session := s.Run(scheduler.Options{}).Session
			b.Run("run", func(b *testing.B) {
				for b.Loop() {
					s.Run(scheduler.Options{})
				}
			})
			b.Run("encode", func(b *testing.B) {
				size := 0
				for b.Loop() {
					size = len(trace.EncodeEvents(session))
				}
				b.ReportMetric(float64(size), "bytes")
				b.ReportMetric(float64(len(session.Events)), "events")
			})
		})
	}
}
