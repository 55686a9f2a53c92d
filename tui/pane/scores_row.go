package pane

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
)

func (s *Scores) keyOf(r *trace.Row) string {
	return r.Node + " " + verdict(r) + " " + s.at.nodeAt(r.Node).Fault
}

func (s *Scores) rowOf(r *trace.Row) Row {
	style, target, node := draw.Plain, Target{Kind: Node, Name: r.Node}, s.at.nodeAt(r.Node)
	if r.Fit.Refused() {
		why := verdict(r)
		switch {
		case node.LeftOut:
			why = leftOut
		case !strings.Contains(why, node.Fault): // A dead node's first refusal is often for room.
			why = node.Fault + "; " + why
		}
		return Row{Cells: []draw.Line{draw.Dim.Text(r.Node), draw.Bad.Text(why)}, target: target, mark: draw.Bad.Text("✗"), footer: objections(r)}
	}
	if r.Node == s.winner {
		style = draw.Good | draw.Strong
	}
	row := Row{Cells: s.cells(r, style), target: target, mark: draw.If(r.Node == s.winner, draw.Good.Text("★")), footer: s.sum(r)}
	if node.Fault != "" {
		row.Cells[0] = draw.Join(row.Cells[0], draw.Bad.Text(" "+node.Fault))
	}
	return row
}

func (s *Scores) cells(r *trace.Row, style draw.Style) []draw.Line {
	if len(r.Scores) == 0 {
		return []draw.Line{style.Text(r.Node), draw.Dim.Text(verdict(r))}
	}
	cells := []draw.Line{style.Text(r.Node), style.Textf("%.*f", s.decimals, r.Total)}
	for _, at := range s.scorers[s.hidden : s.hidden+s.shown] {
		if score := r.Scores[at]; score == 0 {
			cells = append(cells, draw.Dim.Text("0"))
		} else {
			cells = append(cells, draw.Plain.Textf("%.*f", s.decimals, score))
		}
	}
	return append(cells, nil)
}

func verdict(row *trace.Row) string {
	switch {
	case row.Fit.Refused():
		return narrate.Refusal(row.Refusal)
	case row.Fit == trace.FitsLater && len(row.Scores) == 0:
		return "fits once terminating pods are gone; not scored"
	case row.Fit == trace.FitsLater:
		return "fits once terminating pods are gone"
	case len(row.Scores) == 0:
		return "fits; not scored"
	}
	return "fits"
}

// sum adds up a node's scores, and gives what its scripts printed.
func (s *Scores) sum(r *trace.Row) []string {
	said := r.Node + ": " + verdict(r)
	var terms []string
	for i, score := range r.Scores {
		if score != 0 {
			terms = append(terms, s.table.Scorers[i]+" "+text.Number(score))
		}
	}
	if len(terms) > 0 && s.table.TotalOnly() {
		said += "; what each plugin gave was not captured"
	} else if len(terms) > 0 {
		said += fmt.Sprintf("; %s = %s", text.Number(r.Total), strings.Join(terms, " + "))
	}
	lines := []string{said}
	for _, run := range r.Scripts {
		lines = append(lines, narrate.Script(r.Node, run)...)
	}
	return lines
}

// objections names the plugin behind each reason that rules out a node.
func objections(r *trace.Row) (lines []string) {
	for _, reason := range r.Refusal {
		line := fmt.Sprintf("%s refuses %s: %s", cmp.Or(reason.Plugin, "the action"), r.Node, narrate.Reason(reason))
		if reason.Resolvable {
			line += "; evicting pods there could lift that"
		}
		lines = append(lines, line)
	}
	return lines
}
