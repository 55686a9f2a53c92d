package probe

import (
	"debug/elf"
	"unsafe"

	"golang.org/x/sys/unix"
)

const machine = elf.EM_AARCH64

const programCounter = unsafe.Offsetof(unix.PtraceRegs{}.Pc)

// argumentRegisters carry integer arguments and results: X0 to X15. Each is
// given by its offset in [unix.PtraceRegs].
var argumentRegisters = [...]uintptr{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120}
