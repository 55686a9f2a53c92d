package draw

import (
	"math"
	"strings"
)

// Rect is an area of the screen.
type Rect struct{ X, Y, Width, Height int }

// Contains reports whether a cell lies in r.
func (r Rect) Contains(x, y int) bool {
	return x >= r.X && x < r.X+r.Width && y >= r.Y && y < r.Y+r.Height
}

// Inside returns the room for text within a Box that fills r.
func (r Rect) Inside() Rect { return Rect{r.X + 1, r.Y + 1, r.Width - 2, r.Height - 2} }

// Above splits off the top rows of r.
func (r Rect) Above(rows int) (top, rest Rect) {
	return Rect{r.X, r.Y, r.Width, rows}, Rect{r.X, r.Y + rows, r.Width, r.Height - rows}
}

// Beside splits off the left columns of r.
func (r Rect) Beside(columns int) (left, rest Rect) {
	return Rect{r.X, r.Y, columns, r.Height}, Rect{r.X + columns, r.Y, r.Width - columns, r.Height}
}

// Stack divides r from top to bottom. Where the wanted heights do not fit,
// the largest give way; what is left over goes to the first part.
func (r Rect) Stack(wanted ...int) []Rect {
	heights := make([]int, len(wanted))
	left := r.Height
	for grown := true; grown; {
		grown = false
		for i := range heights {
			if left > 0 && heights[i] < wanted[i] {
				heights[i], left, grown = heights[i]+1, left-1, true
			}
		}
	}
	heights[0] += left
	parts := make([]Rect, len(wanted))
	for i, height := range heights {
		parts[i], r = r.Above(height)
	}
	return parts
}

// Box is a frame with a title in its top edge and a note in its bottom edge.
type Box struct {
	Title, Note Line
	Body        []Line
	Focused     bool
}

// Lines draws b to fill r.
func (b Box) Lines(r Rect) []Line {
	frame, inside := Frame, r.Inside()
	if b.Focused {
		frame = Accent
	}
	rule := func(label Line) Line { return frame.Text(strings.Repeat("─", inside.Width-1-label.Width())) }
	title, note := spaced(b.Title, inside.Width-2), spaced(b.Note, inside.Width-2)
	lines := []Line{Join(frame.Text("╭─"), title, rule(title), frame.Text("╮"))}
	for row := range inside.Height {
		var body Line
		if row < len(b.Body) {
			body = b.Body[row]
		}
		lines = append(lines, Join(frame.Text("│"), body.Fit(inside.Width), frame.Text("│")))
	}
	return append(lines, Join(frame.Text("╰"), rule(note), note, frame.Text("─╯")))
}

func spaced(label Line, width int) Line {
	if len(label) == 0 {
		return nil
	}
	return Join(Space(1), label.Cut(width-2), Space(1))
}

// Rule returns a line that divides a box.
func Rule(width int) Line { return Frame.Text(strings.Repeat("┄", width)) }

// Gauge is an amount held against what is deserved and a limit. A mark that
// is not positive and finite is left out.
type Gauge struct{ Held, Deserved, Limit float64 }

// BarLegend explains the shades of a Bar, which are those of the queues command.
const BarLegend = "█ held  ▓ borrowed  ▒ deserved  ░ limit"

// Bar draws g, scaled to the largest of its marks.
func (g Gauge) Bar(width int) Line {
	scale := 0.0
	for _, value := range [...]float64{g.Held, g.Deserved, g.Limit} {
		if isMark(value) {
			scale = max(scale, value)
		}
	}
	cells := func(value float64) int {
		if !isMark(value) {
			return 0
		}
		return max(1, int(math.Round(value/scale*float64(width))))
	}
	held, deserved := cells(g.Held), cells(g.Deserved)
	beyond := 0
	if deserved > 0 && g.Held > g.Deserved {
		beyond = held - deserved
	}
	return Join(
		Accent.Text(strings.Repeat("█", held-beyond)),
		Warn.Text(strings.Repeat("▓", beyond)),
		Accent.Text(strings.Repeat("▒", max(deserved-held, 0))),
		Frame.Text(strings.Repeat("░", width-max(held, deserved))),
	)
}

func isMark(value float64) bool { return value > 0 && !math.IsInf(value, 0) }
