package inspect_test

import (
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
)

// BenchmarkStuck sets one answer and all answers beside the session itself.
func BenchmarkStuck(b *testing.B) {
	input := scale.Build(scale.Stuck, 5000)
	s, err := scheduler.Prepare(input)
	if err != nil {
		b.Fatal(err)
	}
	session := s.Run(scheduler.Options{}).Session
	session.Origin.Kind = cluster.FromFiles
	namespace, name := scale.LastJob(input)
	fresh := func(b *testing.B) *inspect.Inspector {
		in, err := inspect.New(session, inspect.Options{Scheduler: s})
		if err != nil {
			b.Fatal(err)
		}
		return in
	}
	b.Run("session", func(b *testing.B) {
		for b.Loop() {
			s.Run(scheduler.Options{})
		}
	})
	b.Run("explain", func(b *testing.B) {
		for b.Loop() {
			explainJob(b, fresh(b), namespace+"/"+name)
		}
	})
	b.Run("pending", func(b *testing.B) {
		for b.Loop() {
			in := fresh(b)
			in.Diagnose(in.Waiting()...)
		}
	})
}
