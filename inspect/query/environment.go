package query

import (
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"k8s.io/apimachinery/pkg/api/resource"
)

// environment is made on first use, so that no other command pays for it.
var environment = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.TwoVarComprehensions(),
		cel.Function("quantity", cel.Overload("quantity_string", []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(parseQuantity))),
		reducer("sum", types.IntZero, add), reducer("min", nil, extreme(types.IntNegOne)), reducer("max", nil, extreme(types.IntOne)),
	}
	for _, v := range variables {
		options = append(options, cel.Variable(v.name, cel.DynType))
	}
	for operator, apply := range arithmetic {
		both := []*cel.Type{cel.DynType, cel.DynType}
		options = append(options, cel.Function(mixed+operator, cel.Overload(mixed+operator, both, cel.DynType, cel.BinaryBinding(apply))))
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		panic(err) // The declarations are constant.
	}
	return env
})

func parseQuantity(text ref.Val) ref.Val {
	quantity, err := resource.ParseQuantity(string(text.(types.String)))
	if err != nil {
		return types.WrapErr(mistake("%q is no quantity, such as 500m or 16Gi", text))
	}
	return types.Double(quantity.AsFloat64Slow())
}

// mixed marks the operators that take an int with a double. CEL's own do not,
// and would refuse node.idle.cpu - 1.
const mixed = "@mixed"

var arithmetic = map[string]func(a, b ref.Val) ref.Val{
	operators.Add:      add,
	operators.Subtract: promoting(traits.Subtractor.Subtract),
	operators.Multiply: promoting(traits.Multiplier.Multiply),
	operators.Divide:   promoting(traits.Divider.Divide),
}

func mixNumbers(e ast.Expr) {
	if e.Kind() != ast.CallKind || arithmetic[e.AsCall().FunctionName()] == nil {
		return
	}
	// A macro's accumulator, whose name cannot be typed, grows in place.
	if call := e.AsCall(); !strings.HasPrefix(call.Args()[0].AsIdent(), "@") {
		e.SetKindCase(ast.NewExprFactory().NewCall(e.ID(), mixed+call.FunctionName(), call.Args()...))
	}
}

func promoting[Operand any](apply func(Operand, ref.Val) ref.Val) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		if a.Type() == types.IntType && b.Type() == types.DoubleType || a.Type() == types.DoubleType && b.Type() == types.IntType {
			a, b = a.ConvertToType(types.DoubleType), b.ConvertToType(types.DoubleType)
		}
		if operand, ok := a.(Operand); ok {
			return apply(operand, b)
		}
		return wrongType()
	}
}

// add bounds its result, since doubling a text in a loop takes few operations.
func add(a, b ref.Val) ref.Val {
	sum := promoting(traits.Adder.Add)(a, b)
	if sized, ok := sum.(traits.Sizer); ok && sized.Size().(types.Int) > maxValues {
		return types.WrapErr(errTooLarge)
	}
	return sum
}

func extreme(side types.Int) func(a, b ref.Val) ref.Val {
	return func(best, next ref.Val) ref.Val {
		comparer, ok := next.(traits.Comparer)
		if !ok {
			return wrongType()
		}
		switch order := comparer.Compare(best); {
		case types.IsError(order):
			return order
		case order == side:
			return next
		}
		return best
	}
}

// reducer declares a method of lists, as Kubernetes has sum, min and max.
func reducer(name string, ofNone ref.Val, combine func(a, b ref.Val) ref.Val) cel.EnvOption {
	reduce := func(list ref.Val) ref.Val {
		items := list.(traits.Lister).Iterator()
		if items.HasNext() != types.True {
			if ofNone == nil {
				return types.WrapErr(absent("an empty list has no %s", name))
			}
			return ofNone
		}
		result := items.Next()
		for items.HasNext() == types.True && !types.IsError(result) {
			result = combine(result, items.Next())
		}
		return result
	}
	return cel.Function(name, cel.MemberOverload("list_"+name, []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(reduce)))
}

// wrongType makes a new error each time, since CEL writes the place into the one that it is given.
func wrongType() ref.Val { return types.NewErrFromString("no such overload") }
