//go:build linux && (amd64 || arm64)

package probe

import (
	"errors"
	"fmt"
	"os"
)

// code is a process's instructions, as its file has them. Its memory may hold
// probes, ours or anyone's, past which the instructions would be misread.
type code struct {
	file *os.File
	// shift is what an instruction's address exceeds its offset in the file by.
	shift uint64
}

// path leads to the file even if it was replaced or lies in another container.
func (c *code) path() string { return fmt.Sprint("/proc/self/fd/", c.file.Fd()) }

func (c *code) offset(address uint64) uint64 { return address - c.shift }

// ReadMemory and WriteMemory are what Delve's disassembler asks for.
func (c *code) ReadMemory(into []byte, address uint64) (int, error) {
	return c.file.ReadAt(into, int64(c.offset(address)))
}

func (*code) WriteMemory(uint64, []byte) (int, error) { return 0, errors.ErrUnsupported }
