package pane

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// Words returns the line of a step, with its job called by its owner's name.
func Words(s *record.Session, i int) string {
	lead, rest := parts(s, i)
	return lead + rest
}

func parts(s *record.Session, i int) (lead, rest string) {
	return narrate.Parts(s.Session, i, s.Owner(s.Event(i).Job))
}

var toneStyles = [...]draw.Style{narrate.Neutral: draw.Plain, narrate.Good: draw.Good, narrate.Bad: draw.Bad}

// phrase colours what happened by its tone, and dims the figures. A folded
// step gives its figures up for how it ended.
func phrase(s *record.Session, i int, folded bool) draw.Line {
	lead, rest := parts(s, i)
	e := s.Event(i)
	style := toneStyles[narrate.Tone(e)]
	if e.Depth == 0 {
		style = draw.Accent | draw.Strong
	}
	if folded {
		if ended := ending(s, i); ended != nil {
			return draw.Join(style.Text(lead), draw.If(contested(e), draw.Dim.Text(narrate.Rank(e))), ended)
		}
	}
	return draw.Join(style.Text(lead), draw.Dim.Text(rest))
}

// contested reports whether a step's subject had to be ranked ahead of another.
func contested(e *trace.Event) bool {
	return len(e.Verdicts) > 0 && e.Verdicts[0].Code != trace.CodeAlone
}

// ending says what came of an action, a queue's or a job's turn, or a task.
func ending(s *record.Session, i int) draw.Line {
	arrow := draw.Dim.Text(" → ")
	switch kind := s.Event(i).Kind; {
	case s.Leaf(i):
		return nil
	case kind == trace.KindAction:
		return draw.Join(arrow, tally(s.Effects(i)))
	case kind == trace.KindQueue:
		switch turns := lists.Filter(s.Parts(i), func(part int) bool { return s.Event(part).Kind == trace.KindTurn }); {
		case len(turns) == 1:
			return draw.Join(draw.Dim.Text(" › "), phrase(s, turns[0], true))
		case len(turns) > 1:
			return draw.Dim.Text(" › " + text.Count(len(turns), "turn"))
		}
	case kind == trace.KindTask:
		if node := s.Destination(i); node != "" {
			return draw.Join(arrow, draw.Good.Text(node))
		}
	case kind != trace.KindTurn:
		return nil
	}
	return draw.Join(arrow, phrase(s, slices.Max(s.Parts(i)), true))
}

func tally(effects step.Effects) draw.Line {
	part := func(style draw.Style, n int, what string) draw.Line {
		return draw.If(n > 0, style.Textf("%d %s", n, what))
	}
	parts := draw.Separated(draw.Dim.Text(", "),
		part(draw.Good, effects.Admitted, "admitted"), part(draw.Good, effects.Bound, "bound"), part(draw.Good, effects.Pipelined, "pipelined"),
		part(draw.Bad, effects.Evicted, "evicted"), part(draw.Bad, effects.Undone, "undone"),
	)
	if len(parts) == 0 {
		return draw.Dim.Text("no change")
	}
	return parts
}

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
