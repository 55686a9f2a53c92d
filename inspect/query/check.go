package query

import (
	"cmp"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/vcdebug/vcdebug/internal/text"
)

// checker follows an expression's names through the Go types behind them. To
// CEL they are all dynamic, so it would find a typo only on meeting it.
type checker struct {
	source *source
	info   *ast.SourceInfo
	// bound holds the variables of the enclosing loops, the innermost last.
	bound []binding

	uses              []use
	needsInput, loops bool
	err               error
}

type binding struct {
	name  string
	shape shape
}

// use is an occurrence of a variable, at a byte of the typed text.
type use struct {
	*variable
	offset int
}

func (c *checker) fail(err error) {
	c.err = cmp.Or(c.err, err)
}

func (c *checker) shapeOf(e ast.Expr) shape {
	switch e.Kind() {
	case ast.IdentKind:
		return c.variable(e)
	case ast.SelectKind:
		if selected := c.member(c.shapeOf(e.AsSelect().Operand()), e.AsSelect().FieldName()); !e.AsSelect().IsTestOnly() {
			return selected
		}
	case ast.CallKind:
		return c.call(e.AsCall())
	case ast.ComprehensionKind:
		c.loop(e.AsComprehension())
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			c.shapeOf(item)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			c.shapeOf(entry.AsMapEntry().Key())
			c.shapeOf(entry.AsMapEntry().Value())
		}
	}
	return shape{}
}

var typeNames = []string{"bool", "bytes", "double", "int", "list", "map", "null_type", "optional", "string", "type", "uint", "cel"}

func (c *checker) variable(e ast.Expr) shape {
	name := e.AsIdent()
	for _, b := range slices.Backward(c.bound) {
		if b.name == name {
			return b.shape
		}
	}
	if v := variableNamed(name); v != nil {
		place, _ := c.info.GetOffsetRange(e.ID())
		c.uses, c.needsInput = append(c.uses, use{v, c.source.offset(int(place.Start))}), c.needsInput || v.needsInput
		return v.shape()
	}
	switch {
	case slices.Contains(typeNames, name):
	case slices.Contains(variableNamed("step").shape().names(), name):
		c.fail(fmt.Errorf("there is no variable %q; did you mean step.%s?", name, name))
	default:
		hint := cmp.Or(text.DidYouMean(name, variableNames()), ": use "+text.Either(variableNames())+", and put text in quotes")
		c.fail(fmt.Errorf("there is no variable %q%s", name, hint))
	}
	return shape{}
}

func (c *checker) member(of shape, name string) shape {
	member, err := of.member(name)
	c.fail(err)
	return member
}

func (c *checker) call(call ast.CallExpr) shape {
	if call.IsMemberFunction() {
		c.shapeOf(call.Target())
	}
	args := call.Args()
	shapes := make([]shape, len(args))
	for i, arg := range args {
		shapes[i] = c.shapeOf(arg)
	}
	switch call.FunctionName() {
	case operators.Index:
		if name, ok := args[1].AsLiteral().(types.String); ok {
			return c.member(shapes[0], string(name))
		}
		return shapes[0].item()
	case operators.OptSelect:
		if name, ok := args[1].AsLiteral().(types.String); ok {
			c.member(shapes[0], string(name))
		}
	case operators.In:
		for _, item := range args[1].AsList().Elements() {
			c.compare(shapes[0], item)
		}
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		c.compare(shapes[0], args[1])
		c.compare(shapes[1], args[0])
	}
	return shape{}
}

// compare refuses a comparison with a constant that could never be equal. CEL would just call it false.
func (c *checker) compare(s shape, other ast.Expr) {
	word, isText := other.AsLiteral().(types.String)
	switch words := s.words(); {
	case !isText || s.t == nil || word == "" && s.form() == textForm:
	case words != nil && !slices.Contains(words, string(word)):
		c.fail(fmt.Errorf("%s is never %q%s", s.name, word, cmp.Or(text.DidYouMean(string(word), words), ": it is "+text.Either(words))))
	case s.form() == numberForm:
		c.fail(fmt.Errorf("%s is a number: write it without quotes, as in 2, 500m or 16Gi", s.name))
	case s.form() == objectForm && s.has("name"):
		c.fail(fmt.Errorf("%s is an object: compare %s.name with %q", s.name, s.name, word))
	case s.form() == timeForm:
		c.fail(fmt.Errorf("%s is a time: compare it with timestamp(%q)", s.name, word))
	case !s.mayBe(textForm):
		c.fail(fmt.Errorf("%s is not text, so it is never %q", s.name, word))
	}
}

func (c *checker) loop(loop ast.ComprehensionExpr) {
	over := c.shapeOf(loop.IterRange())
	c.shapeOf(loop.AccuInit())
	outer := c.bound
	first := binding{name: loop.IterVar()}
	if !loop.HasIterVar2() && over.form() == listForm {
		first.shape = over.item()
	} else if over.form() == mapForm {
		first.shape = shapeOf(textType, loop.IterVar()+", a key of "+over.name+",")
	}
	c.bound = append(slices.Clip(outer), binding{name: loop.AccuVar()}, first, binding{loop.IterVar2(), over.item()})
	c.shapeOf(loop.LoopCondition())
	c.shapeOf(loop.LoopStep())
	c.shapeOf(loop.Result())
	c.bound, c.loops = outer, true
}
