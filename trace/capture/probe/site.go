//go:build linux && (amd64 || arm64)

package probe

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"

	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

const wordSize = 8

// A site is where a probe stops and finds its values. Optimised code keeps a
// variable only while it needs it, but where a function begins and where it
// returns, Go's calling convention says which registers hold what.
type site struct {
	addresses []uint64
	// values has one entry for each field that the probe's handler takes.
	values []passed
}

// passed is a parameter or result that is passed in whole registers.
type passed struct {
	name string
	typ  godwarf.Type
	// first indexes argumentRegisters.
	first, count int
}

type siteKey struct {
	function string
	callee   peek.Code
	atReturn bool
	values   reflect.Type
}

func (p Probe) key() siteKey {
	key := siteKey{function: p.function, atReturn: p.atReturn, values: p.values}
	if p.callee != nil {
		key.callee = p.callee()
	}
	return key
}

// locate finds a probe's site in a function, and checks that its values can be read there.
func (p *Process) locate(decoder *peek.Decoder, function *proc.Function, probe Probe) *site {
	all := p.signature(function, probe.atReturn)
	// The prologue runs twice if the stack has to grow.
	s := &site{addresses: []uint64{function.PrologueEndPC()}}
	for field := range probe.values.Fields() {
		at := len(s.values)
		if !probe.atReturn {
			at = slices.IndexFunc(all, func(p passed) bool { return peek.Matches(field, p.name) })
		}
		if at < 0 || at >= len(all) {
			peek.Fail("no register holds %s", field.Name)
		}
		peek.Within(all[at].name, func() { decoder.Check(all[at].typ, field.Type) })
		s.values = append(s.values, all[at])
	}
	if probe.atReturn {
		s.addresses = p.returns(function)
	}
	return s
}

// signature assigns registers to a function's parameters, or to its results.
// It stops assigning at the first that is not a plain row of words.
func (p *Process) signature(function *proc.Function, results bool) (all []passed) {
	next := 0
	for _, child := range parameters(p.info.Images[0], function) {
		if result, _ := child.Val(dwarf.AttrVarParam).(bool); result != results {
			continue
		}
		name, _ := child.Val(dwarf.AttrName).(string)
		offset, _ := child.Val(dwarf.AttrType).(dwarf.Offset)
		typ := p.typeAt(offset)
		count := registersFor(typ)
		if count == 0 || next+count > len(argumentRegisters) {
			break
		}
		all, next = append(all, passed{name, typ, next, count}), next+count
	}
	return all
}

// parameters returns the entries for a function's parameters and results.
func parameters(image *proc.Image, function *proc.Function) (found []godwarf.Entry) {
	entries, origins, start := image.DwarfReader(), image.DwarfReader(), function.Entry-image.StaticBase
	must(entries.SeekPC(start))
	for inside := false; ; {
		switch entry := must(entries.Next()); {
		case entry == nil || entry.Tag == 0 && !inside:
			peek.Fail("the debug information does not describe it")
		case entry.Tag == 0:
			return found
		case entry.Tag == dwarf.TagSubprogram && entry.Val(dwarf.AttrLowpc) == start:
			if !entry.Children {
				return nil
			}
			inside = true
		case entry.Tag == dwarf.TagFormalParameter && inside:
			whole, _ := godwarf.LoadAbstractOriginAndSpecification(entry, origins.Reader)
			found = append(found, whole)
		default:
			entries.SkipChildren()
		}
	}
}

func registersFor(t godwarf.Type) int {
	switch peek.Underlying(t).(type) {
	case *godwarf.StructType, *godwarf.ArrayType, *godwarf.FloatType, *godwarf.ComplexType:
		return 0
	}
	return int(t.Size()+wordSize-1) / wordSize
}

func (p *Process) returns(function *proc.Function) (addresses []uint64) {
	none := proc.NewBreakpointMap()
	for _, instruction := range must(proc.Disassemble(&p.code, nil, &none, p.info, function.Entry, function.End)) {
		// Past an instruction of unknown length, a return may be an illusion,
		// and a probe there would corrupt the code.
		if instruction.Inst == nil || instruction.Text(proc.GoFlavour, p.info) == "?" {
			peek.Fail("unknown instruction at %#x", instruction.Loc.PC)
		}
		if instruction.IsRet() {
			addresses = append(addresses, instruction.Loc.PC)
		}
	}
	if len(addresses) == 0 {
		peek.Fail("it never returns")
	}
	return addresses
}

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
