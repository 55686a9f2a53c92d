package record

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/step"
)

// Comparison is two sessions set against each other. It is immutable.
type Comparison struct {
	Sides [2]*Session
	*step.Alignment
	// Nesting has a step for each pair.
	Nesting   *step.Tree
	Brief     rerun.Brief
	Decisions *rerun.Diff
	// Partial is set if a side is a capture that leaves out some jobs or actions.
	Partial bool
}

// Compare sets two sessions against each other. The only error is that of ctx.
func Compare(ctx context.Context, before, after *Session) (*Comparison, error) {
	steps, err := step.Align(ctx, before.Tree, after.Tree)
	if err != nil {
		return nil, err
	}
	briefer := rerun.Briefer{Near: after.index()}
	brief, err := briefer.Between(ctx, before.Session, after.Session)
	if err != nil {
		return nil, err
	}
	return &Comparison{
		Sides: [2]*Session{before, after}, Alignment: steps, Nesting: steps.Nesting(), Brief: brief,
		Decisions: rerun.CompareDecisions(before.Session, after.Session), Partial: rerun.Partial(before.Session) || rerun.Partial(after.Session),
	}, nil
}

// Predecessor returns the session to compare r with: the nearest before it that
// differs and shows the cluster as it was or, if there is none, the nearest after it.
func (t *Timeline) Predecessor(r Ref) (Ref, bool) {
	for _, d := range [...]step.Direction{step.Backward, step.Forward} {
		for other, ok := t.Beyond(r, d); ok; other, ok = t.Beyond(other, d) {
			if t.Entries[t.Entry(other)].Summary.Synthetic == "" {
				return other, true
			}
		}
	}
	return Ref{}, false
}
