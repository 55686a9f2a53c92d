//go:build linux && (amd64 || arm64)

package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

func procPath(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// readStatus returns the fields of one thread's status file.
func readStatus(path string) (map[string]string, error) {
	content, err := os.ReadFile(path)
	fields := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimSpace(value)
	}
	return fields, err
}

// checkAttachable says why a process cannot be traced.
func checkAttachable(pid int) error {
	leader, err := readStatus(procPath(pid, "status"))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ESRCH):
		return fmt.Errorf("there is no process %d here; from another container, "+
			"share the scheduler's process namespace (kubectl debug --target)", pid)
	case err != nil:
		return err
	case leader["Tgid"] != strconv.Itoa(pid):
		return fmt.Errorf("%d is a thread of process %s: give the process's ID", pid, leader["Tgid"])
	}
	threads, _ := filepath.Glob(procPath(pid, "task/*/status")) // The pattern is well formed.
	for _, path := range threads {
		// A thread whose status cannot be read has ended.
		if thread, err := readStatus(path); err == nil && thread["TracerPid"] != "0" {
			return fmt.Errorf("process %d is already traced by process %s, and can have only one tracer", pid, thread["TracerPid"])
		}
	}
	switch state := leader["State"]; {
	case strings.HasPrefix(state, "T"), strings.HasPrefix(state, "t"):
		return fmt.Errorf("process %d is stopped, so it runs no sessions", pid)
	case strings.HasPrefix(state, "Z"):
		return fmt.Errorf("process %d has exited", pid)
	}
	return nil
}

func threadEnded(pid, thread int) bool {
	s, err := readStatus(procPath(pid, fmt.Sprintf("task/%d/status", thread)))
	return err != nil || strings.HasPrefix(s["State"], "Z") || strings.HasPrefix(s["State"], "X")
}

// openPart opens a process's memory or program for reading. The file stays
// tied to the process even if its ID is used again.
func openPart(pid int, name string) (*os.File, error) {
	file, err := os.Open(procPath(pid, name))
	if errors.Is(err, fs.ErrPermission) {
		return nil, notPermitted(pid)
	}
	return file, err
}

func notPermitted(pid int) error {
	return fmt.Errorf("not permitted to trace process %d: run as root with the SYS_ADMIN and SYS_PTRACE capabilities "+
		"(kubectl debug --profile=sysadmin), and see whether kernel.yama.ptrace_scope or a security profile forbids "+
		"ptrace, bpf or perf_event_open", pid)
}

// renewDeadline returns how long the process, as leader, may fail to renew its lease.
func renewDeadline(pid int) time.Duration {
	content, _ := os.ReadFile(procPath(pid, "cmdline")) // Without it, the default is assumed.
	return cluster.ParseCommandLine(strings.Split(string(content), "\x00")).RenewDeadline
}
