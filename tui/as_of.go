package tui

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/asof"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/report"
)

// noFilter stands for no table of nodes.
const noFilter = -1

// answerAt is [answerFor] as of a position's step, if it is at one. A node's
// answer opens its score in the given Filter.
func answerAt(ctx context.Context, at *pane.Position, target pane.Target, filter int) (*answer, error) {
	in, err := at.Inspector()
	if err != nil || !at.Has(at.Step) {
		return answerFor(ctx, at.Session, target)
	}
	step := asof.Step{Inspector: in.WithContext(ctx), State: at.State, At: at.Step, Owner: at.Owner}
	if target.Kind == pane.Node {
		return nodeAt(ctx, at, step, target, filter)
	}
	whole, err := answerFor(ctx, at.Session, target)
	if err != nil {
		return nil, err
	}
	var now *asof.Answer
	switch target.Kind {
	case pane.Queue:
		now, err = step.Queue(target.Name)
	case pane.Pod:
		now, err = step.Pod(whole.subject.Name)
	default:
		now, err = step.Job(whole.job.Workload.Group)
	}
	return whole.after(now), err
}

// nodeAt leaves out the whole session's answer, whose room would be that of the opening.
func nodeAt(ctx context.Context, at *pane.Position, step asof.Step, target pane.Target, filter int) (*answer, error) {
	now, err := step.Node(target.Name)
	if err != nil {
		return nil, err
	} else if now == nil {
		return answerFor(ctx, at.Session, target)
	}
	page := report.AtStep{Answer: now}
	if filter != noFilter {
		if page.Formula, err = step.Inspector.FormulaAt(filter, target.Name); !errors.Is(err, inspect.ErrUnscored) {
			page.NoFormula = err
		}
	}
	return &answer{subject: target, title: fmt.Sprintf("%s at step %d", now.Subject, now.Step+1), write: page.Write}, nil
}

// after puts how an object stands at a step, if it is part of the session, before the whole session's answer.
func (a *answer) after(now *asof.Answer) *answer {
	both := *a
	both.write = func(w io.Writer, term report.Terminal, o report.Options) {
		if now != nil {
			report.AtStep{Answer: now}.Write(w, term, o)
		}
		report.WholeSession(w, term, a.job != nil && len(a.job.Causes) > 0)
		a.write(w, term, o)
	}
	if now != nil {
		both.title = fmt.Sprintf("%s at step %d", a.title, now.Step+1)
	}
	if a.withFixes != nil {
		both.withFixes = func(ctx context.Context, o fix.Options) (*answer, error) {
			fixed, err := a.withFixes(ctx, o)
			return fixed.after(now), err
		}
	}
	return &both
}
