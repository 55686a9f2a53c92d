package pane

import "github.com/vcdebug/vcdebug/tui/draw"

// A window is what a pane shows of rows that may take several lines each.
type window struct {
	// top is the first row shown, and rows holds the row of each line.
	top  int
	rows []int
}

// fill returns at most height lines. blocks holds the lines of some rows, and row gives the number of each.
// The block at cursor is in view, and the first is the one at top or as near to it as that allows.
func (w *window) fill(blocks [][]draw.Line, row func(block int) int, top, cursor, height int) (lines []draw.Line) {
	taken := func(from, to int) (n int) {
		for _, block := range blocks[from:to] {
			n += len(block)
		}
		return n
	}
	top = max(0, min(top, cursor))
	for top < cursor && taken(top, cursor+1) > height {
		top++
	}
	for top > 0 && taken(top-1, len(blocks)) <= height {
		top--
	}
	w.top, w.rows = row(top), w.rows[:0]
	for at := top; at < len(blocks); at++ {
		// Half a row would be a reason cut short.
		if at > top && len(lines)+len(blocks[at]) > height {
			break
		}
		for _, line := range blocks[at][:max(0, min(len(blocks[at]), height))] {
			lines, w.rows = append(lines, line), append(w.rows, row(at))
		}
	}
	return lines
}
