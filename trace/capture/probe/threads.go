//go:build linux && (amd64 || arm64)

package probe

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// onTracingThread runs trace on a thread that ends with it. That is the only
// way in which a process is let go: the kernel resumes the tracees of a thread
// that ends, whether it returned or was killed.
//
// A dying thread first closes its files, and closing many probes can take
// seconds. So this one has a copy of the file table, which never holds them.
func onTracingThread(trace func()) error {
	var thread int
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// Go never ends the main thread. While we hold it, another is taken.
			defer runtime.UnlockOSThread()
			done <- onTracingThread(trace)
			return
		}
		defer close(done)
		thread = unix.Gettid()
		if err := unix.Unshare(unix.CLONE_FILES); err != nil {
			done <- os.NewSyscallError("unshare", err)
			return
		}
		trace()
	}()
	err := <-done
	for thread != 0 && unix.Tgkill(os.Getpid(), thread, 0) == nil {
		time.Sleep(100 * time.Microsecond)
	}
	return err
}

// threads holds and resumes the threads of a process, from the tracing thread.
// It sends no signal and takes none away, so there is nothing to undo.
type threads struct {
	pid int
	// stops has nil for each thread that is not held.
	stops map[int]*stop
}

// stop is the request that ends a thread's stop, and the signal it passes on.
type stop struct{ request, signal int }

// seize traces the threads that are not traced yet, and reports if there were any.
func (t *threads) seize() (found bool, err error) {
	entries, err := os.ReadDir(procPath(t.pid, "task"))
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name()) // The kernel names them by number.
		if _, known := t.stops[id]; known {
			continue
		}
		switch err := ptrace(unix.PTRACE_SEIZE, id, unix.PTRACE_O_TRACECLONE); {
		case err == nil:
			t.stops[id], found = nil, true
		case threadEnded(t.pid, id):
		case errors.Is(err, syscall.EPERM):
			return false, notPermitted(t.pid)
		default:
			return false, fmt.Errorf("attaching to thread %d: %w", id, err)
		}
	}
	return found, nil
}

// interrupt asks every thread to stop.
func (t *threads) interrupt() (err error) {
	for id, stopped := range t.stops {
		if stopped == nil {
			err = errors.Join(err, unlessGone(ptrace(unix.PTRACE_INTERRUPT, id, 0)))
		}
	}
	return err
}

// resume lets the threads that are held go on.
func (t *threads) resume() (err error) {
	for id, stopped := range t.stops {
		if stopped != nil {
			err = errors.Join(err, unlessGone(ptrace(stopped.request, id, stopped.signal)))
			t.stops[id] = nil
		}
	}
	return err
}

func (t *threads) allHeld() bool {
	for _, stopped := range t.stops {
		if stopped == nil {
			return false
		}
	}
	return true
}

// poll learns which threads have stopped, begun or ended.
func (t *threads) poll() (err error) {
	for id, stopped := range t.stops {
		if stopped == nil {
			err = errors.Join(err, t.pollThread(id))
		}
	}
	return err
}

// childState is the siginfo_t that waitid fills in.
type childState struct {
	_, _, code, _ int32
	_, _, status  int32
	_             [100]byte
}

// The values of childState.code.
const (
	unchanged = 0
	trapped   = 4
)

func (t *threads) pollThread(id int) error {
	// With WNOWAIT, the kernel delivers the thread's signal should we die first.
	const options = unix.WSTOPPED | unix.WEXITED | unix.WNOHANG | unix.WNOWAIT | unix.WALL
	var state childState
	if err := unix.Waitid(unix.P_PID, id, (*unix.Siginfo)(unsafe.Pointer(&state)), options, nil); err != nil {
		return os.NewSyscallError("waitid", err)
	}
	signal, event := int(state.status&0xff), state.status>>8
	switch {
	case state.code == unchanged:
	case state.code != trapped && id == t.pid:
		return EndedError{Exited}
	case state.code != trapped:
		delete(t.stops, id)
		_, err := unix.Wait4(id, nil, unix.WALL|unix.WNOHANG, nil)
		return os.NewSyscallError("wait4", err)
	case event == unix.PTRACE_EVENT_CLONE:
		t.stops[id] = &stop{request: unix.PTRACE_CONT}
		child, err := unix.PtraceGetEventMsg(id)
		if err != nil {
			return unlessGone(err)
		}
		t.stops[int(child)] = nil
		return t.pollThread(int(child))
	case event == unix.PTRACE_EVENT_STOP && signal != int(syscall.SIGTRAP):
		// Someone else has stopped the process, and it is theirs to continue.
		t.stops[id] = &stop{request: unix.PTRACE_LISTEN}
	case event == unix.PTRACE_EVENT_STOP:
		t.stops[id] = &stop{request: unix.PTRACE_CONT}
	default:
		t.stops[id] = &stop{request: unix.PTRACE_CONT, signal: signal}
	}
	return nil
}

// unlessGone drops the error about a thread that was killed, which poll finds.
func unlessGone(err error) error {
	if errors.Is(err, syscall.ESRCH) {
		return nil
	}
	return err
}

func ptrace(request, thread, data int) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), 0, uintptr(data), 0, 0)
	return callError("ptrace", errno)
}

// watchdog is a timer of the kernel's that kills this process, and so lets the
// traced one go. It keeps the budget when we cannot: stopped, frozen or starved.
type watchdog struct{ id int32 }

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
