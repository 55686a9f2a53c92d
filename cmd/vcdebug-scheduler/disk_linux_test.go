package main

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/vcdebug/vcdebug/trace"
)

// limitFiles makes the replica's writes fail past size, as on a full disk.
func (p *replica) limitFiles(size uint64) {
	p.Helper()
	var limit unix.Rlimit
	p.check(unix.Prlimit(p.process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(size, limit.Max)
	p.check(unix.Prlimit(p.process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func TestFullDiskDoesNotStopScheduling(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b")
	p := r.newReplica().start()
	p.awaitMetric("vcdebug_trace_sessions_total", 1)

	p.limitFiles(1)
	p.awaitMetric("vcdebug_trace_failing", 1)
	unrecorded := gang{name: "unrecorded", pods: 2, cpus: 1}
	r.apply(unrecorded.yaml())
	r.awaitRunning(unrecorded)
	p.awaitMetric("vcdebug_trace_lost_sessions_total", 1)
	status, err := p.client().Status(t.Context())
	r.check(err)
	r.check(has(status.TraceError, "file too large"))

	p.limitFiles(unix.RLIM_INFINITY)
	p.awaitNote(trace.NoteGap, "file too large")
	recorded := gang{name: "recorded", pods: 2, cpus: 1}
	r.apply(recorded.yaml())
	p.awaitResult("lab/recorded-worker-1 ")
	r.until("the failure is over", func() error { return same(p.metric("vcdebug_trace_failing"), 0) })
	p.finish()
}
