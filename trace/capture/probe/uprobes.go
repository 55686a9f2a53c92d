//go:build linux && (amd64 || arm64)

package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/rlimit"
	"golang.org/x/sys/unix"
)

// uprobes has the kernel put probes into one process. Each belongs to a file
// descriptor of ours, and the kernel takes it out when that closes.
//
// A thread that hits an armed probe is sent SIGURG, at which a tracer can hold
// it. Go preempts goroutines with that signal and expects stray ones, so
// without a tracer the thread just goes on.
type uprobes struct {
	pid  int
	code *code
	// kind is the number that perf_event_open knows uprobes by.
	kind uint32

	// program runs at each probe. It queues a hit if armed holds the address.
	program      *ebpf.Program
	armed, queue *ebpf.Map
	// Arming is kept apart from inserting because removing a probe takes the
	// kernel many milliseconds.
	inserted map[uint64]int
	isArmed  map[uint64]bool
}

// hit is what the program saw at a probe.
type hit struct {
	Address uint64
	// At is on the monotonic clock.
	At time.Duration
	// SignalError is the negated errno if the thread could not be signalled.
	SignalError int64
	Arguments   [len(argumentRegisters)]uint64
}

const (
	maxArmed = 1 << 12
	// A thread queues one hit, and is then held.
	maxQueued = 1 << 10
)

// newUprobes checks the kernel and our rights. It inserts nothing yet.
func newUprobes(pid int, code *code) (*uprobes, error) {
	u := &uprobes{pid: pid, code: code, inserted: map[uint64]int{}, isArmed: map[uint64]bool{}}
	err := u.load()
	switch {
	case err == nil:
		return u, nil
	case errors.Is(err, syscall.EPERM): // A missing right. The verifier refuses a program with EACCES.
		err = notPermitted(pid)
	default:
		err = fmt.Errorf("attaching needs Linux 5.8 or later with BPF and uprobes (CONFIG_BPF_EVENTS, CONFIG_UPROBE_EVENTS), "+
			"and /sys mounted: %w", err)
	}
	return nil, errors.Join(err, u.close())
}

func (u *uprobes) load() error {
	kind, err := os.ReadFile("/sys/bus/event_source/devices/uprobe/type")
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(string(kind), &u.kind); err != nil {
		return err
	}
	if err := rlimit.RemoveMemlock(); err != nil {
		return err
	}
	u.armed, err = ebpf.NewMap(&ebpf.MapSpec{Type: ebpf.Hash, KeySize: wordSize, ValueSize: 1, MaxEntries: maxArmed})
	if err != nil {
		return err
	}
	u.queue, err = ebpf.NewMap(&ebpf.MapSpec{Type: ebpf.Queue, ValueSize: uint32(unsafe.Sizeof(hit{})), MaxEntries: maxQueued})
	if err != nil {
		return err
	}
	u.program, err = ebpf.NewProgram(&ebpf.ProgramSpec{
		Name: "vcdebug", Type: ebpf.Kprobe, License: "Apache-2.0", Instructions: u.instructions(),
	})
	return err
}

