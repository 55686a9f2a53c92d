//go:build linux && (amd64 || arm64)

package bridge

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/dwarf/op"
	"github.com/go-delve/delve/pkg/locspec"
	"github.com/go-delve/delve/pkg/proc"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// binary is the debug information of a stock vc-scheduler.
type binary struct{ *proc.BinaryInfo }

func openBinary(t *testing.T) binary {
	path := os.Getenv("VOLCANO_SCHEDULER")
	if path == "" {
		t.Skip("VOLCANO_SCHEDULER does not name a stock vc-scheduler")
	}
	b := binary{proc.NewBinaryInfo(runtime.GOOS, runtime.GOARCH, false)}
	if err := b.LoadBinaryInfo(path, 0, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func TestTheTableFitsStockVolcano(t *testing.T) {
	b, table := openBinary(t), tables()[cluster.Volcano115]
	for name, f := range table.Functions {
		found := b.LookupFunc()[f.symbol(name)]
		if len(found) == 0 {
			t.Errorf("the binary has no function %s", f.symbol(name))
			continue
		}
		if spec := (&Source{table: table, exact: true}).frame(name).spec(); !slices.Equal(b.named(t, spec), []string{f.symbol(name)}) {
			t.Errorf("to Delve, %s is %q", spec, b.named(t, spec))
		}
		file, line := b.beginning(found[0])
		// Of a function that is only inlined, the first line with code is known, and not the declaration's.
		inlinedJustBelow := found[0].Entry == 0 && line > f.Line && line < f.Line+10
		if !strings.HasSuffix(file, "/"+Root+"/"+f.File) || line != f.Line && !inlinedJustBelow {
			t.Errorf("%s begins at %s:%d, not at %s:%d", name, file, line, f.File, f.Line)
		}
		for _, e := range []trace.Event{{Queue: "q", Job: "n/j"}, {Queue: "q", Job: "n/j", Pod: "n/p"}} {
			if condition := f.condition(&e); condition != "" {
				if err := b.check(found[0], condition); err != nil {
					t.Errorf("%s: %s: %v", name, condition, err)
				}
			}
		}
	}
}

// named returns the functions that Delve takes a location for.
func (b binary) named(t *testing.T, location string) (names []string) {
	switch spec, err := locspec.Parse(location); spec := spec.(type) {
	case *locspec.NormalLocationSpec:
		if all := b.LookupFunc()[spec.Base]; len(all) > 0 && spec.FuncBase != nil && spec.FuncBase.Match(all[0], b.PackageMap) {
			names = append(names, spec.Base)
		}
	case *locspec.RegexLocationSpec:
		pattern := regexp.MustCompile(spec.FuncRegex)
		for name := range b.LookupFunc() {
			if pattern.MatchString(name) {
				names = append(names, name)
			}
		}
	default:
		t.Fatalf("%s is a %T: %v", location, spec, err)
	}
	return names
}

func (b binary) beginning(f *proc.Function) (file string, line int) {
	pc := f.Entry
	if pc == 0 {
		pc = f.InlinedCalls[0].LowPC
	}
	file, line, _ = b.PCToLine(pc)
	return file, line
}

// check follows each operand of a condition through the function's arguments,
// which must be readable where Delve stops.
func (b binary) check(f *proc.Function, condition string) error {
	if f.Entry == 0 || len(f.InlinedCalls) > 0 {
		return errors.New("the function is inlined, so its arguments may be gone")
	}
	expression, err := parser.ParseExpr(strings.TrimPrefix(condition, primer+" && "))
	if err != nil {
		return err
	}
	ast.Inspect(expression, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr, *ast.BasicLit, nil:
			return err == nil
		case *ast.CallExpr:
			_, err = operand[*godwarf.SliceType](b, f, n.Args[0])
		case ast.Expr:
			_, err = operand[*godwarf.StringType](b, f, n)
		}
		return false
	})
	return err
}

func operand[T godwarf.Type](b binary, f *proc.Function, e ast.Expr) (T, error) {
	typ, err := b.typeOf(f, e)
	for err == nil {
		pointer, indirect := godwarf.ResolveTypedef(typ).(*godwarf.PtrType)
		if !indirect {
			break
		}
		typ = pointer.Type
	}
	wanted, ok := godwarf.ResolveTypedef(typ).(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s is a %v", types.ExprString(e), typ)
	}
	return wanted, err
}

func (b binary) typeOf(f *proc.Function, e ast.Expr) (godwarf.Type, error) {
	switch e := e.(type) {
	case *ast.Ident:
		return b.argument(f, e.Name)
	case *ast.IndexExpr:
		slice, err := operand[*godwarf.SliceType](b, f, e.X)
		if err != nil {
			return nil, err
		}
		return slice.ElemType, nil
	case *ast.SelectorExpr:
		if held, ok := e.X.(*ast.TypeAssertExpr); ok {
			// What an interface holds is known only at run time.
			_, err := operand[*godwarf.InterfaceType](b, f, held.X)
			return &godwarf.StringType{}, err
		}
		record, err := operand[*godwarf.StructType](b, f, e.X)
		if err != nil {
			return nil, err
		}
		for _, field := range record.Field {
			if field.Name == e.Sel.Name {
				return field.Type, nil
			}
		}
	}
	return nil, fmt.Errorf("there is no %s", types.ExprString(e))
}

func (b binary) argument(f *proc.Function, name string) (godwarf.Type, error) {
	image, pc := b.Images[0], f.PrologueEndPC()
	entries := image.DwarfReader()
	if _, err := entries.SeekPC(f.Entry); err != nil {
		return nil, err
	}
	entry, err := entries.Next()
	for ; err == nil && entry.Val(dwarf.AttrLowpc) != f.Entry; entry, err = entries.Next() {
		entries.SkipChildren()
	}
	for err == nil {
		if entry, err = entries.Next(); err != nil || entry.Tag == 0 {
			break
		}
		if entry.Tag == dwarf.TagFormalParameter && entry.Val(dwarf.AttrName) == name {
			if _, _, _, err := b.Location(entry, dwarf.AttrLocation, pc, op.DwarfRegisters{}, nil); err != nil {
				return nil, fmt.Errorf("%s cannot be read at the breakpoint: %w", name, err)
			}
			return image.Type(entry.Val(dwarf.AttrType).(dwarf.Offset))
		}
		entries.SkipChildren()
	}
	return nil, fmt.Errorf("there is no argument %s", name)
}
