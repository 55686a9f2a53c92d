//go:build linux && (amd64 || arm64)

package probe

import (
	"debug/dwarf"
	"errors"
	"fmt"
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
	typ  dwarf.Offset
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

func findFunction(info *proc.BinaryInfo, name string) (*proc.Function, error) {
	found := info.LookupFunc()[name]
	switch {
	case len(found) != 1 || found[0].Entry == 0:
		return nil, fmt.Errorf("it has no function %s", name)
	case len(found[0].InlinedCalls) > 0:
		return nil, fmt.Errorf("%s was inlined, so a probe would miss calls", name)
	}
	return found[0], nil
}

func locate(info *proc.BinaryInfo, code *code, decoder *peek.Decoder, function *proc.Function, probe Probe) (*site, error) {
	all, err := signature(info, function, probe.atReturn)
	if err != nil {
		return nil, err
	}
	// The prologue runs twice if the stack has to grow.
	s := &site{addresses: []uint64{function.PrologueEndPC()}}
	for i := range probe.values.NumField() {
		field, at := probe.values.Field(i), i
		if !probe.atReturn {
			at = slices.IndexFunc(all, func(p passed) bool { return peek.Matches(field, p.name) })
		}
		if at < 0 || at >= len(all) {
			return nil, fmt.Errorf("no register holds %s", field.Name)
		}
		from, err := info.Images[0].Type(all[at].typ)
		if err == nil {
			err = decoder.Check(from, field.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", all[at].name, err)
		}
		s.values = append(s.values, all[at])
	}
	if probe.atReturn {
		s.addresses, err = returns(info, code, function)
	}
	return s, err
}

// signature assigns registers to a function's parameters, or to its results.
// It stops assigning at the first that is not a plain row of words.
func signature(info *proc.BinaryInfo, function *proc.Function, results bool) ([]passed, error) {
	entries, err := parameters(info.Images[0], function)
	if err != nil {
		return nil, err
	}
	var all []passed
	next := 0
	for _, child := range entries {
		if result, _ := child.Val(dwarf.AttrVarParam).(bool); result != results {
			continue
		}
		p := passed{first: next}
		p.name, _ = child.Val(dwarf.AttrName).(string)
		p.typ, _ = child.Val(dwarf.AttrType).(dwarf.Offset)
		typ, err := info.Images[0].Type(p.typ)
		if err != nil {
			return nil, err
		}
		if p.count = registersFor(typ); p.count == 0 || next+p.count > len(argumentRegisters) {
			break
		}
		all, next = append(all, p), next+p.count
	}
	return all, nil
}

// parameters returns the entries for a function's parameters and results.
func parameters(image *proc.Image, function *proc.Function) ([]godwarf.Entry, error) {
	entries, origins, start := image.DwarfReader(), image.DwarfReader(), function.Entry-image.StaticBase
	if _, err := entries.SeekPC(start); err != nil {
		return nil, err
	}
	var found []godwarf.Entry
	for inside := false; ; {
		entry, err := entries.Next()
		switch {
		case err != nil:
			return nil, err
		case entry == nil || entry.Tag == 0 && !inside:
			return nil, errors.New("the debug information does not describe it")
		case entry.Tag == 0:
			return found, nil
		case entry.Tag == dwarf.TagSubprogram && entry.Val(dwarf.AttrLowpc) == start:
			if inside = true; !entry.Children {
				return nil, nil
			}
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

func returns(info *proc.BinaryInfo, code *code, function *proc.Function) ([]uint64, error) {
	none := proc.NewBreakpointMap()
	instructions, err := proc.Disassemble(code, nil, &none, info, function.Entry, function.End)
	if err != nil {
		return nil, err
	}
	var addresses []uint64
	for _, instruction := range instructions {
		// Past an instruction of unknown length, a return may be an illusion,
		// and a probe there would corrupt the code.
		if instruction.Inst == nil || instruction.Text(proc.GoFlavour, info) == "?" {
			return nil, fmt.Errorf("unknown instruction at %#x", instruction.Loc.PC)
		}
		if instruction.IsRet() {
			addresses = append(addresses, instruction.Loc.PC)
		}
	}
	if len(addresses) == 0 {
		return nil, errors.New("it never returns")
	}
	return addresses, nil
}
