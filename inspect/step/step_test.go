package step

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/trace"
)

func anyTree(t *rapid.T) *Tree {
	s, depth := &trace.Session{}, -1
	for range rapid.IntRange(1, 60).Draw(t, "steps") {
		depth = rapid.IntRange(0, min(depth+1, 5)).Draw(t, "depth")
		s.Events = append(s.Events, trace.Event{Depth: uint8(depth)})
	}
	return NewTree(s)
}

func TestTreeAgreesWithTheSession(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(t)
		for i := range tree.Len() {
			if tree.Parent(i) != tree.Session.Parent(i) || tree.Next(i) != tree.Session.End(i) {
				t.Fatalf("step %d: parent %d and next %d", i, tree.Parent(i), tree.Next(i))
			}
			if next := tree.Next(i); tree.Has(next) && tree.Parent(next) == tree.Parent(i) && tree.Previous(next) != i {
				t.Fatalf("next from %d is %d, but back from there is %d", i, next, tree.Previous(next))
			}
		}
		if tree.Previous(0) != -1 {
			t.Fatalf("back from the first step is %d", tree.Previous(0))
		}
	})
}

func TestWindowIsARunOfVisibleRowsAroundTheCursor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := NewOutline(anyTree(t))
		var visible []int
		for i := range o.Len() {
			o.Unfold(i, rapid.Bool().Draw(t, "unfolded"))
			if o.Row(i) == i {
				visible = append(visible, i)
			}
		}
		cursor, height := rapid.SampledFrom(visible).Draw(t, "cursor"), rapid.IntRange(1, 20).Draw(t, "height")
		rows := o.Window(rapid.IntRange(0, o.Len()-1).Draw(t, "top"), cursor, height)
		first := slices.Index(visible, rows[0])
		if len(rows) != min(height, len(visible)) || !slices.Contains(rows, cursor) || !slices.Equal(rows, visible[first:first+len(rows)]) {
			t.Fatalf("rows %v of %v", rows, visible)
		}
	})
}

func TestSearchGoesRoundTheSession(t *testing.T) {
	s := &trace.Session{Events: make([]trace.Event, 13)}
	s.Events[0].Kind, s.Events[5].Kind, s.Events[12].Kind = trace.KindOpen, trace.KindTask, trace.KindClose
	tree := NewTree(s)
	kind := func(i int) string { return tree.Event(i).Kind.String() }
	for _, c := range []struct {
		query      string
		from, want int
		d          Direction
	}{{"TASK", 0, 5, Forward}, {"task", 5, 5, Forward}, {"open", 7, 0, Forward}, {"close", 3, 12, Backward}, {"open close", 0, -1, Forward}} {
		if got := tree.Search(t.Context(), c.from, c.d, ParseQuery(c.query), kind); got != c.want {
			t.Errorf("%+v: found %d", c, got)
		}
	}
}
