package seek

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
)

// Absence says so if a condition of b is false at every step that it is tested
// on only because what it reads is absent, as a mistyped label is. It is for a
// search that found nothing, and ends with the first session that gives a value.
func Absence(ctx context.Context, h trace.History, sessions []trace.Summary, b Breakpoint) string {
	for at, trigger := range b.triggers {
		c, isCondition := trigger.(condition)
		if !isCondition {
			continue
		}
		p, probing := &probe{condition: c, subjects: -1}, b
		probing.triggers = append(slices.Clip(b.triggers[:at]), p)
		for range Search(ctx, h, sessions, step.Backward, []Breakpoint{probing}) {
			if p.valued {
				break
			}
		}
		if !p.valued && p.example != "" && ctx.Err() == nil {
			return "what the condition reads is absent wherever it is tested: " + p.example
		}
	}
	return ""
}

// A probe stands in for a condition during one search, and never stops.
type probe struct {
	condition
	// valued is set once the condition has come to anything but an absence.
	valued bool
	// example is of a step with the most subjects, since the others may merely lack the subject.
	example  string
	subjects int
}

func (p *probe) In(ctx context.Context, s *Scene) (Test, error) {
	scope, err := s.Scope(p.NeedsInput())
	p.valued = p.valued || err != nil
	return func(i int) (bool, string, error) {
		if p.valued {
			return false, "", nil
		}
		_, err := p.Eval(ctx, scope, i)
		if p.valued = !errors.Is(err, query.ErrAbsent); !p.valued && subjectsOf(s.Event(i)) > p.subjects {
			p.example, p.subjects = fmt.Sprintf("at step %d of session %d, %v", i+1, s.Session.ID, err), subjectsOf(s.Event(i))
		}
		return false, "", nil
	}, err
}

func subjectsOf(e *trace.Event) (count int) {
	for _, name := range [...]string{e.Queue, e.Job, e.Pod, e.Node} {
		if name != "" {
			count++
		}
	}
	return count
}
