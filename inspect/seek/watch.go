package seek

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect/query"
)

// A watch stops where an expression's value changes.
type watch struct{ *query.Expr }

// Watch returns a watchpoint: a breakpoint that stops where a value changes, and says from what to what.
func Watch(e *query.Expr) (Breakpoint, error) {
	return When("watch "+e.String(), watch{e}), e.Watchable()
}

func parseWatch(source string) (Breakpoint, error) {
	e, err := query.Compile(source)
	if err != nil {
		return Breakpoint{}, err
	}
	return Watch(e)
}

// Watched returns the expression of a watchpoint, or nil for another breakpoint.
func (b Breakpoint) Watched() *query.Expr {
	for _, t := range b.triggers {
		if w, ok := t.(watch); ok {
			return w.Expr
		}
	}
	return nil
}

func (w watch) Reads() Reads { return max(Objects, condition(w).Reads()) }

func (w watch) In(ctx context.Context, s *Scene) (Test, error) {
	changes, err := s.Changes(ctx, w.Expr)
	return func(step int) (bool, string, error) {
		for len(changes) > 0 && changes[0].Step < step {
			changes = changes[1:]
		}
		switch {
		case len(changes) == 0 || changes[0].Step > step:
			return false, "", nil
		case changes[0].Lost != nil:
			return false, "", changes[0].Lost
		case changes[0].Inherited:
			return true, changes[0].String() + ", with the session's input", nil
		}
		return true, changes[0].String(), nil
	}, err
}

// Changes returns the steps at which an expression's value changes. The first
// that is known is set against the last of the sessions before.
func (s *Scene) Changes(ctx context.Context, e *query.Expr) ([]query.Change, error) {
	scope, err := s.Scope(true)
	if err != nil {
		return nil, err
	}
	return e.Changes(ctx, scope, s.earlier)
}

// earlier ends at a session that cannot be read, which a search counts when it comes to it.
func (s *Scene) earlier(yield func(*query.Scope) bool) {
	for before, err := s.Before(); before != nil && err == nil; before, err = before.Before() {
		if scope, err := before.Scope(true); err != nil || !yield(scope) {
			return
		}
	}
}
