//go:build linux && (amd64 || arm64)

package capture

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// BenchmarkPause captures one session of a full cluster with waiting gangs.
func BenchmarkPause(b *testing.B) {
	needRoot(b)
	for _, nodes := range []int{20, 500} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			cp := controlplane.New(b)
			must(b, cp.Load(b.Context(), scale.Build(scale.Stuck, nodes).Cluster))
			if os.Getenv(controlplane.VolcanoScheduler) != "" {
				b.Run("volcano", func(b *testing.B) {
					process, err := cp.StartVolcanoScheduler(profile.Default().HelmConfig)
					must(b, err)
					measurePause(b, process)
				})
			}
			b.Run("vcdebug", func(b *testing.B) {
				measurePause(b, startOwn(b, cp, profile.Default().HelmConfig, "--trace-dir="+b.TempDir()))
			})
		})
	}
}

func measurePause(b *testing.B, process *controlplane.Process) {
	defer process.Kill()
	budget := ample
	budget.Sessions = 1
	once := func() (probe.Outcome, int64) {
		tracer, err := Start(b.Context(), process.Pid)
		must(b, err)
		captured, err := tracer.Capture(b.Context(), Request{Budget: budget})
		tracer.Close()
		if must(b, err); captured.Ending != probe.Complete {
			b.Fatalf("got %+v", captured.Outcome)
		}
		return captured.Outcome, tracer.process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	}
	once() // This one waits for the scheduler to start.
	var longest, session, hits, peak float64
	for b.Loop() {
		outcome, kilobytes := once()
		session, longest = session+outcome.Paused.Seconds(), max(longest, outcome.LongestPause.Seconds())
		hits, peak = hits+float64(outcome.Hits), max(peak, float64(kilobytes)/1024)
	}
	b.ReportMetric(longest, "s/longest")
	b.ReportMetric(session/float64(b.N), "s/session")
	b.ReportMetric(hits/float64(b.N), "hits/session")
	b.ReportMetric(peak, "tracer-MiB")
}
