package pane

import (
	"strings"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Crumbs returns the call stack of the current step in at most width columns,
// shortening the outer frames before the inner ones.
func (p *Position) Crumbs(width int) draw.Line {
	if !p.Has(p.Step) {
		return nil
	}
	stack := p.Stack(p.Step)
	crumbs := make([]draw.Line, len(stack))
	joined := func() draw.Line { return draw.Separated(draw.Dim.Text(" › "), crumbs...) }
	for _, brief := range [...]bool{false, true} {
		for depth, i := range stack {
			crumbs[depth] = p.crumb(i, brief)
		}
		crumbs[len(crumbs)-1] = crumbs[len(crumbs)-1].With(draw.Strong)
		if joined().Width() <= width {
			break
		}
	}
	for depth := 1; depth < len(crumbs)-1 && joined().Width() > width; depth++ {
		crumbs[depth] = draw.Dim.Text("…")
	}
	return joined().Cut(width)
}

func (p *Position) crumb(i int, brief bool) draw.Line {
	e := p.Event(i)
	var label, name string
	switch e.Kind {
	case trace.KindAction:
		return draw.Accent.Text(p.Action(i))
	case trace.KindAsk:
		return draw.Plain.Text(e.Point.String())
	case trace.KindQueue:
		label, name = "queue ", e.Queue
	case trace.KindTurn:
		label, name = "job ", p.Owner(e.Job)
	case trace.KindTask:
		label, name = "task ", e.Pod[strings.IndexByte(e.Pod, '/')+1:]
	case trace.KindAttempt:
		label, name = "node ", e.Node
	default:
		return draw.Plain.Text(e.Kind.String())
	}
	if brief {
		label = ""
	}
	return draw.Join(draw.Dim.Text(label), draw.Plain.Text(name))
}
