//go:build linux && (amd64 || arm64)

package capture

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

var killRounds = flag.Int("kill-rounds", 1, "how often TestKill tries each victim at each moment")

// attachment is a plugin and its tracer, at work on a scheduler.
type attachment struct {
	scheduler int
	plugin    *exec.Cmd
	tracer    *os.Process
}

// moments each return when an attachment has come so far. They add some
// chance, so that rounds differ.
var moments = map[string]func(*testing.T, attachment){
	"attaching": func(t *testing.T, a attachment) {
		spin(t, "a probe is inserted", func() bool { return holdsProbe(a.tracer.Pid) })
		if rand.N(2) == 0 {
			spin(t, "a thread is seized", func() bool { return tracerOf(a.scheduler) != 0 })
		}
	},
	"during a session":                 duringASession,
	"between sessions":                 betweenSessions,
	whileWaiting + " during a session": duringASession,
	whileWaiting + " between sessions": betweenSessions,
	"detaching": func(t *testing.T, a attachment) {
		a.awaitQuiet(t)
		spin(t, "it is held", func() bool { return held(a.scheduler) })
		must(t, a.tracer.Signal(syscall.SIGTERM))
		time.Sleep(rand.N(time.Millisecond << rand.N(5)))
	},
}

// whileWaiting begins the moments of a capture whose terms are never met, though their job is there.
const whileWaiting = "waiting"

func duringASession(t *testing.T, a attachment) {
	a.awaitQuiet(t)
	for range 1 + rand.N(5) {
		spin(t, "it runs", func() bool { return !held(a.scheduler) })
		spin(t, "it is held", func() bool { return held(a.scheduler) })
	}
}

func betweenSessions(t *testing.T, a attachment) {
	a.awaitQuiet(t)
	time.Sleep(rand.N(100 * time.Millisecond))
}

func TestKill(t *testing.T) {
	eachScheduler(t, func(t *testing.T, r *rig) {
		for moment, reach := range moments {
			for _, victim := range []string{"tracer", "plugin", "both"} {
				for range *killRounds {
					t.Run(victim+" "+moment, func(t *testing.T) {
						a := r.startAttachment(t, strings.HasPrefix(moment, whileWaiting))
						reach(t, a)
						a.kill(t, victim)
						r.stillSchedules(t)
					})
				}
			}
		}
	})
}

func (r *rig) startAttachment(t *testing.T, waits bool) attachment {
	a := attachment{scheduler: r.scheduler.Pid, plugin: r.attachForLong(t, t.TempDir())}
	if waits {
		a.plugin.Args = append(a.plugin.Args, "--until=job=greedy commit")
	}
	must(t, a.plugin.Start())
	t.Cleanup(func() {
		_ = a.plugin.Process.Kill()
		_ = a.plugin.Wait()
	})
	spin(t, "the tracer starts", func() bool {
		a.tracer = childOf(a.plugin.Process.Pid)
		return a.tracer != nil
	})
	return a
}

// kill returns when the tracer has gone, as it does after the plugin.
func (a attachment) kill(t *testing.T, victim string) {
	if victim != "plugin" {
		// One that was detaching may have got there first.
		if err := a.tracer.Kill(); !errors.Is(err, os.ErrProcessDone) {
			must(t, err)
		}
	}
	if victim != "tracer" {
		must(t, a.plugin.Process.Kill())
	}
	if a.plugin.Wait() == nil {
		t.Error("the plugin reported success")
	}
	spin(t, "the tracer ends", func() bool {
		return !slices.ContainsFunc(threadStates(a.tracer.Pid), func(state byte) bool { return state != 'Z' })
	})
}

// awaitQuiet waits until the scheduler is traced, and has not been held for a while.
func (a attachment) awaitQuiet(t *testing.T) {
	since := time.Now()
	spin(t, "it is between sessions", func() bool {
		if tracerOf(a.scheduler) == 0 || held(a.scheduler) {
			since = time.Now()
		}
		return time.Since(since) > 50*time.Millisecond
	})
}

// spin waits for a state that may last less than a millisecond.
func spin(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for deadline := time.Now().Add(controlplane.Timeout); !reached(); time.Sleep(50 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// statFields returns, for each matching stat file, what follows the command's name.
func statFields(pattern string) map[string][]string {
	paths, _ := filepath.Glob(pattern)
	all := map[string][]string{}
	for _, path := range paths {
		if stat, _ := os.ReadFile(path); len(stat) > 0 {
			all[filepath.Base(filepath.Dir(path))] = strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		}
	}
	return all
}

func threadStates(pid int) (states []byte) {
	for _, fields := range statFields(fmt.Sprintf("/proc/%d/task/*/stat", pid)) {
		states = append(states, fields[0][0])
	}
	return states
}

// held reports whether a tracer has stopped a thread.
func held(pid int) bool { return slices.Contains(threadStates(pid), 't') }

// childOf returns the tracer among a plugin's children, or nil.
func childOf(parent int) *os.Process {
	for id, fields := range statFields("/proc/[0-9]*/stat") {
		if fields[1] != strconv.Itoa(parent) {
			continue
		}
		if args, _ := os.ReadFile("/proc/" + id + "/cmdline"); strings.Contains(string(args), TracerCommand) {
			pid, _ := strconv.Atoi(id)
			child, _ := os.FindProcess(pid)
			return child
		}
	}
	return nil
}

func holdsProbe(pid int) bool {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return slices.ContainsFunc(files, func(file string) bool {
		target, _ := os.Readlink(file)
		return strings.Contains(target, "perf_event")
	})
}
