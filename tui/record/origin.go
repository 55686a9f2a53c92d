package record

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
)

// Origin is where a value came from.
type Origin struct {
	// Session is nil if the value never changed.
	Session *Session
	Change  query.Change
	// Hit is the search through earlier sessions, if one was needed.
	Hit Hit
}

// LastChange finds the last change of an expression up to a step of a session, or else in those before it.
func (t *Timeline) LastChange(ctx context.Context, s *Session, upTo int, e *query.Expr) (Origin, error) {
	origin, err := lastChangeIn(ctx, s, upTo, e)
	if origin.Session != nil || err != nil {
		return origin, err
	}
	watch, err := seek.Watch(e)
	if err != nil {
		return origin, err
	}
	// A session that repeats this one counts, since that is where the value came from.
	hit := t.Seek(ctx, s.Ref, false, step.Backward, []seek.Breakpoint{watch})
	if hit.Found {
		if s, err = t.Load(hit.Session, s); err == nil {
			origin, err = lastChangeIn(ctx, s, hit.Step, e)
		}
	}
	origin.Hit = hit
	return origin, err
}

func lastChangeIn(ctx context.Context, s *Session, upTo int, e *query.Expr) (Origin, error) {
	changes, err := s.Scene().Changes(ctx, e)
	for _, change := range slices.Backward(changes) {
		if change.Step <= upTo {
			return Origin{Session: s, Change: change}, nil
		}
	}
	return Origin{}, err
}
