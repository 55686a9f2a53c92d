//go:build linux && (amd64 || arm64)

package capture

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// BenchmarkPause captures one session of a full cluster with waiting gangs.
func BenchmarkPause(b *testing.B) {
	needRoot(b)
	for _, nodes := range []int{20, 500} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			cp := controlplane.New(b)
			c := scale.Build(scale.Stuck, nodes).Cluster
			must(b, cp.Load(b.Context(), c))
			pod, _ := lists.Find(slices.Collect(c.Pods().All()), (*cluster.Pod).Waiting)
			stuck := pod.Annotations[cluster.GroupAnnotation]
			if os.Getenv(controlplane.VolcanoScheduler) != "" {
				b.Run("volcano", func(b *testing.B) {
					process, err := cp.StartVolcanoScheduler(profile.Default().HelmConfig)
					must(b, err)
					measurePause(b, process, stuck)
				})
			}
			b.Run("vcdebug", func(b *testing.B) {
				measurePause(b, startOwn(b, cp, profile.Default().HelmConfig, "--trace-dir="+b.TempDir()), stuck)
			})
		})
	}
}

func measurePause(b *testing.B, process *controlplane.Process, stuck string) {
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
	b.ReportMetric(pauseWhileWaiting(b, process, "absent"), "ms/absent-job")
	b.ReportMetric(pauseWhileWaiting(b, process, stuck), "ms/stuck-job")
}

// pauseWhileWaiting returns the milliseconds that a session is paused for, but for the first.
func pauseWhileWaiting(b *testing.B, process *controlplane.Process, job string) float64 {
	const sessions = 6
	tracer, err := Start(b.Context(), process.Pid)
	must(b, err)
	defer tracer.Close()
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var first, last Progress
	_, err = tracer.Capture(ctx, Request{Budget: ample, Until: job, Waiting: func(p Progress) {
		if p.Sessions <= 2 {
			first = p
		} else if last = p; p.Sessions >= sessions+2 {
			stop()
		}
	}})
	must(b, err)
	return (last.Paused - first.Paused).Seconds() * 1000 / float64(last.Sessions-first.Sessions)
}
