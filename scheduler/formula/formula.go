// Package formula does arithmetic and writes it down in one go, so that the
// words of a score cannot part from its value.
package formula

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Expr is a value and how it came about.
type Expr struct {
	Value float64 `json:"value"`
	Text  string  `json:"text"`
	// Terms derives the named figures of Text, each before those that use it.
	Terms []Term `json:"terms,omitempty"`

	binds binding
}

// Term is a named part of a formula.
type Term struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Text  string  `json:"text"`
}

// A binding is how tightly an expression holds together without brackets.
type binding uint8

const (
	sum binding = iota
	product
	atom
)

// Number writes a value with enough digits to tell close shares and scores apart.
func Number(value float64) string {
	places := 4
	if size := math.Abs(value); size > 0 && size < 0.1 {
		places = min(3-int(math.Floor(math.Log10(size))), 9)
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value+0, 'f', places, 64), "0"), ".")
}

// Const returns a bare number.
func Const(value float64) Expr { return Shown(value, Number(value)) }

// Figure returns a number with a label.
func Figure(label string, value float64) Expr { return Shown(value, label+" "+Number(value)) }

// Shown returns a value that is written in other units, or in words.
func Shown(value float64, text string) Expr { return Expr{Value: value, Text: text, binds: atom} }

// Because returns a value that a rule sets, without arithmetic.
func Because(value float64, why string) Expr { return Shown(value, Number(value)+" ("+why+")") }

// Named makes e a term of its own, which others show by its name and value.
func (e Expr) Named(name string) Expr {
	named := Figure(name, e.Value)
	named.Terms = append(slices.Clip(e.Terms), Term{name, e.Value, e.Text})
	return named
}

// Plus returns e + other.
func (e Expr) Plus(other Expr) Expr { return e.with(" + ", other, sum, e.Value+other.Value) }

// Minus returns e - other.
func (e Expr) Minus(other Expr) Expr { return e.with(" - ", other, sum, e.Value-other.Value) }

// Times returns e × other.
func (e Expr) Times(other Expr) Expr {
	return e.with(" × ", other, product, float64(e.Value*other.Value)) // Never fused with an addition.
}

// Over returns e ÷ other.
func (e Expr) Over(other Expr) Expr { return e.with(" ÷ ", other, product, e.Value/other.Value) }

func (e Expr) with(sign string, other Expr, binds binding, value float64) Expr {
	return Expr{value, e.within(binds) + sign + other.within(binds+1), termsOf(e, other), binds}
}

func (e Expr) within(outer binding) string {
	if e.binds < outer {
		return "(" + e.Text + ")"
	}
	return e.Text
}

func termsOf(parts ...Expr) (terms []Term) {
	for _, part := range parts {
		for _, term := range part.Terms {
			if !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		}
	}
	return terms
}

// Sum adds parts in order.
func Sum(parts ...Expr) Expr {
	if len(parts) == 0 {
		return Const(0)
	}
	total := parts[0]
	for _, part := range parts[1:] {
		total = total.Plus(part)
	}
	return total
}

func call(name string, value float64, arguments ...Expr) Expr {
	texts := lists.Map(arguments, func(argument Expr) string { return argument.Text })
	return Expr{value, name + "(" + strings.Join(texts, ", ") + ")", termsOf(arguments...), atom}
}

// Int drops the fraction.
func Int(e Expr) Expr { return call("int", math.Trunc(e.Value), e) }

// Round returns the nearest whole number.
func Round(e Expr) Expr { return call("round", math.Round(e.Value), e) }

// Abs drops the sign.
func Abs(e Expr) Expr { return call("abs", math.Abs(e.Value), e) }

// Sqrt returns the square root.
func Sqrt(e Expr) Expr { return call("sqrt", math.Sqrt(e.Value), e) }

// Square returns e × e.
func Square(e Expr) Expr {
	return Expr{float64(e.Value * e.Value), e.within(atom) + "²", e.Terms, atom}
}

// AtMost bounds e from above. The bound is written only where it applies.
func (e Expr) AtMost(bound Expr) Expr {
	if e.Value > bound.Value {
		return call("min", bound.Value, e, bound)
	}
	return e
}

// AtLeast bounds e from below, likewise.
func (e Expr) AtLeast(bound Expr) Expr {
	if e.Value < bound.Value {
		return call("max", bound.Value, e, bound)
	}
	return e
}
