package pane

import (
	"strings"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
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
	// rows is what was drawn last.
	rows []int
}

// NewTree returns a tree that asks for a change of step through moved.
func NewTree(moved func(to int)) *Tree { return &Tree{moved: moved} }

// Show replaces the session.
func (t *Tree) Show(at *Position) { t.at, t.outline, t.rows = at, step.NewOutline(at.Tree), nil }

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
	case line < 0 || line >= len(t.rows):
	case t.rows[line] == t.at.Step:
		t.Toggle()
	default:
		t.moved(t.rows[line])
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
	top := 0
	if len(t.rows) > 0 {
		top = t.rows[0]
	}
	t.rows = t.outline.Window(top, t.at.Step, height)
	for _, row := range t.rows {
		line := t.row(row).Cut(width - 1)
		if row == t.at.Step {
			line = selected(line, width)
		}
		body = append(body, line)
	}
	return body, draw.Dim.Textf("step %d of %d", t.at.Step+1, t.at.Len())
}

func (t *Tree) row(i int) draw.Line {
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
	return draw.Join(stop, cursor, guides, draw.Dim.Text(fold), phrase(t.at.Session, i, !t.outline.Unfolded(i)).Highlight(t.Query))
}
