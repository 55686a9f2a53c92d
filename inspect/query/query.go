// Package query evaluates CEL expressions as of a step of a session. An
// expression reads the session's objects, its figures and the step itself,
// and costs only what it reads. docs/expressions.md is the reference.
package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// An error that wraps neither of these is a mistake in the expression.
var (
	// ErrAbsent is for what is known not to be there, such as a field that is not set.
	ErrAbsent = errors.New("absent")
	// ErrUnknown is for what the record cannot tell.
	ErrUnknown = errors.New("unknown")
)

// The limits on an expression.
const (
	maxLength = 4096
	// maxCost is in CEL's units, about one for each operation.
	maxCost = 5_000_000
	// maxValues bounds a result, and any list or text made on the way.
	maxValues = 2_000_000
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	typed   string
	program cel.Program
	// uses lists where variables occur.
	uses       []use
	needsInput bool
	// loops is set if evaluating it may take long, and plain if it only names something.
	loops, plain bool
	shape        shape
}

// Compile reads an expression. It refuses one that names a field which cannot exist.
func Compile(typed string) (*Expr, error) {
	e, _, err := compile(typed)
	return e, err
}

// CompileCondition is Compile for an expression that must be true or false.
func CompileCondition(typed string) (*Expr, error) {
	e, mayBeBool, err := compile(typed)
	if err == nil && !mayBeBool {
		return nil, e.notBool()
	}
	return e, err
}

func (e *Expr) notBool() error {
	return fmt.Errorf("%s is not true or false: compare it with something", e.typed)
}

func compile(typed string) (e *Expr, mayBeBool bool, err error) {
	switch typed = strings.TrimSpace(typed); {
	case typed == "":
		return nil, false, errors.New("give an expression, such as pod.spec or queue/default.deserved")
	case len(typed) > maxLength:
		return nil, false, fmt.Errorf("the expression has %d bytes; the limit is %d", len(typed), maxLength)
	}
	env, source := environment(), spellOut(typed)
	parsed, issues := env.Parse(source.String())
	if issues.Err() != nil {
		return nil, false, source.complaint(issues)
	}
	tree := parsed.NativeRep()
	c := &checker{source: source, info: tree.SourceInfo()}
	result := c.shapeOf(tree.Expr())
	if c.err != nil {
		return nil, false, c.err
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(mixNumbers))
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, false, source.complaint(issues)
	}
	e = &Expr{typed: typed, uses: c.uses, needsInput: c.needsInput, loops: c.loops, shape: result}
	e.plain = result.t != nil || tree.Expr().Kind() == ast.SelectKind
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	if e.loops {
		const iterationsBetweenChecks = 64
		options = append(options, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(iterationsBetweenChecks))
	}
	if e.program, err = env.Program(checked, options...); err != nil {
		return nil, false, err
	}
	return e, cel.BoolType.IsAssignableType(checked.OutputType()) || checked.OutputType() == cel.DynType && result.mayBe(boolForm), nil
}

// String returns the expression as it was typed.
func (e *Expr) String() string { return e.typed }

// NeedsInput reports whether the expression reads more of a session than
// [trace.History.Events] gives.
func (e *Expr) NeedsInput() bool { return e.needsInput }

// ReadsSession reports whether it may read a session's number or time, and so
// differ between sessions with the same objects and events.
func (e *Expr) ReadsSession() bool {
	return slices.ContainsFunc(e.uses, func(u use) bool { return u.t == reflect.TypeFor[sessionView]() })
}

// Eval returns the expression's value once a step is taken. The session's
// length stands for its end.
func (e *Expr) Eval(ctx context.Context, s *Scope, step int) (Value, error) {
	return e.value(s.frame(ctx, step))
}

// Holds reports whether a condition is true once a step is taken. One about
// what is absent, as the score is at most steps, is not.
func (e *Expr) Holds(ctx context.Context, s *Scope, step int) (bool, error) {
	result, err := e.run(s.frame(ctx, step))
	holds, isBool := result.(types.Bool)
	switch {
	case errors.Is(err, ErrAbsent):
		return false, nil
	case err == nil && !isBool:
		return false, e.notBool()
	}
	return bool(holds), err
}

func (e *Expr) value(f *frame) (Value, error) {
	result, err := e.run(f)
	if err != nil {
		return Value{}, err
	}
	resource := f.lastResource
	value, err := f.copyOut(result)
	if _, isAmount := result.(types.Double); isAmount && e.plain {
		value.resource = resource
	}
	if value.Compound() && slices.Contains(partlyKept, e.shape.name) {
		value.note = partlyKeptNote
	}
	return value, err
}

func (e *Expr) run(f *frame) (result ref.Val, err error) {
	if e.loops {
		result, _, err = e.program.ContextEval(f.ctx, f)
	} else {
		result, _, err = e.program.Eval(f)
	}
	switch {
	case f.spoilt != nil:
		return nil, f.spoilt
	case err != nil:
		return nil, f.explain(err)
	}
	return result, nil
}

// explain puts CEL's errors in our terms. Those for a missing key or index have no type to go by.
func (f *frame) explain(err error) error {
	if own, ours := errors.AsType[*lazyError](err); ours {
		return own
	}
	if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); stopped || f.ctx.Err() != nil {
		return cmp.Or(f.ctx.Err(), errTooCostly)
	}
	message := err.Error()
	if key, missing := strings.CutPrefix(message, "no such key: "); missing {
		if f.missed != nil && f.missedKey == key {
			return f.missed
		}
		return absent("there is no %q", key)
	}
	if index, missing := strings.CutPrefix(message, "index out of bounds: "); missing {
		return absent("the list has no item %s", index)
	}
	if strings.HasPrefix(message, "no such overload") {
		return errors.New("an operator or function was given a value of the wrong type, such as text for a number")
	}
	return err
}

var errTooCostly = fmt.Errorf("the expression takes more than %d million operations: narrow it", maxCost/1_000_000)

// A lazyError is worded only if it is read, since a search meets one at most steps.
type lazyError struct {
	kind  error
	words func() string
}

func (e *lazyError) Error() string { return e.words() }
func (e *lazyError) Unwrap() error { return e.kind }

func newError(kind error, format string, args []any) error {
	return &lazyError{kind, func() string { return fmt.Sprintf(format, args...) }}
}

func absent(format string, args ...any) error  { return newError(ErrAbsent, format, args) }
func unknown(format string, args ...any) error { return newError(ErrUnknown, format, args) }
func mistake(format string, args ...any) error { return newError(nil, format, args) }

// lazily is an argument of a lazyError that is costly to word.
type lazily func() string

func (l lazily) String() string { return l() }
