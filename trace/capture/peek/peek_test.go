//go:build linux && (amd64 || arm64)

package peek

import (
	"bufio"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/google/go-cmp/cmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// heldSample starts a child that this toolchain has built, and returns the sample
// that it holds. A parent may read a child's memory, so this needs no root.
func heldSample(t *testing.T) Value {
	path := filepath.Join(t.TempDir(), "target")
	if output, err := exec.Command("go", "build", "-C", "../probe/testdata/target", "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	child := exec.Command(path)
	stdin, stdout := must(child.StdinPipe()), must(child.StdoutPipe())
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	must(bufio.NewReader(stdout).ReadString('\n'))
	memory, file := must(os.Open(fmt.Sprintf("/proc/%d/mem", child.Process.Pid))), must(elf.Open(path))
	t.Cleanup(func() { _ = errors.Join(stdin.Close(), child.Wait(), memory.Close(), file.Close()) })

	symbols := map[string]uint64{}
	for _, symbol := range must(file.Symbols()) {
		symbols[symbol.Name] = symbol.Value
	}
	data, cache := must(file.DWARF()), map[dwarf.Offset]godwarf.Type{}
	byDescriptor, byName := map[uint64]dwarf.Offset{}, map[any]dwarf.Offset{}
	entries := data.Reader()
	for entry := must(entries.Next()); entry != nil; entry = must(entries.Next()) {
		if at, ok := entry.Val(godwarf.AttrGoRuntimeType).(uint64); ok {
			byDescriptor[symbols["runtime.types"]+at], byName[entry.Val(dwarf.AttrName)] = entry.Offset, entry.Offset
		}
	}
	read := func(offset dwarf.Offset) godwarf.Type { return must(godwarf.ReadType(data, 0, offset, cache)) }
	d := NewDecoder(memory, func(address uint64) godwarf.Type { return read(byDescriptor[address]) }, Rules{})
	return Value{d, read(byName["*main.sample"]), string(d.memory.read(symbols["main.held"], 1, wordSize))}
}

type leaf struct {
	Name  string
	Level int
}

type sample struct {
	Small, Large, Empty map[string]int
	Count               Len `peek:"Large"`
	ByScore             map[float64][]leaf
	When, Monotonic     time.Time
	Absent              *leaf
}

func reading[T any](v Value) func() { return func() { As[T](v) } }

func TestAnotherProcess(t *testing.T) {
	held := heldSample(t)

	t.Run("each layout is read", func(t *testing.T) {
		want := sample{
			Small: map[string]int{"a": 1, "b": 2}, Large: map[string]int{}, Empty: map[string]int{}, Count: 3000,
			ByScore: map[float64][]leaf{1.5: {{"x", -3}}}, When: time.Unix(1767614400, 5), Monotonic: time.Unix(1767614400, 0),
		}
		for i := 0; i < 6000; i += 2 {
			want.Large[strconv.Itoa(i)] = i
		}
		plain := []any{"text", int64(7), 2.5, true, nil, map[string]any{"k": []any{int64(1)}}}
		if diff := cmp.Diff(want, As[sample](held)) + cmp.Diff(plain, As[struct{ Boxed Value }](held).Boxed.Plain()); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("what does not suit is refused", func(t *testing.T) {
		dangling := Value{held.decoder, held.typ, string(binary.LittleEndian.AppendUint64(nil, 8))}
		for want, read := range map[string]func(){
			"main.sample has no field Gone":  reading[struct{ Gone int }](held),
			"Small: is a int, not a string":  reading[struct{ Small map[string]string }](held),
			"Large: is a int, not a int8":    reading[struct{ Large map[string]int8 }](held),
			"Boxed: is a []interface {}":     reading[struct{ Boxed Len }](held),
			"*main.sample is not plain data": func() { held.Plain() },
			"reading memory at 0x0":          reading[sample](dangling),
			"implausible length":             func() { held.decoder.memory.read(held.Address(), 1<<61, wordSize) },
		} {
			for range 2 { // A plan that failed must not pass for a recursive one.
				if err := Try(read); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
		}
	})

	t.Run("a map that is being written is refused", func(t *testing.T) {
		small := As[struct{ Small Value }](held).Small
		layout := layoutOf(Underlying(small.typ).(*godwarf.MapType))
		header := held.decoder.memory.fetch(small.Address(), uint64(layout.header.ByteSize))
		header[layout.writing] = 1
		if Try(func() { held.decoder.entries(layout, header, func(_, _ []byte) {}) }) == nil {
			t.Error("it was read")
		}
	})

	t.Run("a struct that must be whole has no unknown field", func(t *testing.T) {
		held.decoder.rules.Whole = func(reflect.Type) bool { return true }
		if err := Try(reading[struct{ Small Len }](held)); err == nil || !strings.Contains(err.Error(), "the unknown field Large") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTryPassesOtherPanicsOn(t *testing.T) {
	defer func() {
		if raised := recover(); raised != "a bug" {
			t.Errorf("got %v", raised)
		}
	}()
	_ = Try(func() { panic("a bug") })
}