// instructions builds a hit on the stack. The program is given the registers.
func (u *uprobes) instructions() asm.Instructions {
	const registers = asm.R6
	var h hit
	const start = -int16(unsafe.Sizeof(h))
	load := func(register uintptr) asm.Instruction {
		return asm.LoadMem(asm.R0, registers, int16(register), asm.DWord)
	}
	store := func(field uintptr) asm.Instruction {
		return asm.StoreMem(asm.RFP, start+int16(field), asm.R0, asm.DWord)
	}
	frame, toHit := asm.Mov.Reg(asm.R2, asm.RFP), asm.Add.Imm(asm.R2, int32(start))

	program := asm.Instructions{
		asm.Mov.Reg(registers, asm.R1),
		load(programCounter), store(unsafe.Offsetof(h.Address)),
		// The address comes first, so the hit serves as the key.
		asm.LoadMapPtr(asm.R1, u.armed.FD()), frame, toHit, asm.FnMapLookupElem.Call(),
		asm.JEq.Imm(asm.R0, 0, "done"),
		asm.FnKtimeGetNs.Call(), store(unsafe.Offsetof(h.At)),
		asm.Mov.Imm(asm.R1, int32(syscall.SIGURG)), asm.FnSendSignalThread.Call(), store(unsafe.Offsetof(h.SignalError)),
	}
	for i, register := range argumentRegisters {
		program = append(program, load(register), store(unsafe.Offsetof(h.Arguments)+uintptr(i)*wordSize))
	}
	return append(program,
		asm.LoadMapPtr(asm.R1, u.queue.FD()), frame, toHit, asm.Mov.Imm(asm.R3, 0), asm.FnMapPushElem.Call(),
		asm.Mov.Imm(asm.R0, 0).WithSymbol("done"), asm.Return(),
	)
}

// insert puts a probe at an address, unless there is one. It is not armed.
func (u *uprobes) insert(address uint64) error {
	if _, present := u.inserted[address]; present {
		return nil
	}
	// The descriptor must not be the tracing thread's: see onTracingThread.
	done := make(chan error)
	go func() { done <- u.open(address) }()
	switch err := <-done; {
	case errors.Is(err, fs.ErrPermission):
		return notPermitted(u.pid)
	case err != nil:
		return fmt.Errorf("putting a probe at %#x in process %d: %w", address, u.pid, err)
	}
	return nil
}

func (u *uprobes) open(address uint64) error {
	path := fmt.Appendf(nil, "%s\x00", u.code.path())
	var pinner runtime.Pinner
	pinner.Pin(&path[0])
	defer pinner.Unpin()
	attributes := unix.PerfEventAttr{
		Type: u.kind, Size: unix.PERF_ATTR_SIZE_VER1,
		Ext1: uint64(uintptr(unsafe.Pointer(&path[0]))), Ext2: u.code.offset(address),
	}
	// The event is the main thread's, but its program runs for every thread.
	const anyCPU, noGroup = -1, -1
	event, err := unix.PerfEventOpen(&attributes, u.pid, anyCPU, noGroup, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return err
	}
	u.inserted[address] = event
	return unix.IoctlSetInt(event, unix.PERF_EVENT_IOC_SET_BPF, u.program.FD())
}

// arm leaves exactly the wanted probes armed.
func (u *uprobes) arm(wanted map[uint64][]armedProbe) error {
	for address := range u.isArmed {
		if wanted[address] == nil {
			if err := u.armed.Delete(address); err != nil {
				return err
			}
			delete(u.isArmed, address)
		}
	}
	for address := range wanted {
		if !u.isArmed[address] {
			if err := errors.Join(u.insert(address), u.armed.Put(address, true)); err != nil {
				return err
			}
			u.isArmed[address] = true
		}
	}
	return nil
}

// drain appends the hits that are queued, oldest first.
func (u *uprobes) drain(hits []hit) ([]hit, error) {
	for {
		var h hit
		switch err := u.queue.LookupAndDelete(nil, &h); {
		case errors.Is(err, ebpf.ErrKeyNotExist):
			return hits, nil
		case err != nil:
			return hits, err
		case h.SignalError != 0:
			return hits, fmt.Errorf("a thread ran past a probe: %w", syscall.Errno(-h.SignalError))
		}
		hits = append(hits, h)
	}
}

// remove takes every probe out of the process.
func (u *uprobes) remove() error {
	err := u.arm(nil)
	for _, event := range u.inserted {
		err = errors.Join(err, unix.Close(event))
	}
	clear(u.inserted)
	return err
}

func (u *uprobes) close() error {
	return errors.Join(u.program.Close(), u.armed.Close(), u.queue.Close())
}
