//go:build linux && (amd64 || arm64)

package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func procPath(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// status is one thread's /proc status file.
type status map[string]string

func readStatus(path string) (status, error) {
	content, err := os.ReadFile(path)
	fields := status{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimSpace(value)
	}
	return fields, err
}

// threadStatuses leaves out the threads that end while it reads.
func threadStatuses(pid int) []status {
	paths, _ := filepath.Glob(procPath(pid, "task/*/status")) // The pattern is well formed.
	var statuses []status
	for _, path := range paths {
		if s, err := readStatus(path); err == nil {
			statuses = append(statuses, s)
		}
	}
	return statuses
}

// checkAttachable says why Delve could not, or should not, attach.
func checkAttachable(pid int) error {
	leader, err := readStatus(procPath(pid, "status"))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ESRCH):
		return fmt.Errorf("there is no process %d here; from another container, share the scheduler's process namespace (kubectl debug --target)", pid)
	case err != nil:
		return err
	case leader["Tgid"] != strconv.Itoa(pid):
		return fmt.Errorf("%d is a thread of process %s: give the process's ID", pid, leader["Tgid"])
	}
	for _, thread := range threadStatuses(pid) {
		if tracer := thread["TracerPid"]; tracer != "0" {
			return fmt.Errorf("process %d is already traced by process %s, and can have only one tracer", pid, tracer)
		}
	}
	switch state := leader["State"]; {
	case strings.HasPrefix(state, "T"), strings.HasPrefix(state, "t"):
		return fmt.Errorf("process %d is stopped, so it runs no sessions", pid)
	case strings.HasPrefix(state, "Z"):
		return fmt.Errorf("process %d has exited", pid)
	}
	// Delve stops threads with signals, which SYS_PTRACE alone does not allow.
	if errors.Is(syscall.Kill(pid, 0), syscall.EPERM) {
		return notPermitted(pid)
	}
	return nil
}

// openMemory needs the same permission as attaching, and leaves the process
// alone. The file stays tied to the process even if its ID is used again.
func openMemory(pid, mode int) (*os.File, error) {
	memory, err := os.OpenFile(procPath(pid, "mem"), mode, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, notPermitted(pid)
	}
	return memory, err
}

func notPermitted(pid int) error {
	return fmt.Errorf("not permitted to trace process %d: run as root with the SYS_PTRACE and KILL capabilities (kubectl debug --profile=general), "+
		"and see whether kernel.yama.ptrace_scope or a security profile forbids ptrace", pid)
}

// electionArgs returns the arguments about leader election, each as
// --name=value. The others may hold secrets.
func electionArgs(pid int) []string {
	content, _ := os.ReadFile(procPath(pid, "cmdline")) // Without them, the defaults are assumed.
	args := strings.Split(string(bytes.TrimRight(content, "\x00")), "\x00")
	var kept []string
	for i, arg := range args {
		if !strings.HasPrefix(arg, "--leader-elect") {
			continue
		}
		if !strings.Contains(arg, "=") && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			arg += "=" + args[i+1]
		}
		kept = append(kept, arg)
	}
	return kept
}

// trapPending reports whether a SIGTRAP has been sent and not yet delivered.
func trapPending(pid int) bool {
	return slices.ContainsFunc(threadStatuses(pid), func(thread status) bool {
		own, _ := strconv.ParseUint(thread["SigPnd"], 16, 64)
		shared, _ := strconv.ParseUint(thread["ShdPnd"], 16, 64)
		return (own|shared)&(1<<(syscall.SIGTRAP-1)) != 0
	})
}

// Guard can take breakpoints out of a process whose tracer has died.
type Guard struct {
	pid    int
	memory *os.File
}

// NewGuard prepares to repair a process, so that the repair itself is quick.
func NewGuard(pid int) (*Guard, error) {
	memory, err := openMemory(pid, os.O_RDWR)
	return &Guard{pid, memory}, err
}

// Restore puts the original code back where it is missing, and counts those
// places. It also wakes the process, which a tracer's death can leave stopped.
func (g *Guard) Restore(patches []Patch) (restored int, err error) {
	for _, patch := range patches {
		present := make([]byte, len(patch.Original))
		if _, err := g.memory.ReadAt(present, int64(patch.Address)); err != nil {
			return restored, fmt.Errorf("process %d has exited", g.pid)
		}
		if bytes.Equal(present, patch.Original) {
			continue
		}
		if _, err := g.memory.WriteAt(patch.Original, int64(patch.Address)); err != nil {
			return restored, fmt.Errorf("removing a breakpoint from process %d: %w", g.pid, err)
		}
		restored++
	}
	return restored, syscall.Kill(g.pid, syscall.SIGCONT)
}

// Close releases the guard.
func (g *Guard) Close() error { return g.memory.Close() }
