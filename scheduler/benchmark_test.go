package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// BenchmarkSession times a session until its events are encoded. `make bench`
// sets the same figures beside Volcano's.
func BenchmarkSession(b *testing.B) {
	for _, workload := range scale.Workloads() {
		for _, nodes := range []int{500, 1000, 5000} {
			b.Run(fmt.Sprintf("%s/%d", workload, nodes), func(b *testing.B) {
				s := prepare(b, scale.Build(workload, nodes))
				b.Run("traced", func(b *testing.B) {
					for b.Loop() {
						b.ReportMetric(float64(len(trace.EncodeEvents(s.Run(scheduler.Options{}).Session))), "trace-bytes")
					}
				})
				b.Run("untraced", func(b *testing.B) {
					for b.Loop() {
						s.Run(scheduler.Options{Untraced: true})
					}
				})
			})
		}
	}
}

func BenchmarkPrepare(b *testing.B) {
	in := scale.Build(scale.Stuck, 5000)
	for b.Loop() {
		prepare(b, in)
	}
}

func BenchmarkProbe(b *testing.B) {
	s := prepare(b, scale.Build(scale.Stuck, 5000))
	for b.Loop() {
		s.Probe(func(string) bool { return true })
	}
}
