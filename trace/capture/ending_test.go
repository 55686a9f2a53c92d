//go:build linux && (amd64 || arm64)

package capture

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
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
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		survives("plugin "+sent.String(), func(t *testing.T) { r.signalPlugin(t, sent) })
	}
	for _, sent := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		survives("tracer "+sent.String(), func(t *testing.T) {
			tracer := r.start(t)
			captured, err := r.captureWhile(t, tracer, func(func()) {
				expectRefusal(t, r.scheduler.Pid, "is already traced by process")
				must(t, tracer.process.Process.Signal(sent))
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
			if !slices.Contains(partial.Origin.WarningCodes, cluster.WarnCutShort) {
				t.Errorf("half a session has only the warnings %q", partial.Origin.WarningTexts)
			}
		}
	})
	survives("pause spent", func(t *testing.T) {
		budget := ample
		budget.Pause = time.Millisecond
		expectEnding(t, r.capture(t, Request{Budget: budget}), probe.PauseSpent)
	})
}

func expectEnding(t *testing.T, captured *Capture, want probe.Ending) {
	t.Helper()
	if captured.Ending != want || captured.Paused <= 0 {
		t.Errorf("got %+v, want the ending %q and a pause", captured.Outcome, want)
	}
}

func (r *rig) signalPlugin(t *testing.T, sent syscall.Signal) {
	// A signal that the tests ignore, as under nohup, would be ignored by the plugin too.
	if signal.Ignored(sent) {
		signal.Notify(make(chan os.Signal, 1), sent)
	}
	scratch := t.TempDir()
	command := r.attachForLong(t, scratch)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, command.Start())
	r.awaitTracer(t)
	// With that, probes are known to be in place and being hit.
	r.bindCanary(t)
	must(t, syscall.Kill(-command.Process.Pid, sent))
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

// Another user may not read the process, and its own may not insert probes.
func TestMissingPermission(t *testing.T) {
	needRoot(t)
	dir, err := os.MkdirTemp("/tmp", "capture-test-") //nolint:usetesting // Another user must be able to enter it.
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777))
	install := func(name string) string {
		content, err := os.ReadFile(program(t, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o755))
		return filepath.Join(dir, name)
	}
	scheduler, plugin, pipe := install("vcdebug-scheduler"), install("kubectl-vcdebug"), filepath.Join(dir, "kubeconfig")
	must(t, syscall.Mkfifo(pipe, 0o644))
	const nobody = 65534
	as := func(user uint32, command *exec.Cmd) *exec.Cmd {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		return command
	}
	for _, owner := range []uint32{0, nobody} {
		pid := running(t, as(owner, exec.Command(scheduler, "--kubeconfig="+pipe, "--trace-dir="+dir)))
		attach := exec.Command(plugin, "attach", "--yes", "--no-compare", "--trace-out", dir, "--pid", strconv.Itoa(pid))
		expectOutput(t, as(nobody, attach), false, "run as root with the SYS_ADMIN and SYS_PTRACE capabilities")
		must(t, untouched(pid))
	}
}

func TestAKilledTracerIsReported(t *testing.T) {
	needRoot(t)
	t.Parallel()
	pid := waiting(t, program(t, "vcdebug-scheduler"))
	tracer, err := Start(t.Context(), pid)
	must(t, err)
	defer tracer.Close()
	wait := captureInBackground(t.Context(), tracer, ample)
	awaitProbes(t, pid)
	must(t, tracer.process.Process.Kill())
	if _, err := wait(); err == nil || !strings.Contains(err.Error(), "the tracer died (signal: killed)") {
		t.Errorf("got %v", err)
	}
	must(t, untouched(pid))
}

func TestTheProcessExitsDuringACapture(t *testing.T) {
	needRoot(t)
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
