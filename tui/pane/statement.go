package pane

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Statement lists the operations of the open statement or, at the step that
// ends it, what becomes of them. Unlike other rows, it holds for one step only.
func (p *Position) Statement() Rows {
	operations, fate := p.operations()
	changed := fate != "" || len(operations) != len(p.State.Statement(p.Step-1))
	isNew := func(row int) bool {
		return fate != "" || row == len(operations)-1 && p.Current().Kind == operations[row].Kind
	}
	return Rows{
		Len:     len(operations),
		Empty:   "No statement is open.",
		Columns: []draw.Column{Column("OPERATION"), Shrinking("POD", 16), Shrinking("NODE", 10), Shrinking("", 9)},
		Cells: func(row int) []draw.Line {
			op := operations[row]
			return []draw.Line{draw.Plain.Text(op.Kind.String()), draw.Plain.Text(op.Pod), draw.Plain.Text(op.Node), p.fateOf(op, fate)}
		},
		Key:    func(row int) string { return operations[row].Pod + " " + operations[row].Node },
		Target: func(row int) Target { return Target{Kind: Pod, Name: operations[row].Pod} },
		Mark:   func(row int) draw.Line { return changeMarkIf(isNew(row)) },
		Follow: func() (int, bool) { return len(operations) - 1, changed },
	}
}

var fates = map[trace.Kind]string{trace.KindCommit: "committed", trace.KindDiscard: "discarded", trace.KindHold: "held"}

func (p *Position) operations() (operations []trace.Operation, fate string) {
	if ended, ok := p.Current().Detail.(*trace.Statement); ok {
		return ended.Operations, fates[p.Current().Kind]
	}
	for _, step := range p.State.Statement(p.Step) {
		e := p.Event(step)
		operations = append(operations, trace.Operation{Kind: e.Kind, Pod: e.Pod, Node: e.Node})
	}
	return operations, ""
}

func (p *Position) fateOf(op trace.Operation, fate string) draw.Line {
	switch refusal := p.Results[op.Pod].Error; {
	case fate == "":
		return draw.Dim.Text("tentative")
	case refusal != "" && p.Current().Kind == trace.KindCommit:
		return draw.Bad.Text(fate + ", then refused")
	}
	return draw.Changed.Text(fate)
}

// Plugins lists the plugins in force by tier, with their answers at this step.
// It holds for one step only.
func (p *Position) Plugins() Rows {
	plugins := p.State.Plugins
	for len(plugins) > 0 && plugins[len(plugins)-1].Step > p.Step {
		plugins = plugins[:len(plugins)-1]
	}
	isNew := func(row int) bool { return row >= 0 && plugins[row].Step == p.Step }
	return Rows{
		Len:     len(plugins),
		Empty:   "No plugin has registered yet.",
		Columns: []draw.Column{figure("TIER"), Column("PLUGIN"), Column(""), Shrinking("ENABLED AT", 12)},
		Cells: func(row int) []draw.Line {
			plugin := plugins[row]
			return []draw.Line{
				draw.Dim.Textf("%d", plugin.Tier), subject(plugin.Plugin, isNew(row)), p.answerOf(plugin.Plugin), p.points(plugin.Points),
			}
		},
		Key:    func(row int) string { return plugins[row].Plugin },
		Target: func(row int) Target { return Target{Kind: Step, Step: plugins[row].Step} },
		Mark:   func(row int) draw.Line { return changeMarkIf(isNew(row)) },
		Follow: func() (int, bool) {
			if last := len(plugins) - 1; isNew(last) {
				return last, true
			}
			return -1, false
		},
	}
}

func (p *Position) answerOf(plugin string) draw.Line {
	for _, v := range p.Current().Verdicts {
		if v.Plugin == plugin && p.Current().Kind == trace.KindAsk {
			return outcomeStyle(v.Outcome).Text(v.Outcome.String())
		}
	}
	return nil
}

func outcomeStyle(outcome trace.Outcome) draw.Style {
	switch outcome {
	case trace.Permit:
		return draw.Good
	case trace.Reject:
		return draw.Bad
	case trace.Unknown:
		return draw.Warn
	default:
		return draw.Dim
	}
}

// points puts the point that the step asks first, where it is never cut off.
func (p *Position) points(points []trace.Point) draw.Line {
	var names []draw.Line
	for _, point := range points {
		if point == p.Current().Point {
			names = slices.Insert(names, 0, (draw.Accent | draw.Strong).Text(point.String()))
		} else {
			names = append(names, draw.Dim.Text(point.String()))
		}
	}
	return draw.Separated(draw.Space(1), names...)
}
