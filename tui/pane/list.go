package pane

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Rows is the content of a List.
type Rows struct {
	Len int
	// Empty stands in for no rows.
	Empty   string
	Columns []draw.Column
	// Key is the text that a filter searches, and that keeps a row selected
	// when the rows are replaced.
	Key func(row int) string
	// Row is called for visible rows only.
	Row func(row int) Row

	// The rest is optional. marked leaves room for the rows' marks, and note
	// precedes the position in the frame.
	marked bool
	note   string
	// follow returns the row that the current step concerns, or -1, and
	// whether the step changed anything in the list.
	follow func() (row int, changed bool)
}

// Row is one row of a List. It needs only its cells.
type Row struct {
	Cells  []draw.Line
	target Target
	// mark is drawn left of the row, and footer says more while it is selected.
	mark   draw.Line
	footer []string
}

// List is a table with a selected row.
type List struct {
	Name string

	rows    Rows
	changed bool
	query   step.Query
	// matches holds the rows that pass the query; positions count within it.
	matches []int
	at      int
	window  window
}

// Show replaces the rows.
func (l *List) Show(rows Rows) {
	row, key := l.Selected(), ""
	if row >= 0 {
		key = l.rows.Key(row)
	}
	l.rows = rows
	l.refilter()
	if row < 0 || row < rows.Len && rows.Key(row) == key {
		l.Select(row)
		return
	}
	for row := range rows.Len {
		if rows.Key(row) == key {
			l.Select(row)
			return
		}
	}
}

// Follow selects the row that the current step concerns.
func (l *List) Follow() {
	if l.rows.follow != nil {
		var row int
		row, l.changed = l.rows.follow()
		l.Select(row)
	}
}

// Filter hides the rows that do not match, and reports whether that changed
// the filter.
func (l *List) Filter(q step.Query) bool {
	if slices.Equal(q, l.query) {
		return false
	}
	row := l.Selected()
	l.query, l.at = q, 0
	l.refilter()
	l.Select(row)
	return true
}

func (l *List) refilter() {
	l.matches = l.matches[:0]
	for row := 0; len(l.query) > 0 && row < l.rows.Len; row++ {
		if l.query.Matches(l.rows.Key(row)) {
			l.matches = append(l.matches, row)
		}
	}
	l.Scroll(0)
}

func (l *List) count() int {
	if len(l.query) > 0 {
		return len(l.matches)
	}
	return l.rows.Len
}

func (l *List) row(position int) int {
	if len(l.query) > 0 {
		return l.matches[position]
	}
	return position
}

// Selected returns the selected row, or -1.
func (l *List) Selected() int {
	if l.count() == 0 {
		return -1
	}
	return l.row(l.at)
}

// Select selects a row, unless it is hidden or does not exist.
func (l *List) Select(row int) {
	position, shown := row, row >= 0 && row < l.rows.Len
	if len(l.query) > 0 {
		position, shown = slices.BinarySearch(l.matches, row)
	}
	if shown {
		l.at = position
	}
}

// Target returns what the selected row stands for, or the zero Target.
func (l *List) Target() Target {
	if row := l.Selected(); row >= 0 {
		return l.rows.Row(row).target
	}
	return Target{}
}

// Wants returns the height of a box that shows every row.
func (l *List) Wants() int {
	const frameAndHeader = 3
	return max(l.rows.Len, 1) + frameAndHeader
}

// WantsIn is [List.Wants] for a box of some width, in which rows may wrap. It gives no more than most.
func (l *List) WantsIn(width, most int) int {
	const frame = 2
	if l.count() == 0 || l.Wants() >= most {
		return min(l.Wants(), most)
	}
	return min(max(l.Wants(), frame+len(slices.Concat(l.table(0, l.count(), width-frame, false)...))), most)
}

// Title implements [Pane].
func (l *List) Title() draw.Line { return draw.Join(draw.Plain.Text(l.Name), changeMarkIf(l.changed)) }

