//go:build linux && (amd64 || arm64)

package probe_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// tracerCommand makes the test's program a tracer that can be killed. Its
// arguments are a process and the budget of paused time.
const tracerCommand = "trace"

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == tracerCommand {
		pid, _ := strconv.Atoi(os.Args[2])
		pause, _ := time.ParseDuration(os.Args[3])
		fmt.Println(traceForEver(pid, pause))
		return
	}
	m.Run()
}

// traceForEver prints a line when it is about to attach, and one at the first hit.
func traceForEver(pid int, pause time.Duration) (probe.Outcome, error) {
	r, hit := &recorder{}, false
	r.probes = []probe.Probe{
		probe.Entry("main.inspect", probe.Always, func(struct{}) {
			if !hit {
				fmt.Println("hit")
			}
			hit = true
		}),
		probe.Return("main.inspect", probe.Always, func(struct{}) {}).HoldingAll(),
	}
	process, err := probe.Open(pid, r.table(""))
	if err != nil {
		return probe.Outcome{}, err
	}
	defer process.Close()
	fmt.Println("attaching")
	return process.Trace(context.Background(), r, probe.Budget{Sessions: 1, Hits: 1 << 30, Pause: pause, Timeout: time.Hour})
}

func startTracer(t *testing.T, of *program, pause time.Duration) *program {
	tracer := start(t, exec.Command(os.Args[0], tracerCommand, strconv.Itoa(of.Process.Pid), pause.String()))
	tracer.expect(t, "attaching")
	return tracer
}

// program is a process that is talked to by lines.
type program struct {
	*exec.Cmd
	input, output *os.File
	lines         *bufio.Reader
}

const patience = 2 * time.Minute

func start(t *testing.T, command *exec.Cmd) *program {
	p := &program{Cmd: command}
	stdin, input, err := os.Pipe()
	must(t, err)
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	must(t, err)
	defer stdout.Close()
	p.input, p.output, p.lines = input, output, bufio.NewReader(output)
	p.Stdin, p.Stdout, p.Stderr = stdin, stdout, os.Stderr
	must(t, p.Start())
	t.Cleanup(p.kill)
	return p
}

func (p *program) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
	_ = p.input.Close()
	_ = p.output.Close()
}

func (p *program) expect(t *testing.T, want string) {
	t.Helper()
	must(t, p.output.SetReadDeadline(time.Now().Add(patience)))
	if line, err := p.lines.ReadString('\n'); !strings.Contains(line, want) {
		t.Fatalf("got %q (%v), want %q", line, err, want)
	}
}

// works has the target go through the probed function and a garbage
// collection, which needs every thread.
func (p *program) works(t *testing.T) {
	t.Helper()
	fmt.Fprintln(p.input)
	p.expect(t, "working")
}

func (p *program) awaitStatus(t *testing.T, want string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
		if strings.Contains(string(status), want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("want %q in:\n%s", want, status)
		}
	}
}

const untraced = "TracerPid:\t0\n"

func TestAKilledTracerLeavesTheProcessWorking(t *testing.T) {
	target := startTarget(t, "busy")
	for range 30 {
		tracer := startTracer(t, target, time.Hour)
		// From before the first probe to after many hits.
		time.Sleep(rand.N(100 * time.Microsecond << rand.N(11)))
		tracer.kill()
		target.awaitStatus(t, untraced)
		target.works(t)
	}
}

func TestAStoppedTracerIsKilledWhenItsBudgetIsSpent(t *testing.T) {
	target := startTarget(t, "busy")
	tracer := startTracer(t, target, 3*time.Second)
	tracer.expect(t, "hit")
	must(t, tracer.Process.Signal(syscall.SIGSTOP))
	target.awaitStatus(t, untraced)
	target.works(t)
	if err := tracer.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("the tracer ended with %v", err)
	}
}

func TestALeaderIsLetGoInTimeWhateverTheBudget(t *testing.T) {
	target := start(t, exec.Command(buildTarget(t), "busy", "--leader-elect-renew-deadline=4s"))
	target.expect(t, "ready")
	tracer := startTracer(t, target, time.Hour)
	tracer.expect(t, "hit")
	must(t, tracer.Process.Signal(syscall.SIGSTOP))
	target.awaitStatus(t, untraced)
	target.works(t)
}

func TestSignalsReachATracedProcess(t *testing.T) {
	target := startTarget(t, "busy")
	tracer := startTracer(t, target, time.Hour)
	tracer.expect(t, "hit")

	must(t, target.Process.Signal(syscall.SIGSTOP))
	must(t, target.Process.Signal(syscall.SIGCONT))
	target.works(t)

	// Whoever stopped it wants it stopped, also once the tracer has gone.
	must(t, target.Process.Signal(syscall.SIGSTOP))
	time.Sleep(100 * time.Millisecond)
	tracer.kill()
	target.awaitStatus(t, "T (stopped)")
	must(t, target.Process.Signal(syscall.SIGCONT))
	target.works(t)

	tracer = startTracer(t, target, time.Hour)
	tracer.expect(t, "hit")
	must(t, target.Process.Signal(syscall.SIGTERM))
	tracer.expect(t, string(probe.Exited))
	if err := target.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the process ended with %v", err)
	}
}

func TestNoHitIsMissedOrDoubledWhileThreadsComeAndGo(t *testing.T) {
	target := startTarget(t, "busy")
	r, last := &recorder{}, -1
	r.probes = []probe.Probe{probe.Entry("main.inspect", probe.Always, func(args struct{ Round int }) {
		if last >= 0 && args.Round != last+1 {
			peek.Fail("round %d follows round %d", args.Round, last)
		}
		r.finished, last = r.finished+1, args.Round
	})}
	process, err := probe.Open(target.Process.Pid, r.table(""))
	must(t, err)
	defer process.Close()
	outcome, err := process.Trace(t.Context(), r, probe.Budget{Sessions: 300, Hits: 1000, Pause: time.Hour, Timeout: patience})
	if must(t, err); outcome.Ending != probe.Complete {
		t.Errorf("got %+v", outcome)
	}
	target.awaitStatus(t, untraced)
	target.works(t)
}
