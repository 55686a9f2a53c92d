package tui

import (
	"context"
	"errors"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// display keeps values in view below the stepper and the overview: those
// that were asked for, and those of the watchpoints.
type display struct {
	asked []*query.Expr
	// The values are worked out in the background, for exprs at a step of a session.
	exprs   []*query.Expr
	session *record.Session
	step    int
	stop    context.CancelFunc
	values  map[*query.Expr]draw.Line
	// stale is set while the values are those of another step.
	stale bool
}

const mostDisplayed = 4

// displayCommand leaves the subjects unnamed, so that node.idle follows the steps as in Delve.
func (m *model) displayCommand(_, typed string) {
	d := &m.display
	if typed == "" {
		m.say("Cleared %s. Type :display EXPR to add one.", text.Count(len(d.asked), "displayed value"))
		d.asked = nil
		return
	}
	e, err := query.Compile(typed)
	switch at := slices.IndexFunc(d.asked, func(e *query.Expr) bool { return e.String() == typed }); {
	case err != nil:
		m.refuse(err)
	case at >= 0:
		d.asked = slices.Delete(d.asked, at, at+1)
	case len(d.asked) == mostDisplayed:
		m.warn("There is room for %d values. :display alone clears them.", mostDisplayed)
	default:
		d.asked = append(d.asked, e)
	}
}

func (m *model) displayed() []*query.Expr {
	if m.session == nil || m.top() != m.stepper.screen && m.top() != m.overview.screen {
		return nil
	}
	exprs := slices.Clone(m.display.asked)
	for _, b := range m.breakpoints {
		if e := b.Watched(); e != nil && !slices.ContainsFunc(exprs, func(other *query.Expr) bool { return other.String() == e.String() }) {
			exprs = append(exprs, e)
		}
	}
	return lists.First(exprs, mostDisplayed)
}

// refreshDisplay begins to work out the values, if they or the step have changed.
func (m *model) refreshDisplay() {
	d, exprs := &m.display, m.displayed()
	if len(exprs) == 0 {
		return
	}
	at := *m.top().at
	if d.session == at.Session && d.step == at.Step && slices.Equal(d.exprs, exprs) {
		return
	}
	if d.stop != nil {
		d.stop()
	}
	var ctx context.Context
	ctx, d.stop = context.WithCancel(m.ctx)
	d.exprs, d.session, d.step, d.stale = exprs, at.Session, at.Step, true
	m.spawn(ctx, func() outcome {
		values := map[*query.Expr]draw.Line{}
		for _, e := range exprs {
			values[e] = displayedValue(e.Eval(ctx, at.Scope, at.Step))
		}
		return func() { d.values, d.stale = values, false }
	})
}

func displayedValue(value query.Value, err error) draw.Line {
	const widest = 400
	switch {
	case errors.Is(err, query.ErrAbsent), errors.Is(err, query.ErrUnknown):
		return draw.Dim.Text("(" + err.Error() + ")")
	case err != nil:
		return draw.Warn.Text("(" + err.Error() + ")")
	}
	line, _ := value.Line(widest)
	return draw.Strong.Text(line)
}

func (m *model) displayLines() []draw.Line {
	return lists.Map(m.displayed(), func(e *query.Expr) draw.Line {
		value := m.display.values[e]
		if m.display.stale {
			value = draw.Join(value.Muted(), draw.Dim.Text(" …"))
		}
		return draw.Join(draw.Accent.Text(" "+e.String()).Cut(m.width/2), draw.Dim.Text(" = "), value).Fit(m.width)
	})
}
