//go:build linux && (amd64 || arm64)

package probe

import (
	"debug/buildinfo"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/goversion"
	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/pkg/proc/linutil"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// Process is a process that a table suits. Nothing has touched it yet.
type Process struct {
	Target Target
	Table  *Table

	memory *os.File
	code   code
	// entry is the address at which the program began.
	entry   uint64
	info    *proc.BinaryInfo
	uprobes *uprobes
	// types finds a type's description from its run-time descriptor's address.
	types map[uint64]dwarf.Offset
	// sites holds the checked places of the table's probes.
	sites map[siteKey]*site
}

// Open checks a process against the table for its program, without stopping it.
func Open(pid int, tables []*Table) (_ *Process, err error) {
	if err := checkAttachable(pid); err != nil {
		return nil, err
	}
	p := &Process{Target: Target{PID: pid, RenewDeadline: renewDeadline(pid)}, sites: map[siteKey]*site{}}
	if deadline := p.Target.RenewDeadline; deadline > 0 && p.Target.SafePause() <= 0 {
		return nil, fmt.Errorf("process %d must renew its lease within %s, which leaves no time to pause it", pid, deadline)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	if p.memory, err = openPart(pid, "mem"); err != nil {
		return nil, err
	}
	if p.code.file, err = openPart(pid, "exe"); err != nil {
		return nil, err
	}
	if p.Table, err = p.identify(tables); err != nil {
		return nil, err
	}
	p.Target.Program, p.Target.Series = p.Table.Program, p.Table.Series
	symbols, err := p.readSymbols()
	if err != nil {
		return nil, err
	}
	if err := p.checkVersion(readString(p.memory, symbols.version)); err != nil {
		return nil, err
	}
	if p.uprobes, err = newUprobes(pid, &p.code); err != nil {
		return nil, err
	}
	return p, p.check(symbols)
}

// Close releases p.
func (p *Process) Close() (err error) {
	if p.uprobes != nil {
		err = p.uprobes.close()
	}
	if p.info != nil {
		err = errors.Join(err, p.info.Close())
	}
	for _, file := range []*os.File{p.memory, p.code.file} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}

// alive reports whether the process still runs the program that was opened.
func (p *Process) alive() bool {
	_, err := p.memory.ReadAt(make([]byte, 1), int64(p.entry))
	return err == nil
}

// identify returns the table for the process's program.
func (p *Process) identify(tables []*Table) (*Table, error) {
	build, err := buildinfo.Read(p.code.file)
	if table, found := lists.Find(tables, func(t *Table) bool { return err == nil && t.Main == build.Path }); found {
		return table, nil
	}
	path, _ := os.Readlink(p.code.path()) // It only improves the message.
	known := lists.Map(tables, func(t *Table) string { return t.Program })
	return nil, fmt.Errorf("process %d runs %q, not %s", p.Target.PID, path, strings.Join(known, " or "))
}

// symbols holds run-time addresses.
type symbols struct{ types, version uint64 }

func (p *Process) readSymbols() (found symbols, err error) {
	file, err := elf.NewFile(p.code.file)
	if err != nil {
		return found, err
	}
	table, err := file.Symbols()
	if err != nil || file.Section(".debug_info") == nil && file.Section(".zdebug_info") == nil {
		return found, fmt.Errorf("the %s of process %d is stripped of its debug information: use a build made without -ldflags=\"-s -w\"",
			p.Target.Program, p.Target.PID)
	}
	if file.Machine != machine {
		return found, fmt.Errorf("process %d runs %v code, and this tracer is for %s", p.Target.PID, file.Machine, runtime.GOARCH)
	}
	auxiliary, err := os.ReadFile(procPath(p.Target.PID, "auxv"))
	if err != nil {
		return found, err
	}
	p.entry = linutil.EntryPointFromAuxv(auxiliary, wordSize)
	shift := p.entry - file.Entry
	text := file.Section(".text")
	p.code.shift = shift + text.Addr - text.Offset
	for _, symbol := range table {
		switch symbol.Name {
		case "runtime.types":
			found.types = symbol.Value + shift
		case p.Table.VersionSymbol:
			found.version = symbol.Value + shift
		}
	}
	return found, nil
}

// checkVersion passes a binary that names no release: then the check of its
// debug information has to decide.
func (p *Process) checkVersion(version string) error {
	switch t := p.Table; {
	case t.Release != "" && version != "" && version != t.Release:
		return fmt.Errorf("process %d runs %s %q, and this program is of release %q%s", p.Target.PID, t.Program, version, t.Release, t.Advice)
	case !strings.HasPrefix(version, "v"):
		return nil
	case !strings.HasPrefix(version, t.Series):
		return fmt.Errorf("process %d runs %s %q, and there are probes only for %sx", p.Target.PID, t.Program, version, t.Series)
	}
	p.Target.Version = version
	return nil
}

// readString returns the short string variable at an address, or "".
func readString(memory io.ReaderAt, address uint64) string {
	const longest = 128
	var header struct{ Data, Length int64 }
	if binary.Read(io.NewSectionReader(memory, int64(address), 2*wordSize), binary.LittleEndian, &header) != nil {
		return ""
	}
	content, _ := io.ReadAll(io.NewSectionReader(memory, header.Data, min(header.Length, longest)))
	return string(content)
}

// check loads the debug information and finds all that the table names.
func (p *Process) check(symbols symbols) (err error) {
	info := proc.NewBinaryInfo(runtime.GOOS, runtime.GOARCH, true)
	if err := info.LoadBinaryInfo(p.code.path(), p.entry, nil); err != nil {
		return fmt.Errorf("reading the debug information of process %d: %w", p.Target.PID, err)
	}
	p.info = info
	// Delve's own message advises a flag that only dlv has.
	if goversion.Compatible(info.DwarfVersion(), info.Producer(), false) != nil {
		compiler, _, _ := strings.Cut(info.Producer(), ";")
		return fmt.Errorf("process %d was built by %q, and only builds by Go 1.%d to 1.%d can be read", p.Target.PID, compiler,
			goversion.MinSupportedVersionOfGoMinor, goversion.MaxSupportedVersionOfGoMinor)
	}
	if p.types, err = indexTypes(info, symbols.types); err != nil {
		return err
	}
	if err := peek.Try(p.checkTable); err != nil {
		return fmt.Errorf("the %s of process %d is not one that the probes suit: %w%s", p.Target.Program, p.Target.PID, err, p.Table.Advice)
	}
	return nil
}

func (p *Process) checkTable() {
	decoder := p.newDecoder(p.memory)
	for _, probe := range p.Table.probes() {
		switch found := p.info.LookupFunc()[probe.function]; {
		case probe.callee != nil: // It is checked once it is known.
		case len(found) != 1 || found[0].Entry == 0:
			peek.Fail("it has no function %s", probe.function)
		case len(found[0].InlinedCalls) > 0:
			peek.Fail("%s was inlined, so a probe would miss calls", probe.function)
		default:
			peek.Within(probe.function, func() { p.sites[probe.key()] = p.locate(decoder, found[0], probe) })
		}
	}
	for _, shape := range p.Table.Shapes {
		from, err := p.info.FindType(shape.Name)
		if err != nil {
			peek.Fail("it has no type %s", shape.Name)
		}
		peek.Within(shape.Name, func() { decoder.Check(from, shape.Into) })
	}
}

func (p *Process) newDecoder(memory io.ReaderAt) *peek.Decoder {
	return peek.NewDecoder(memory, func(address uint64) godwarf.Type {
		if offset, ok := p.types[address]; ok {
			return p.typeAt(offset)
		}
		return peek.Undescribed
	}, p.Table.Rules)
}

func (p *Process) typeAt(offset dwarf.Offset) godwarf.Type {
	return must(p.info.Images[0].Type(offset))
}

// must fails the nearest [peek.Try] with an error of Delve's.
func must[T any](value T, err error) T {
	if err != nil {
		peek.Fail("%w", err)
	}
	return value
}

// indexTypes reads where each type's descriptor lies, counted from base.
func indexTypes(info *proc.BinaryInfo, base uint64) (map[uint64]dwarf.Offset, error) {
	types := map[uint64]dwarf.Offset{}
	entries := info.Images[0].DwarfReader()
	for {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return types, err
		}
		if at, ok := entry.Val(godwarf.AttrGoRuntimeType).(uint64); ok && at != 0 {
			types[base+at] = entry.Offset
		}
		// The linker describes every type in the runtime's unit.
		if name, _ := entry.Val(dwarf.AttrName).(string); entry.Tag != dwarf.TagCompileUnit || name != "runtime" {
			entries.SkipChildren()
		}
	}
}
