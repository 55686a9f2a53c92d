package step

// Outline is a Tree with some steps unfolded. Its rows are walked from a
// known one and never listed, so its cost does not grow with the session.
type Outline struct {
	*Tree
	unfolded []bool
}

// NewOutline returns t with every step folded.
func NewOutline(t *Tree) *Outline { return &Outline{t, make([]bool, t.Len())} }

// Unfolded reports whether the parts of step i are shown.
func (o *Outline) Unfolded(i int) bool { return o.unfolded[i] && !o.Leaf(i) }

// Unfold shows or hides the parts of step i.
func (o *Outline) Unfold(i int, show bool) { o.unfolded[i] = show }

// UnfoldAll shows or hides the parts of every step.
func (o *Outline) UnfoldAll(show bool) {
	for i := range o.unfolded {
		o.unfolded[i] = show
	}
}

// Reveal unfolds the steps that hide i.
func (o *Outline) Reveal(i int) {
	for i = o.Parent(i); i >= 0; i = o.Parent(i) {
		o.unfolded[i] = true
	}
}

// Row returns the row that shows step i: i, or the folded step that hides it.
func (o *Outline) Row(i int) int {
	row := i
	for i = o.Parent(i); i >= 0; i = o.Parent(i) {
		if !o.unfolded[i] {
			row = i
		}
	}
	return row
}

// Move returns the row that lies by rows below row i, or above if by is
// negative. It stops at the first and the last row.
func (o *Outline) Move(i, by int) int {
	for ; by < 0 && i > 0; by++ {
		i = o.Row(i - 1)
	}
	for ; by > 0 && o.below(i) < o.Len(); by-- {
		i = o.below(i)
	}
	return i
}

func (o *Outline) below(i int) int {
	if o.unfolded[i] {
		return i + 1
	}
	return o.Next(i)
}

// Window returns at most height rows that include the cursor's and a margin
// around it. They start as near to top as that allows.
func (o *Outline) Window(top, cursor, height int) []int {
	if height <= 0 || o.Len() == 0 {
		return nil
	}
	margin := min(3, (height-1)/3)
	top = min(o.Row(top), o.Move(cursor, -margin), o.Move(o.Row(o.Len()-1), 1-height))
	top = max(top, o.Move(o.Move(cursor, margin), 1-height))
	rows := make([]int, 0, height)
	for row := top; row < o.Len() && len(rows) < height; row = o.below(row) {
		rows = append(rows, row)
	}
	return rows
}
