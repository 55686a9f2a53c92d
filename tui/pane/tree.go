package pane

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Tree shows a session as a call tree. Its selected row is the current step.
type Tree struct {
	// Stops are marked, and Query is highlighted.
	Stops seek.Stops
	Query step.Query

	at      *Position
	outline *step.Outline
	moved   func(to int)
	window  window
}

// NewTree returns a tree that asks for a change of step through moved.
func NewTree(moved func(to int)) *Tree { return &Tree{moved: moved} }

// Show replaces the session.
func (t *Tree) Show(at *Position) { t.at, t.outline, t.window = at, step.NewOutline(at.Tree), window{} }

// Title implements [Pane].
func (*Tree) Title() draw.Line { return draw.Plain.Text("Steps") }

// Scroll implements [Pane].
func (t *Tree) Scroll(by int) {
	switch {
	case !t.at.Has(t.at.Step):
	case by <= -Far:
		t.moved(0)
	case by >= Far:
		t.moved(t.outline.Row(t.at.Len() - 1))
	default:
		t.moved(t.outline.Move(t.at.Step, by))
	}
}

// Click implements [Pane]. A click on the current step folds or unfolds it.
func (t *Tree) Click(line int) {
	switch {
	case line < 0 || line >= len(t.window.rows):
	case t.window.rows[line] == t.at.Step:
		t.Toggle()
	default:
		t.moved(t.window.rows[line])
	}
}

// Reveal unfolds the way to the current step.
func (t *Tree) Reveal() {
	if t.at.Has(t.at.Step) {
		t.outline.Reveal(t.at.Step)
	}
}

// Toggle folds or unfolds the current step.
func (t *Tree) Toggle() { t.outline.Unfold(t.at.Step, !t.outline.Unfolded(t.at.Step)) }

// Expand unfolds the current step or, if it is unfolded, enters it.
func (t *Tree) Expand() {
	if t.outline.Unfolded(t.at.Step) {
		t.moved(t.at.Step + 1)
		return
	}
	t.outline.Unfold(t.at.Step, true)
}

// Collapse folds the current step or, if it is folded, leaves for its parent.
func (t *Tree) Collapse() {
	if t.outline.Unfolded(t.at.Step) {
		t.outline.Unfold(t.at.Step, false)
	} else if parent := t.at.Parent(t.at.Step); parent >= 0 {
		t.moved(parent)
	}
}

// UnfoldAll unfolds every step, or folds all but the way to the current one.
func (t *Tree) UnfoldAll(show bool) {
	t.outline.UnfoldAll(show)
	t.Reveal()
}

// Draw implements [Pane].
func (t *Tree) Draw(width, height int, _ bool) (body []draw.Line, note draw.Line) {
	if !t.at.Has(t.at.Step) {
		return indented(draw.Dim.Wrap("This session recorded no step.", width-2)), nil
	}
	rows := t.outline.Window(t.window.top, t.at.Step, max(height, 1))
	blocks := lists.Map(rows, func(row int) []draw.Line { return t.row(row, width) })
	top, _ := slices.BinarySearch(rows, t.window.top)
	cursor := max(slices.Index(rows, t.at.Step), 0)
	// A row on either side stays in view, where there is room.
	if cursor+1 < len(rows) && len(slices.Concat(blocks[max(cursor-1, 0):cursor+2]...)) <= height {
		top, cursor = min(top, cursor-1), cursor+1
	}
	body = t.window.fill(blocks, func(block int) int { return rows[block] }, top, cursor, height)
	return body, draw.Dim.Textf("step %d of %d", t.at.Step+1, t.at.Len())
}

// row wraps a step's line, since it is the end that says why.
func (t *Tree) row(i, width int) []draw.Line {
	_, stops := t.Stops.At(i)
	stop := draw.If(stops, draw.Bad.Text("●")).Fit(1)
	cursor := draw.If(i == t.at.Step, draw.Accent.Text(cursorMark+" ")).Fit(2)
	fold := "▸ "
	switch {
	case t.at.Leaf(i):
		fold = "  "
	case t.outline.Unfolded(i):
		fold = "▾ "
	}
	guides := draw.Frame.Text(strings.Repeat("│ ", int(t.at.Event(i).Depth)))
	lead := draw.Join(stop, cursor, guides, draw.Dim.Text(fold))
	lines := phrase(t.at.Session, i, !t.outline.Unfolded(i)).Highlight(t.Query).Wrap(width - 1 - lead.Width())
	for at, line := range lines {
		if lines[at] = draw.Join(lead, line); i == t.at.Step {
			lines[at] = selected(lines[at], width)
		}
		lead = draw.Join(draw.Space(3), guides, draw.Space(2))
	}
	return lines
}
