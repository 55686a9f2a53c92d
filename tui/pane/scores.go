package pane

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Scores is the node × plugin table of one placement.
type Scores struct {
	List
	at     *Position
	table  *trace.Table
	winner string
	// scorers holds the columns of the table's scores in the order they are
	// drawn, and decimals the digits that they need.
	scorers  []int
	decimals int
	scored   bool
	// by is the column that orders the rows: byNode, byTotal, then each scorer.
	by       int
	reversed bool
	// hidden counts the scorers scrolled off to the left, and shown those drawn.
	hidden, shown int
	nameWidth     int
}

const (
	byNode = iota
	byTotal
	byFirstScorer
)

// Scores returns the pane of a table, which it takes over and reorders.
func (p *Position) Scores(table *trace.Table, winner string) *Scores {
	s := &Scores{at: p, winner: winner, by: byTotal}
	s.Replace(table)
	return s
}

// Replace shows another table in the same order.
func (s *Scores) Replace(table *trace.Table) {
	s.table, s.nameWidth = table, len("NODE ")
	// A whole table accounts for every node of the cluster.
	nodes := &s.at.State.Nodes
	for row := 0; table.Scope == trace.ScopeChanged && len(table.Rows) < nodes.Len() && row < nodes.Len(); row++ {
		if node := nodes.At(row, s.at.Step); node.Now.LeftOut {
			table.Rows = append(table.Rows, trace.Row{Node: node.Name})
		}
	}
	for i := range table.Rows {
		s.nameWidth = max(s.nameWidth, len(table.Rows[i].Node))
	}
	s.arrangeScorers()
	s.by = min(s.by, byTotal+len(s.scorers))
	s.sort()
}

// arrangeScorers puts last those that give all nodes the same, since they
// decide nothing and a narrow screen hides the last columns.
func (s *Scores) arrangeScorers() {
	var first []float64
	differs := make([]bool, len(s.table.Scorers))
	s.scorers, s.decimals, s.hidden, s.shown = nil, 0, 0, 0
	for i := range s.table.Rows {
		for at, score := range s.table.Rows[i].Scores {
			if first == nil {
				first = s.table.Rows[i].Scores
			}
			differs[at] = differs[at] || score != first[at]
			if score != math.Trunc(score) {
				s.decimals = 2
			}
		}
	}
	// A capture of stock Volcano has the total for its one score.
	s.scored = first != nil
	if s.totalOnly() {
		return
	}
	for _, wanted := range [...]bool{true, false} {
		for at := range first {
			if differs[at] == wanted {
				s.scorers = append(s.scorers, at)
			}
		}
	}
}

func (s *Scores) totalOnly() bool { return slices.Equal(s.table.Scorers, []string{"total"}) }

// SortBy orders the rows by the next column, or by the previous.
func (s *Scores) SortBy(d step.Direction) {
	columns := byFirstScorer + len(s.scorers)
	s.by, s.reversed = (s.by+int(d)+columns)%columns, false
	s.sort()
}

// Reverse turns the order round.
func (s *Scores) Reverse() {
	s.reversed = !s.reversed
	s.sort()
}

func (s *Scores) sort() {
	slices.SortFunc(s.table.Rows, s.compare)
	s.rows = Rows{
		Len:    len(s.table.Rows),
		Empty:  "No node was tested.",
		Key:    func(row int) string { return s.keyOf(&s.table.Rows[row]) },
		Row:    func(row int) Row { return s.rowOf(&s.table.Rows[row]) },
		marked: true,
	}
	s.refilter()
	s.Scroll(-Far)
}

// compare keeps the nodes without scores last in any order of scores.
func (s *Scores) compare(a, b trace.Row) int {
	order := strings.Compare(a.Node, b.Node)
	if s.by != byNode {
		if group := standing(&a) - standing(&b); group != 0 {
			return group
		}
		order = cmp.Or(cmp.Compare(s.score(&b), s.score(&a)), lists.OneIf(b.Node == s.winner)-lists.OneIf(a.Node == s.winner), order)
	}
	if s.reversed {
		return -order
	}
	return order
}

func standing(row *trace.Row) int {
	switch {
	case len(row.Scores) > 0:
		return 0
	case !row.Fit.Refused():
		return 1
	}
	return 2
}

func (s *Scores) score(row *trace.Row) float64 {
	if s.by < byFirstScorer || len(row.Scores) == 0 {
		return row.Total
	}
	return row.Scores[s.scorers[s.by-byFirstScorer]]
}

// Draw implements [Pane].
func (s *Scores) Draw(width, height int, focused bool) (body []draw.Line, note draw.Line) {
	s.fitColumns(width)
	s.rows.Columns = []draw.Column{s.heading(byNode, "NODE"), s.heading(byTotal, "TOTAL")}
	if !s.scored {
		s.rows.Columns[byTotal] = draw.Column{Title: s.heading(byTotal, "VERDICT").Title}
	}
	s.rows.Columns[byNode].Right, s.rows.Columns[byNode].Shrink, s.rows.Columns[byNode].Wrap = false, width/3, true
	for i := s.hidden; i < s.hidden+s.shown; i++ {
		s.rows.Columns = append(s.rows.Columns, s.heading(byFirstScorer+i, s.scorerName(i)))
	}
	// A last column lets a refusal run on even where there are no scorers.
	s.rows.Columns = append(s.rows.Columns, draw.Column{Title: draw.If(s.hidden+s.shown < len(s.scorers), draw.Dim.Text("…"))})
	s.rows.note = ""
	if s.shown < len(s.scorers) {
		s.rows.note = fmt.Sprintf("scores %d-%d of %d", s.hidden+1, s.hidden+s.shown, len(s.scorers))
	}
	return s.List.Draw(width, height, focused)
}

// fitColumns scrolls sideways to keep the sorted column in view.
func (s *Scores) fitColumns(width int) {
	const gutterAndTotal, leastScore, gap = 16, 6, 2
	sorted := max(s.by-byFirstScorer, 0)
	for s.hidden = min(s.hidden, sorted); ; s.hidden++ {
		room := width - gutterAndTotal - min(s.nameWidth, width/3)
		s.shown = 0
		for i := s.hidden; i < len(s.scorers); i++ {
			room -= max(len(s.scorerName(i)), leastScore) + gap
			if room < 0 && s.shown > 0 {
				break
			}
			s.shown++
		}
		if sorted < s.hidden+s.shown || s.shown == 0 {
			return
		}
	}
}

// scorerName shortens "plugin/part" to its part.
func (s *Scores) scorerName(column int) string {
	scorer := s.table.Scorers[s.scorers[column]]
	return scorer[strings.LastIndexByte(scorer, '/')+1:]
}

func (s *Scores) heading(column int, name string) draw.Column {
	if column != s.by {
		return figure(name)
	}
	arrow := "↓"
	if s.reversed != (column == byNode) {
		arrow = "↑"
	}
	return draw.Column{Title: (draw.Accent | draw.Strong).Text(name + arrow), Right: true}
}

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
	if len(terms) > 0 && s.totalOnly() {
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
