package sandbox

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

const (
	maxResult    = 100
	maxCallDepth = 2000
	// cachedSource bounds the text of the scripts that are kept compiled.
	cachedSource = 1 << 19
	sourceName   = "logic"
)

// programs compiles each script once.
type programs struct {
	bySource map[string]*goja.Program
	size     int
}

func (p *programs) compile(source string) (*goja.Program, error) {
	if program := p.bySource[source]; program != nil {
		return program, nil
	}
	// A sourceMappingURL comment would have the parser read a file.
	tree, err := goja.Parse(sourceName, source, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	program, err := goja.CompileAST(tree, false)
	if err != nil {
		return nil, err
	}
	p.size += len(source)
	if p.size > cachedSource || p.bySource == nil {
		p.bySource, p.size = map[string]*goja.Program{}, len(source)
	}
	p.bySource[source] = program
	return program, nil
}

// A run is one call in a runtime of its own, so that no state survives it.
type run struct {
	vm      *goja.Runtime
	call    *Call
	outcome Outcome
	reads   map[Read]bool
	random  *rand.Rand
}

// evaluate also returns the line at which the script failed, or 0.
func evaluate(vm *goja.Runtime, programs *programs, call *Call) (Outcome, int) {
	program, err := programs.compile(call.Source)
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && syntax.File != nil {
		return Outcome{Error: clip("SyntaxError: "+syntax.Message) + atLine(syntax.File.Position(syntax.Offset).Line), Unparsable: true}, 0
	} else if err != nil {
		return Outcome{Error: clip(err.Error()), Unparsable: true}, 0
	}
	r := &run{vm: vm, call: call, reads: map[Read]bool{}}
	line := 0
	if err := r.guard(func() error { return r.score(program) }); err != nil {
		var message string
		message, line = r.describe(err)
		r.outcome.Error = clip(message) + atLine(line)
	}
	r.outcome.Reads = sortedReads(r.reads)
	return r.outcome, line
}

// guard turns the panics by which the engine reports a script's failures, in
// the midst of a conversion, into errors.
func (r *run) guard(f func() error) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case error:
			err = failure
		default:
			err = errors.New("the engine failed")
		}
	}()
	if thrown := r.vm.Try(func() { err = f() }); thrown != nil {
		return thrown
	}
	return err
}

func (r *run) score(program *goja.Program) error {
	if err := r.furnish(); err != nil {
		return err
	}
	if _, err := r.vm.RunProgram(program); err != nil {
		return err
	}
	score, found := goja.AssertFunction(r.vm.Get("score"))
	if !found {
		return errors.New("it defines no function score")
	}
	value, err := score(goja.Undefined())
	if err != nil {
		return err
	}
	switch result := math.Trunc(value.ToFloat()); {
	case math.IsNaN(result):
		return fmt.Errorf("score returned %s, which is not a number", value.String())
	case result < 0 || result > maxResult:
		return fmt.Errorf("score returned %s, which is not from 0 to %d", value.String(), maxResult)
	default:
		r.outcome.Result = int32(result)
		return nil
	}
}

// furnish gives the script all that it may see.
func (r *run) furnish() error {
	r.vm.SetParserOptions(parser.WithDisableSourceMaps)
	r.vm.SetMaxCallStackSize(maxCallDepth)
	r.vm.SetTimeSource(func() time.Time { return r.call.Now })
	r.vm.SetRandSource(r.draw)
	pod := r.object(fields{"raw": r.call.Pod, "obi": null}, func(read Read) { r.reads[read] = true })
	node := r.object(fields{
		"raw": r.call.Node, "obi": r.call.Indicants,
		"cpuReq": number(r.call.Requested.Millicores), "memReq": number(r.call.Requested.Bytes),
	}, func(read Read) {
		if read.Path == root.child("cpuReq") || read.Path == root.child("memReq") {
			r.outcome.ReadRequested = true
		}
	})
	return errors.Join(r.vm.Set("pod", pod), r.vm.Set("node", node), r.vm.Set("console", r.console()))
}

// draw gives each pod numbers of its own, so a script that draws has read the pod's name.
func (r *run) draw() float64 {
	if r.random == nil {
		metadata := root.child("raw").child("metadata")
		identity := Reads{{Path: metadata.child("namespace")}, {Path: metadata.child("name")}}
		for _, read := range identity {
			r.reads[read] = true
		}
		name := fnv.New64a()
		_, _ = name.Write([]byte(NewPod(r.call.Pod).Answers(identity))) // A hash never fails to write.
		r.random = rand.New(rand.NewPCG(r.call.Seed, name.Sum64()))
	}
	return r.random.Float64()
}

func (r *run) describe(err error) (message string, line int) {
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return fmt.Sprintf("calls nest more than %d deep", maxCallDepth), lineOf(overflow.Stack())
	}
	if interrupted, ok := errors.AsType[*goja.InterruptedError](err); ok {
		return "interrupted", lineOf(interrupted.Stack())
	}
	thrown, ok := errors.AsType[*goja.Exception](err)
	if !ok {
		return err.Error(), 0
	}
	// Printing what was thrown runs the script's code, which may throw again.
	message = "it threw a value that cannot be printed"
	_ = r.guard(func() error {
		message = thrown.Value().String()
		return nil
	})
	return message, lineOf(thrown.Stack())
}

func lineOf(stack []goja.StackFrame) int {
	for _, frame := range stack {
		if frame.SrcName() == sourceName {
			return frame.Position().Line
		}
	}
	return 0
}

func atLine(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" (line %d)", line)
}
