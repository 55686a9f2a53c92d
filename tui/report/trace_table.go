package report

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// writeTable writes the scored nodes, best first, and returns the lines to follow, such as the other nodes by reason.
func (t *Tree) writeTable(w io.Writer, term Terminal, bar string, i int, table *trace.Table) (notes []string) {
	var scored []trace.Row
	var reasons []string
	others := map[string][]string{}
	for _, row := range table.Rows {
		if len(row.Scores) > 0 {
			scored = append(scored, row)
			continue
		}
		reason := narrate.Fit(row)
		if others[reason] == nil {
			reasons = append(reasons, reason)
		}
		others[reason] = append(others[reason], text.Safe(row.Node))
	}
	if table.TotalOnly() {
		table = &trace.Table{Scope: table.Scope}
	}
	if len(scored) > 0 {
		for line := range strings.Lines(t.scoreTable(term, table.Scorers, scored, t.choiceAfter(i))) {
			fmt.Fprint(w, bar, line)
		}
		notes = t.scoreNotes(table.Scorers, scored)
	}
	for _, reason := range reasons {
		notes = append(notes, reason+": "+text.List(others[reason], t.Rows))
	}
	if table.Scope == trace.ScopeBest || table.Scope == trace.ScopeSeen {
		notes = append(notes, narrate.Detail(t.Session, i)...)
	}
	if table.Scope == trace.ScopeBest {
		notes = append(notes, "--pod "+text.Safe(t.Session.Events[i].Pod)+" computes the whole table again")
	}
	return notes
}

// choiceAfter returns the node chosen from the table of event i, if one was.
func (t *Tree) choiceAfter(i int) string {
	for _, e := range t.Session.Events[i+1:] {
		if e.Kind == trace.KindChoice {
			return e.Node
		}
		if e.Kind != trace.KindScore {
			break
		}
	}
	return ""
}

func (t *Tree) best(rows []trace.Row) []trace.Row {
	return lists.First(rows, cmp.Or(t.Rows, len(rows)))
}

// scoreTable ranks rows, and lays out the scorers that tell them apart.
func (t *Tree) scoreTable(term Terminal, scorers []string, rows []trace.Row, chosen string) string {
	if at := slices.IndexFunc(rows, func(r trace.Row) bool { return r.Node == chosen }); at > 0 {
		copy(rows, append([]trace.Row{rows[at]}, rows[:at]...))
	}
	slices.SortStableFunc(rows, func(a, b trace.Row) int { return cmp.Compare(b.Total, a.Total) })
	table, columns := Table{Header: []string{"  NODE", "TOTAL"}, Right: []int{1}}, []int(nil)
	for column, scorer := range scorers {
		if varies(rows, column) {
			table.Right = append(table.Right, len(table.Header))
			table.Header, columns = append(table.Header, text.Safe(path.Base(scorer))), append(columns, column)
		}
	}
	for _, row := range t.best(rows) {
		cells := []string{"  " + text.Safe(row.Node), text.Number(row.Total)}
		if row.Node == chosen {
			cells[0] = term.Good("* " + text.Safe(row.Node))
		}
		for _, column := range columns {
			cells = append(cells, text.Number(row.Scores[column]))
		}
		table.Add(cells...)
	}
	return table.Render(term)
}

func varies(rows []trace.Row, column int) bool {
	return slices.ContainsFunc(rows, func(r trace.Row) bool { return r.Scores[column] != rows[0].Scores[column] })
}

// scoreNotes says what the table of the ranked rows leaves out.
func (t *Tree) scoreNotes(scorers []string, rows []trace.Row) (lines []string) {
	if more := len(rows) - len(t.best(rows)); more > 0 {
		lines = append(lines, "  and "+text.Count(more, "more node")+", down to "+text.Number(rows[len(rows)-1].Total))
	}
	var same []string
	for column, scorer := range scorers {
		if score := rows[0].Scores[column]; score != 0 && !varies(rows, column) {
			same = append(same, text.Safe(path.Base(scorer))+" "+text.Number(score))
		}
	}
	label := "the same on each: "
	if len(rows) == 1 {
		label = "made of "
	}
	if len(same) > 0 {
		lines = append(lines, label+strings.Join(same, ", "))
	}
	for _, row := range t.best(rows) {
		for _, run := range row.Scripts {
			lines = append(lines, narrate.Script(row.Node, run)...)
		}
	}
	return lines
}

// writeLine writes who was in line, and marks the figure that puts each ahead of the next.
func writeLine(w io.Writer, term Terminal, bar string, line inspect.Line) {
	table := Table{Header: append([]string{"IN LINE"}, line.Columns...)}
	for _, place := range line.Places {
		cells := append([]string{place.Name}, place.Figures...)
		if place.By != "" {
			cells[1+slices.Index(line.Columns, place.By)] += map[bool]string{false: " ◀", true: " !"}[place.Overtakes]
		}
		addRow(&table, cells...)
	}
	narrower := term
	if term.Width > 0 {
		narrower.Width = max(term.Width-ansi.StringWidth(bar), narrowest)
	}
	for row := range strings.Lines(table.Render(narrower)) {
		fmt.Fprint(w, bar, row)
	}
	if more := line.Len - len(line.Places); more > 0 {
		writeBarred(w, term, bar, fmt.Sprintf("and %d more", more))
	}
	if slices.ContainsFunc(line.Places, func(p scheduler.Place) bool { return p.Overtakes }) {
		writeBarred(w, term, bar, "! favours the next, but a line is not sorted again when figures move")
	}
	if line.ByChance {
		writeBarred(w, term, bar, "this release takes them in random order, whatever their figures")
	}
	if line.Derived {
		writeBarred(w, term, bar, "the line and its figures are derived from a re-run")
	}
}
