package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

func TestLostSessionsKeepTheirNumbersOverARestart(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica().start()
	p.awaitMetric("vcdebug_trace_sessions_total", 1)
	p.limitFiles(1)
	p.awaitMetric("vcdebug_trace_lost_sessions_total", 10)
	lost := uint64(p.metric("vcdebug_trace_lost_sessions_total"))
	p.process.Kill()

	p.start().awaitNote(trace.NoteGap, "the previous writer could not write")
	p.awaitMetric("vcdebug_trace_sessions_total", 1)
	p.finish()
	if !slices.ContainsFunc(p.log().Notes(), func(n trace.Note) bool { return n.Missing >= lost }) {
		t.Errorf("%d sessions were lost, and the notes are %+v", lost, p.log().Notes())
	}
}

// onVolume puts the replica's trace on a file system of the given size. It is
// mounted in a user namespace, which needs no root, and lasts as long as the test.
func (p *replica) onVolume(size int) *replica {
	p.Helper()
	const script = `mount -t tmpfs -o size="$1" volume "$2" && echo && exec cat`
	holder := exec.CommandContext(p.Context(), "unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh", fmt.Sprint(size), p.volume)
	var complaint strings.Builder
	holder.Stderr = &complaint
	_, inputErr := holder.StdinPipe()
	mounted, outputErr := holder.StdoutPipe()
	p.check(errors.Join(inputErr, outputErr, holder.Start()))
	p.Cleanup(func() { _ = holder.Wait() }) // The test's context has killed it.
	if _, err := mounted.Read(make([]byte, 1)); err != nil {
		p.Skipf("this system allows no mount in a user namespace: %v: %s", holder.Wait(), &complaint)
	}
	p.volume = fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, p.volume)
	return p
}

// fillVolume takes all the room that is left, as another program might.
func (p *replica) fillVolume(name string) {
	p.Helper()
	file, err := os.OpenFile(filepath.Join(p.traceDir(), name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	p.check(err)
	defer file.Close()
	for err == nil {
		_, err = file.Write(noise(4 << 10))
	}
	if !errors.Is(err, unix.ENOSPC) {
		p.Fatal(err)
	}
}

// record makes the replica write that many more bytes.
func (p *replica) record(bytes float64) {
	p.Helper()
	const written = "vcdebug_trace_written_bytes_total"
	goal := p.metric(written) + bytes
	p.until("the trace has grown", func() error {
		p.stir()
		p.pass(2)
		return same(min(p.metric(written), goal), goal)
	})
}

func TestFullVolumeGivesUpItsOldestSegments(t *testing.T) {
	const size = 160 << 10
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica().onVolume(size).start()
	p.record(size * 3 / 2)
	r.check(same(p.metric("vcdebug_trace_failing"), 0))

	// So it does after a restart with no byte to spare.
	p.process.Kill()
	p.fillVolume("core")
	job := gang{name: "job", pods: 2, cpus: 1}
	r.apply(job.yaml())
	p.start().awaitResult("lab/job-worker-1 ")
	p.record(size / 2)
	p.finish()

	log := p.log()
	if full := oneHas(p.notes(trace.NoteGap), "no space") == nil; full || log.Summaries()[0].ID == 1 || len(log.Damage()) > 0 {
		t.Errorf("the trace begins with %d, has the gaps %q and the damage %v", log.Summaries()[0].ID, p.notes(trace.NoteGap), log.Damage())
	}
	_, err := os.Stat(filepath.Join(p.traceDir(), "core"))
	r.check(err)
}

func TestHistoryOutlastsAProgramThatFillsTheVolume(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica().onVolume(1 << 20).start()
	for p.metric("vcdebug_trace_segments") < 5 {
		p.record(1)
	}
	before := p.log().Summaries()
	r.until("whatever is freed has been taken for long enough", func() error {
		p.fillVolume("log")
		p.stir()
		return same(min(p.metric("vcdebug_trace_lost_sessions_total"), 100), 100)
	})
	if kept := p.log().Summaries(); len(kept) == 0 || kept[0].ID > before[len(before)-1].ID {
		t.Errorf("nothing is left of sessions 1 to %d", before[len(before)-1].ID)
	}

	r.check(os.Remove(filepath.Join(p.traceDir(), "log")))
	p.awaitNote(trace.NoteGap, "no space left")
	r.until("the failure is over", func() error { return same(p.metric("vcdebug_trace_failing"), 0) })
	p.finish()
}
