package draw

import "github.com/vcdebug/vcdebug/internal/lists"

// Column describes one column of a table.
type Column struct {
	Title Line
	Right bool
	// Shrink is the width down to which the column may be cut; 0 is never.
	Shrink int
	// Wrap continues a cell that is too wide on further lines, so that nothing of it is cut.
	Wrap bool
	// Optional columns are dropped, last first, before others are cut.
	Optional bool
	// From is the least width of a table that has the column, and Below, if set, the least of one that no longer does.
	From, Below int
}

const gap = 2

// Columns aligns rows under their titles within width, and returns the lines of each,
// the titles first. A row with fewer cells than columns lets its last cell run on, and wrap.
func Columns(columns []Column, rows [][]Line, width int) [][]Line {
	rows = append([][]Line{lists.Map(columns, func(c Column) Line { return c.Title })}, rows...)
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			if (len(row) == len(columns) || i < len(row)-1) && width >= columns[i].From && (columns[i].Below == 0 || width < columns[i].Below) {
				widths[i] = max(widths[i], cell.Width())
			}
		}
	}
	narrow(columns, widths, width)
	return lists.Map(rows, func(row []Line) []Line { return align(columns, widths, row, width) })
}

// narrow reduces widths until they fit, or no column can give way.
func narrow(columns []Column, widths []int, width int) {
	excess := -gap - width
	for _, w := range widths {
		if w > 0 {
			excess += w + gap
		}
	}
	for i := len(columns) - 1; i >= 0 && excess > 0; i-- {
		if columns[i].Optional && widths[i] > 0 && excess > slack(columns, widths)/2 {
			excess, widths[i] = excess-widths[i]-gap, 0
		}
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, column := range columns {
			if column.Shrink > 0 && widths[i] > column.Shrink && (widest < 0 || widths[i]-column.Shrink > widths[widest]-columns[widest].Shrink) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

func slack(columns []Column, widths []int) (total int) {
	for i, column := range columns {
		if column.Shrink > 0 {
			total += max(widths[i]-column.Shrink, 0)
		}
	}
	return total
}

func align(columns []Column, widths []int, row []Line, width int) []Line {
	lines, left := []Line{nil}, 0
	for i, cell := range row {
		parts := []Line{cell.Fit(widths[i])}
		switch {
		case len(row) < len(columns) && i == len(row)-1:
			parts = cell.Wrap(width - left)
		case widths[i] == 0:
			continue
		case columns[i].Wrap:
			parts = cell.Wrap(min(widths[i], width-left))
		case columns[i].Right:
			parts[0] = cell.fitRight(widths[i])
		}
		for at, part := range parts {
			if at == len(lines) {
				lines = append(lines, nil)
			}
			lines[at] = Join(lines[at], Space(left-lines[at].Width()), part)
		}
		left += widths[i] + gap
	}
	return lists.Map(lines, func(line Line) Line { return line.Cut(width) })
}
