package draw

import "github.com/vcdebug/vcdebug/internal/lists"

// Column describes one column of a table.
type Column struct {
	Title Line
	Right bool
	// Shrink is the width down to which the column may be cut; 0 is never.
	Shrink int
	// Optional columns are dropped, last first, before others are cut.
	Optional bool
	// From is the least width of a table that has the column, and Below, if set, the least of one that no longer does.
	From, Below int
}

const gap = 2

// Columns aligns rows under their titles within width, and returns the title
// line first. A row with fewer cells than columns lets its last cell run on.
func Columns(columns []Column, rows [][]Line, width int) []Line {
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
	return lists.Map(rows, func(row []Line) Line { return align(columns, widths, row).Cut(width) })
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

func align(columns []Column, widths []int, row []Line) Line {
	var cells []Line
	for i, cell := range row {
		switch {
		case len(row) < len(columns) && i == len(row)-1:
			cells = append(cells, cell)
		case columns[i].Right:
			cells = append(cells, cell.fitRight(widths[i]))
		default:
			cells = append(cells, cell.Fit(widths[i]))
		}
	}
	return Separated(Space(gap), cells...)
}
