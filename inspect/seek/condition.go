package seek

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A condition stops where an expression holds, and where it cannot be evaluated.
type condition struct{ *query.Expr }

func (b *Breakpoint) addCondition(source string) error {
	if source == "" {
		return errors.New("if needs a condition, such as step.score < 10")
	}
	e, err := query.CompileCondition(source)
	if err == nil {
		b.triggers = append(b.triggers, condition{e})
	}
	return err
}

// addComparison reads a term such as score<10 or node.idle.memory<4Gi. A name without a dot is a field of the step.
func (b *Breakpoint) addComparison(name, operator, value string) error {
	number, isNumber := numberOf(value)
	switch ordering := strings.ContainsAny(operator, "<>"); {
	case isNumber:
	case ordering || isFigure(name):
		return fmt.Errorf("%s%s needs a number, and %q is none", name, operator, value)
	default:
		return fmt.Errorf("unknown key %q: use %s, or put a condition after if", name, text.Either(append(keyNames[:], "kind")))
	}
	if operator == "=" {
		operator = "=="
	}
	if isFigure(name) {
		b.figures = append(b.figures, name)
	}
	if !strings.Contains(name, ".") {
		name = "step." + name
	}
	b.particular = true
	// A slip is reported against what was typed, not against what is made of it.
	if _, err := query.Compile(name); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return b.addCondition(fmt.Sprintf("double(%s) %s %s", name, operator, strconv.FormatFloat(number, 'e', -1, 64)))
}

func numberOf(value string) (float64, bool) {
	number, err := strconv.ParseFloat(value, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		quantity, err := resource.ParseQuantity(value)
		return quantity.AsApproximateFloat64(), err == nil
	}
	return number, err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
}

func (c condition) Reads() Reads {
	switch {
	case c.ReadsSession():
		return Everything
	case c.NeedsInput():
		return Objects
	}
	return Events
}

func (c condition) In(ctx context.Context, s *Scene) (Test, error) {
	scope, err := s.Scope(c.NeedsInput())
	return func(step int) (bool, string, error) {
		holds, err := c.Holds(ctx, scope, step)
		return holds, "", err
	}, err
}

// Scope returns the session for expressions to read, with its objects only if they are needed.
func (s *Scene) Scope(objects bool) (*query.Scope, error) {
	session := s.Session
	if objects {
		var err error
		if session, err = s.Whole(); err != nil {
			return nil, err
		}
	}
	return query.NewScope(session, s.Tree, func() *state.State {
		if objects, err := s.State(); err == nil {
			return objects
		}
		return state.New(session, nil)
	}), nil
}
