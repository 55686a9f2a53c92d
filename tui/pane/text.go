package pane

import (
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Text is a pane of lines that scroll.
type Text struct {
	Name string
	// Query is highlighted.
	Query step.Query

	write func(width int) []draw.Line
	// lines is what write gave at width.
	lines []draw.Line
	width int
	top   int
	// found is the line of the last match, or just before top.
	found int
}

// Show replaces the text with what write gives for the pane's width. It is
// not called before the pane is drawn.
func (t *Text) Show(write func(width int) []draw.Line) { t.write, t.width = write, 0 }

// Title implements [Pane].
func (t *Text) Title() draw.Line { return draw.Plain.Text(t.Name) }

// Scroll implements [Pane].
func (t *Text) Scroll(by int) {
	t.top = max(0, min(t.top+by, len(t.lines)-1))
	t.found = t.top - 1
}

// Click implements [Pane]. Text has nothing to select.
func (*Text) Click(int) {}

// Find scrolls to the next or previous line that matches Query, and reports
// whether there is one.
func (t *Text) Find(d step.Direction) bool {
	for tried := 1; tried <= len(t.lines); tried++ {
		at := (t.found + tried*int(d) + 2*len(t.lines)) % len(t.lines)
		if t.Query.Matches(t.lines[at].String()) {
			t.top, t.found = at, at
			return true
		}
	}
	return false
}

// Draw implements [Pane].
func (t *Text) Draw(width, height int, _ bool) (body []draw.Line, note draw.Line) {
	if t.width != width && t.write != nil {
		t.lines, t.width = t.write(width-2), width
	}
	t.top = max(0, min(t.top, len(t.lines)-height))
	end := min(t.top+height, len(t.lines))
	body = indented(t.lines[t.top:end])
	for i, line := range body {
		body[i] = line.Highlight(t.Query)
	}
	more := draw.If(end < len(t.lines), (draw.Accent | draw.Strong).Text("↓ more  "))
	return body, draw.If(len(body) < len(t.lines), draw.Join(more, draw.Dim.Textf("lines %d-%d of %d", t.top+1, end, len(t.lines))))
}
