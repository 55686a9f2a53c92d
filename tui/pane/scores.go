package pane

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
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
	if s.table.TotalOnly() {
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
