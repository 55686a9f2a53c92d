//go:build linux && (amd64 || arm64)

package capture

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/internal/capture/probe"
)

// testEndings ends a capture in every way that the scheduler must survive.
func (r *rig) testEndings(t *testing.T) {
	survives := func(name string, end func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			end(t)
			r.stillSchedules(t)
		})
	}
	// A terminal signals the whole process group, and so does this.
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		survives("plugin "+signal.String(), func(t *testing.T) { r.signalPlugin(t, signal) })
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		survives("tracer "+signal.String(), func(t *testing.T) {
			tracer := r.start(t)
			captured, err := r.captureWhile(t, tracer, func(func()) {
				expectRefusal(t, r.scheduler.Pid, "is already traced by process")
				must(t, tracer.process.Process.Signal(signal))
			})
			must(t, err)
			expectEnding(t, captured, probe.Interrupted)
		})
	}
	survives("panic", func(t *testing.T) {
		t.Setenv(panicVariable, "1")
		captured := r.capture(t, Request{Budget: ample})
		if expectEnding(t, captured, probe.Failed); captured.Failure != "panic: as the test asked" {
			t.Errorf("got the failure %q", captured.Failure)
		}
	})
	survives("deadline", func(t *testing.T) {
		budget := ample
		budget.Timeout = 400 * time.Millisecond
		expectEnding(t, r.capture(t, Request{Budget: budget}), probe.TimedOut)
	})
	survives("hits spent", func(t *testing.T) {
		budget := ample
		budget.Hits = 5
		captured := r.capture(t, Request{Budget: budget})
		if expectEnding(t, captured, probe.HitsSpent); captured.Hits != 5 || len(captured.Sessions) == 0 {
			t.Errorf("got %d hits and %d sessions", captured.Hits, len(captured.Sessions))
		}
		for _, partial := range captured.Sessions[captured.Whole:] {
			if !strings.Contains(strings.Join(partial.Origin.Warnings, " "), "went on unseen") {
				t.Errorf("half a session has only the warnings %q", partial.Origin.Warnings)
			}
		}
	})
	survives("pause spent", func(t *testing.T) {
		tracer, budget := r.start(t), ample
		budget.Pause = time.Millisecond
		if _, err := tracer.Capture(t.Context(), Request{Budget: budget}); err == nil || !strings.Contains(err.Error(), "--max-pause") {
			t.Fatalf("got %v, want a refusal to attach", err)
		}
		// As if the estimate had been wrong.
		tracer.Target.AttachPause = 0
		captured, err := tracer.Capture(t.Context(), Request{Budget: budget})
		must(t, err)
		expectEnding(t, captured, probe.PauseSpent)
	})
}

func expectEnding(t *testing.T, captured *Capture, want probe.Ending) {
	t.Helper()
	if captured.Ending != want || captured.Paused <= 0 {
		t.Errorf("got %+v, want the ending %q and a pause", captured.Outcome, want)
	}
}

func (r *rig) signalPlugin(t *testing.T, signal syscall.Signal) {
	dir, scratch := filepath.Join(t.TempDir(), "trace"), t.TempDir()
	command := r.attach(t, "--yes", "--no-compare", "--sessions=1000000", "--max-hits=100000000", "--timeout=10m", "--trace-out", dir)
	command.Env, command.SysProcAttr = append(command.Env, "TMPDIR="+scratch), &syscall.SysProcAttr{Setpgid: true}
	must(t, command.Start())
	r.awaitTracer(t)
	// With that, breakpoints are known to be in place and being hit.
	r.bindCanary(t)
	must(t, syscall.Kill(-command.Process.Pid, signal))
	if command.Wait() == nil {
		t.Error("the plugin reported success")
	}
	r.await(t, func() error {
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			return errors.New(left[0].Name() + " was left behind")
		}
		return nil
	})
}

func expectRefusal(t *testing.T, pid int, want string) {
	t.Helper()
	tracer, err := Start(t.Context(), pid)
	if err == nil {
		tracer.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// waiting starts a scheduler that waits for its kubeconfig, and so reaches no
// session. The file is a pipe that nobody writes to.
func waiting(t *testing.T, path string) int {
	t.Helper()
	pipe := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, syscall.Mkfifo(pipe, 0o600))
	return running(t, exec.Command(path, "--kubeconfig="+pipe, "--trace-dir="+t.TempDir()))
}

func running(t *testing.T, command *exec.Cmd) int {
	t.Helper()
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command.Process.Pid
}

func TestRefusalsLeaveTheProcessUntouched(t *testing.T) {
	t.Parallel()
	stripped := filepath.Join(t.TempDir(), "stripped")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", stripped, "../../cmd/vcdebug-scheduler").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for want, pid := range map[string]int{
		"is stripped of its debug information":  waiting(t, stripped),
		"not vc-scheduler or vcdebug-scheduler": running(t, exec.Command("sleep", "600")),
	} {
		expectRefusal(t, pid, want)
		must(t, untouched(pid))
	}
	// Linux hands out no higher ID.
	expectRefusal(t, 1<<22+1, "there is no process")
}

// A process whose file its user cannot read may not be traced by that user,
// and root's may not be traced by another.
func TestMissingPermission(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "capture-test-") //nolint:usetesting // Another user must be able to enter it.
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	install := func(name string, mode os.FileMode) string {
		content, err := os.ReadFile(program(t, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), content, mode))
		return filepath.Join(dir, name)
	}
	pid := waiting(t, install("vcdebug-scheduler", 0o111))
	command := exec.Command(install("kubectl-vcdebug", 0o755), "attach", "--yes", "--trace-out", dir, "--pid", strconv.Itoa(pid))
	if os.Geteuid() == 0 {
		const nobody = 65534
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := command.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "SYS_PTRACE") || tracerOf(pid) != 0 {
		t.Errorf("got %v: %s", err, output)
	}
}

func TestBreakpointsOfAKilledTracerAreRemoved(t *testing.T) {
	t.Parallel()
	pid := waiting(t, program(t, "vcdebug-scheduler"))
	tracer, err := Start(t.Context(), pid)
	must(t, err)
	defer tracer.Close()
	wait := captureInBackground(t.Context(), tracer, ample)
	awaitProbes(t, pid)
	must(t, tracer.process.Process.Kill())
	if _, err := wait(); err == nil || !strings.Contains(err.Error(), "were removed") {
		t.Errorf("got %v", err)
	}
	must(t, untouched(pid))
}

func TestTheProcessExitsDuringACapture(t *testing.T) {
	t.Parallel()
	pid := waiting(t, program(t, "vcdebug-scheduler"))
	tracer, err := Start(t.Context(), pid)
	must(t, err)
	defer tracer.Close()
	wait := captureInBackground(t.Context(), tracer, ample)
	awaitProbes(t, pid)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	captured, err := wait()
	must(t, err)
	expectEnding(t, captured, probe.Exited)
}
