//go:build linux && (amd64 || arm64)

package probe

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// watchdog is a timer of the kernel's that kills this process, and so lets the
// traced one go. It keeps the budget when we cannot: stopped, frozen or starved.
type watchdog struct{ id int32 }

// graceSeconds is the time that a working tracer has to notice a spent budget.
const graceSeconds = 1

func newWatchdog() (watchdog, error) {
	// This is a sigevent. Its other fields, left zero, ask for a signal.
	event := struct {
		_      uint64
		signal int32
		_      [52]byte
	}{signal: int32(syscall.SIGKILL)}
	var w watchdog
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&w.id)))
	return w, callError("timer_create", errno)
}

// allow sets the time that is left.
func (w watchdog) allow(left time.Duration) error {
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(max(left, 0).Nanoseconds())}
	setting.Value.Sec += graceSeconds
	_, _, errno := unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(w.id), 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
	return callError("timer_settime", errno)
}

func (w watchdog) close() error {
	_, _, errno := unix.Syscall(unix.SYS_TIMER_DELETE, uintptr(w.id), 0, 0)
	return callError("timer_delete", errno)
}

func callError(call string, errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return os.NewSyscallError(call, errno)
}
