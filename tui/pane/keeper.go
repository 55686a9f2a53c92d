package pane

import "strings"

// Keeper holds a list's selection on one object from session to session, and
// returns to it after sessions that lack it.
type Keeper struct {
	// wanted is the object that the user chose, and shown the one that was selected for it.
	wanted, shown string
	row           int
}

// name is the first word of a row's key.
func (l *List) name(row int) string {
	if row < 0 {
		return ""
	}
	name, _, _ := strings.Cut(l.rows.Key(row), " ")
	return name
}

// Leave takes note of the selection, before the rows are replaced.
func (k *Keeper) Leave(l *List) {
	if name := l.name(l.Selected()); name != "" {
		if k.row = l.Selected(); name != k.shown {
			k.wanted, k.shown = name, name
		}
	}
}

// Arrive selects the object among the new rows, or else the row nearest to its place.
// It returns the object's name if it has only now gone.
func (k *Keeper) Arrive(l *List) (gone string) {
	for row := 0; row < l.rows.Len && k.wanted != "" && l.name(l.Selected()) != k.wanted; row++ {
		if l.name(row) == k.wanted {
			l.Select(row)
		}
	}
	if k.wanted != "" && l.name(l.Selected()) != k.wanted {
		if l.Select(min(k.row, l.rows.Len-1)); k.shown == k.wanted {
			gone = k.wanted
		}
	}
	if k.shown = l.name(l.Selected()); k.wanted == "" {
		k.wanted = k.shown
	}
	return gone
}
