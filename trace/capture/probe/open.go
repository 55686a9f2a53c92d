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
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/goversion"
	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/pkg/proc/linutil"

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
	candidates, err := p.identify(tables)
	if err != nil {
		return nil, err
	}
	symbols, err := p.readSymbols(candidates[0].VersionSymbol)
	if err != nil {
		return nil, err
	}
	if err := p.chooseTable(candidates, symbols); err != nil {
		return nil, err
	}
	p.Target.Series = p.Table.Series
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

// identify returns the tables for the process's program.
func (p *Process) identify(tables []*Table) ([]*Table, error) {
	build, err := buildinfo.Read(p.code.file)
	var known []string
	var candidates []*Table
	for _, table := range tables {
		known = append(known, table.Program)
		if err == nil && table.Main == build.Path {
			candidates = append(candidates, table)
		}
	}
	if len(candidates) == 0 {
		path, _ := os.Readlink(p.code.path()) // It only improves the message.
		return nil, fmt.Errorf("process %d runs %q, not %s", p.Target.PID, path, strings.Join(slices.Compact(known), " or "))
	}
	p.Target.Program = candidates[0].Program
	return candidates, nil
}

// symbols holds run-time addresses.
type symbols struct{ types, version uint64 }

func (p *Process) readSymbols(versionSymbol string) (found symbols, err error) {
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
		if symbol.Name == "runtime.types" {
			found.types = symbol.Value + shift
		} else if symbol.Name == versionSymbol && versionSymbol != "" {
			found.version = symbol.Value + shift
		}
	}
	return found, nil
}

// chooseTable takes the first table if the binary names no release: then the
// check of its debug information has to decide.
func (p *Process) chooseTable(candidates []*Table, symbols symbols) error {
	version := readString(p.memory, symbols.version)
	if want := candidates[0].Release; want != "" && version != "" && version != want {
		return fmt.Errorf("process %d runs %s %q, and this program is of release %q%s",
			p.Target.PID, p.Target.Program, version, want, candidates[0].Advice)
	}
	if !strings.HasPrefix(version, "v") {
		p.Table = candidates[0]
		return nil
	}
	p.Target.Version = version
	var known []string
	for _, table := range candidates {
		if strings.HasPrefix(version, table.Series) {
			p.Table = table
			return nil
		}
		known = append(known, table.Series+"x")
	}
	return fmt.Errorf("process %d runs %s %q, and there are probes only for %s",
		p.Target.PID, p.Target.Program, version, strings.Join(known, ", "))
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
	for _, probe := range p.Table.NewRecorder("").Probes() {
		if probe.callee == nil {
			function := p.function(probe.function)
			peek.Within(probe.function, func() { p.sites[probe.key()] = p.locate(decoder, function, probe) })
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