// Scroll implements [Pane].
func (l *List) Scroll(by int) { l.at = max(0, min(l.at+by, l.count()-1)) }

// Click implements [Pane].
func (l *List) Click(line int) {
	if line >= 1 && line <= len(l.window.rows) {
		l.at = l.window.rows[line-1]
		l.Scroll(0)
	}
}

// Draw implements [Pane].
func (l *List) Draw(width, height int, focused bool) (body []draw.Line, note draw.Line) {
	l.window.rows = l.window.rows[:0]
	if l.count() == 0 {
		if l.rows.Len > 0 {
			return indented(draw.Dim.Wrap("Nothing matches. Esc clears the filter.", width-2)), l.note(true)
		}
		return indented(draw.Dim.Wrap(l.rows.Empty, width-2)), nil
	}
	// These rows would be in view if each took one line.
	n := max(1, min(l.count(), height-1))
	first := max(0, l.at-n+1, min(l.window.top, l.at, l.count()-n))
	blocks := l.table(first, n, width, focused)
	needed := l.count() - n + len(slices.Concat(blocks[1:]...))
	footer := l.footer(width, height, height-2-needed, focused)
	room := height - len(blocks[0]) - len(footer)
	rows := l.window.fill(blocks[1:], func(block int) int { return first + block }, l.window.top-first, l.at-first, room)
	if needed > room && len(footer) > 0 {
		rows = append(rows, make([]draw.Line, max(room-len(rows), 0))...)
	}
	return slices.Concat(blocks[0], rows, footer), l.note(needed > room)
}

// table returns the lines of the titles, and those of each of n rows.
func (l *List) table(first, n, width int, focused bool) [][]draw.Line {
	cells, marks := make([][]draw.Line, n), make([]draw.Line, n+1)
	for i := range cells {
		row := l.rows.Row(l.row(first + i))
		cells[i], marks[i+1] = row.Cells, row.mark
	}
	gutter := 1 + lists.OneIf(l.rows.marked)
	blocks := draw.Columns(l.rows.Columns, cells, width-gutter-1)
	for i, block := range blocks {
		for at, line := range block {
			block[at] = draw.Join(draw.If(at == 0, marks[i]).Fit(gutter), line.Highlight(l.query))
			if focused && first+i-1 == l.at && i > 0 {
				block[at] = selected(block[at], width)
			}
		}
	}
	return blocks
}

// footer takes the room that the rows leave or, if they need it all, a fixed
// part, so that the rows do not jump as the selection moves.
func (l *List) footer(width, height, spare int, focused bool) []draw.Line {
	const leastHeight, usualLines = 7, 3
	room := spare
	if height >= leastHeight {
		room = max(spare, min(usualLines, height/4+1))
	}
	if !focused || room < 1 {
		return nil
	}
	var lines []draw.Line
	for _, paragraph := range l.rows.Row(l.Selected()).footer {
		lines = append(lines, draw.Plain.Wrap(paragraph, width-2)...)
	}
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > room {
		lines = lines[:room]
		lines[room-1] = draw.Join(lines[room-1].Cut(width-4), draw.Dim.Text(" …"))
	}
	if spare < room {
		lines = append(lines, make([]draw.Line, room-len(lines))...)
	}
	return slices.Insert(indented(lines), 0, draw.Rule(width))
}

func (l *List) note(clipped bool) draw.Line {
	position := draw.Dim.Textf("%s of %s", text.Number(float64(min(l.at+1, l.count()))), text.Number(float64(l.count())))
	filter := draw.If(len(l.query) > 0, draw.Warn.Text("/"+l.query.String()))
	return draw.Separated(draw.Dim.Text(" · "), draw.Dim.Text(l.rows.note), filter, draw.If(clipped, position))
}

func indented(lines []draw.Line) []draw.Line {
	return lists.Map(lines, func(line draw.Line) draw.Line { return draw.Join(draw.Space(1), line) })
}
