package probe

import (
	"debug/elf"
	"unsafe"

	"golang.org/x/sys/unix"
)

const machine = elf.EM_X86_64

// saved is the layout in which the kernel keeps a thread's registers.
var saved unix.PtraceRegs

const programCounter = unsafe.Offsetof(saved.Rip)

// argumentRegisters carry integer arguments and results, in this order. Each
// is given by its offset in saved.
var argumentRegisters = [...]uintptr{
	unsafe.Offsetof(saved.Rax), unsafe.Offsetof(saved.Rbx), unsafe.Offsetof(saved.Rcx),
	unsafe.Offsetof(saved.Rdi), unsafe.Offsetof(saved.Rsi), unsafe.Offsetof(saved.R8),
	unsafe.Offsetof(saved.R9), unsafe.Offsetof(saved.R10), unsafe.Offsetof(saved.R11),
}
