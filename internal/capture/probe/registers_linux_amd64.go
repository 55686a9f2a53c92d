package probe

import (
	"debug/elf"

	"github.com/go-delve/delve/pkg/dwarf/regnum"
)

const machine = elf.EM_X86_64

// argumentRegisters carry integer arguments and results, in this order.
var argumentRegisters = []uint64{
	regnum.AMD64_Rax, regnum.AMD64_Rbx, regnum.AMD64_Rcx, regnum.AMD64_Rdi, regnum.AMD64_Rsi,
	regnum.AMD64_R8, regnum.AMD64_R9, regnum.AMD64_R10, regnum.AMD64_R11,
}
