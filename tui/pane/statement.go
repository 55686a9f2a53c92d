package pane

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Statement lists the operations of the open statement or, at the step that
// ends it, what becomes of them. Unlike other rows, it holds for one step only.
func (p *Position) Statement() Rows {
	operations, fate := p.operations()
	changed := fate != "" || len(operations) != len(p.State.Statement(p.Step-1))
	return Rows{
		Len:     len(operations),
		Empty:   "No statement is open.",
		Columns: []draw.Column{Column("OPERATION"), Shrinking("POD", 16), Shrinking("NODE", 10), Wrapping("", 9)},
		Key:     func(row int) string { return operations[row].Pod + " " + operations[row].Node },
		Row: func(row int) Row {
			op := operations[row]
			return Row{
				Cells:  []draw.Line{draw.Plain.Text(op.Kind.String()), draw.Plain.Text(op.Pod), draw.Plain.Text(op.Node), p.fateOf(op, fate)},
				target: Target{Kind: Pod, Name: op.Pod},
				mark:   changeMarkIf(fate != "" || row == len(operations)-1 && p.Current().Kind == op.Kind),
			}
		},
		marked: true,
		follow: func() (int, bool) { return len(operations) - 1, changed },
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
	plugins := lists.Filter(p.State.Plugins, func(plugin state.Plugin) bool { return plugin.Step <= p.Step })
	added := slices.IndexFunc(plugins, func(plugin state.Plugin) bool { return plugin.Step == p.Step })
	return Rows{
		Len:     len(plugins),
		Empty:   "No plugin has registered yet.",
		Columns: []draw.Column{figure("TIER"), Column("PLUGIN"), Column(""), Shrinking("ENABLED AT", 12)},
		Key:     func(row int) string { return plugins[row].Plugin },
		Row: func(row int) Row {
			plugin := plugins[row]
			name := subject(plugin.Plugin, row == added)
			return Row{
				Cells:  []draw.Line{draw.Dim.Textf("%d", plugin.Tier), name, p.answerOf(plugin.Plugin), p.points(plugin.Points)},
				target: Target{Kind: Step, Step: plugin.Step}, mark: changeMarkIf(row == added),
			}
		},
		marked: true,
		follow: func() (int, bool) { return added, added >= 0 },
	}
}

func (p *Position) answerOf(plugin string) draw.Line {
	for _, v := range p.Current().Verdicts {
		if v.Plugin == plugin && p.Current().Kind == trace.KindAsk {
			return cmp.Or(outcomeStyles[v.Outcome], draw.Dim).Text(v.Outcome.String())
		}
	}
	return nil
}

var outcomeStyles = map[trace.Outcome]draw.Style{trace.Permit: draw.Good, trace.Reject: draw.Bad, trace.Unknown: draw.Warn}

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
