package probe

import "debug/elf"

const machine = elf.EM_AARCH64

// argumentRegisters carry integer arguments and results: X0 to X15.
var argumentRegisters = []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
