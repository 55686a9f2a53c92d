package pane

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Slot is a box on the screen. Several panes share it as tabs.
type Slot struct {
	draw.Rect
	Panes []Pane
}

// In returns the slot of some panes.
func In(r draw.Rect, panes ...Pane) Slot { return Slot{r, panes} }

// Board arranges panes, one of which has the focus.
type Board struct {
	panes []Pane
	// recent is panes, the one focused last first.
	recent []Pane
	zoomed bool
	slots  []Slot
}

// NewBoard returns a board whose first pane has the focus.
func NewBoard(panes ...Pane) *Board { return &Board{panes: panes, recent: slices.Clone(panes)} }

// Focused returns the pane that keys go to.
func (b *Board) Focused() Pane { return b.recent[0] }

// Focus gives a pane of the board the focus, and so brings its tab forward.
func (b *Board) Focus(p Pane) {
	at := slices.Index(b.recent, p)
	b.recent = slices.Insert(slices.Delete(b.recent, at, at+1), 0, p)
}

// FocusNumber focuses the pane with that number in its title, if there is one.
func (b *Board) FocusNumber(n int) {
	if n >= 1 && n <= len(b.panes) {
		b.Focus(b.panes[n-1])
	}
}

// Cycle moves the focus to the next pane, or to the previous.
func (b *Board) Cycle(d step.Direction) {
	b.Focus(b.panes[(slices.Index(b.panes, b.Focused())+int(d)+len(b.panes))%len(b.panes)])
}

// Zoom lets the focused pane fill the board, or stops it.
func (b *Board) Zoom() { b.zoomed = !b.zoomed && len(b.panes) > 1 }

// Fill lets a pane of the board fill it.
func (b *Board) Fill(p Pane) {
	b.Focus(p)
	b.zoomed = true
}

// Back undoes a zoom or else returns the focus to the first pane. It reports
// whether there was anything to undo.
func (b *Board) Back() bool {
	switch {
	case b.zoomed:
		b.zoomed = false
	case b.Focused() != b.panes[0]:
		b.Focus(b.panes[0])
	default:
		return false
	}
	return true
}

// At returns the pane last drawn at a cell and the line of its body, or nil.
func (b *Board) At(x, y int) (p Pane, line int) {
	for _, slot := range b.slots {
		if slot.Contains(x, y) {
			return b.front(slot), y - slot.Inside().Y
		}
	}
	return nil, 0
}

// Page returns the number of rows by which a page key scrolls.
func (b *Board) Page() int {
	const headerAndOverlap = 2
	for _, slot := range b.slots {
		if b.front(slot) == b.Focused() {
			return max(1, slot.Inside().Height-headerAndOverlap)
		}
	}
	return 1
}

// Draw fills area with slots, which must tile it and be listed from the left.
func (b *Board) Draw(area draw.Rect, slots []Slot) []draw.Line {
	b.slots = slots
	if b.zoomed {
		b.slots = []Slot{In(area, b.panes...)}
	}
	lines := make([]draw.Line, area.Height)
	for _, slot := range b.slots {
		front, inside := b.front(slot), slot.Inside()
		box := draw.Box{Title: b.tabs(slot, front), Focused: front == b.Focused()}
		box.Body, box.Note = front.Draw(inside.Width, inside.Height, box.Focused)
		for row, line := range box.Lines(slot.Rect) {
			at := slot.Y - area.Y + row
			lines[at] = append(lines[at], line...)
		}
	}
	return lines
}

func (b *Board) front(slot Slot) Pane {
	return b.recent[slices.IndexFunc(b.recent, func(p Pane) bool { return slices.Contains(slot.Panes, p) })]
}

func (b *Board) tabs(slot Slot, front Pane) draw.Line {
	if len(b.panes) == 1 {
		return front.Title().With(draw.Strong)
	}
	tabs := lists.Map(slot.Panes, func(p Pane) draw.Line { return b.tab(p, p == front, len(slot.Panes) > 1) })
	const frameAndPadding = 6
	if all := draw.Separated(draw.Space(2), tabs...); all.Width() <= slot.Width-frameAndPadding {
		return all
	}
	return b.tab(front, true, false)
}

func (b *Board) tab(p Pane, inFront, among bool) draw.Line {
	name := p.Title()
	switch {
	case !inFront:
		name = name.Muted()
	case among:
		name = name.With(draw.Strong | draw.Underlined)
	default:
		name = name.With(draw.Strong)
	}
	number := draw.Dim.Textf("%d ", slices.Index(b.panes, p)+1)
	// Without colour, the frame alone would hardly show the focus.
	if p == b.Focused() {
		number = draw.Join((draw.Accent|draw.Badge).Textf("%d", slices.Index(b.panes, p)+1), draw.Space(1))
	}
	return draw.Join(number, name)
}
