package pane

import (
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/step"
)

// Words returns the line of a step, with its job called by its owner's name.
func Words(s *record.Session, i int) string {
	lead, rest := parts(s, i)
	return lead + rest
}

func parts(s *record.Session, i int) (lead, rest string) {
	e := *s.Event(i)
	if e.Job != "" {
		e.Job = s.Owner(e.Job)
	}
	return narrate.Parts(s.Session, &e)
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
			return draw.Join(style.Text(lead), ended)
		}
	}
	return draw.Join(style.Text(lead), draw.Dim.Text(rest))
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
		switch turns := s.Count(i, trace.KindTurn); {
		case turns == 1:
			return draw.Join(draw.Dim.Text(" › "), phrase(s, s.Child(i, trace.KindTurn), true))
		case turns > 1:
			return draw.Dim.Text(" › " + text.Count(turns, "turn"))
		}
	case kind == trace.KindTask:
		if node := s.Destination(i); node != "" {
			return draw.Join(arrow, draw.Good.Text(node))
		}
	case kind != trace.KindTurn:
		return nil
	}
	return draw.Join(arrow, phrase(s, s.LastChild(i), true))
}

func tally(effects step.Effects) draw.Line {
	part := func(style draw.Style, n int, what string) draw.Line {
		if n == 0 {
			return nil
		}
		return style.Textf("%d %s", n, what)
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
