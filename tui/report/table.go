package report

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Table lays out rows in aligned columns. Cells may be coloured, and must
// already be [text.Safe].
type Table struct {
	Header []string
	// Right lists the columns, from 0, that align to the right.
	Right  []int
	Indent string
	// Cut shortens a last column that does not fit, instead of wrapping it.
	Cut bool
	// Give lists the columns that give way, in turn, if the table is too wide.
	Give []Give
	rows [][]string
}

// Give lets a column shrink to Least.
type Give struct {
	Column, Least int
	// Names are told apart by their ends, so they lose their middle.
	Names bool
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.rows = append(t.rows, cells) }

// Len returns the number of rows, the header aside.
func (t *Table) Len() int { return len(t.rows) }

// Render returns the table's lines, each ending in a line break.
func (t *Table) Render(term Terminal) string {
	rows := t.rows
	if len(t.Header) > 0 {
		header := make([]string, len(t.Header))
		for i, title := range t.Header {
			header[i] = term.Dim(title)
		}
		rows = append([][]string{header}, rows...)
	}
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	if term.Width > 0 {
		t.narrow(widths, term.Width)
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(strings.TrimRight(t.line(row, widths, term.Width), " "))
		out.WriteByte('\n')
	}
	return out.String()
}

const gap = "  "

func (t *Table) narrow(widths []int, width int) {
	excess := len(t.Indent) + len(gap)*(len(widths)-1) - width
	for _, w := range widths {
		excess += w
	}
	for _, g := range t.Give {
		given := max(min(excess, widths[g.Column]-g.Least), 0)
		widths[g.Column], excess = widths[g.Column]-given, excess-given
	}
}

func (t *Table) line(row []string, widths []int, width int) string {
	line := t.Indent
	for i, cell := range row {
		give, gives := lists.Find(t.Give, func(g Give) bool { return g.Column == i })
		if give.Names {
			cell = elide(cell, widths[i])
		} else if gives {
			cell = truncate(cell, widths[i])
		}
		switch {
		case slices.Contains(t.Right, i):
			line += spaces(widths[i]-ansi.StringWidth(cell)) + cell + gap
		case i < len(widths)-1 || len(t.Give) > 0:
			line += pad(cell, widths[i]) + gap
		case t.Cut && width > 0:
			line += truncate(cell, max(width-ansi.StringWidth(line), narrowest))
		default:
			line = Hang(line, cell, width)
		}
	}
	return line
}
