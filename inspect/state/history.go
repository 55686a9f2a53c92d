// Package state gives the queues, nodes, jobs and pods as of any step of a
// session. It applies the recorded steps to the input and knows no
// scheduling rule.
package state

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// start is the step of a value that holds before the session's first.
const start = -1

// history holds every value that one object had, so that any step is a binary
// search away, in either direction.
type history[T any] struct {
	name, order string
	steps       []int32
	values      []T
}

func (h *history[T]) latest() T { return h.values[len(h.values)-1] }

func (h *history[T]) set(step int, value T) {
	if last := len(h.steps) - 1; last >= 0 && int(h.steps[last]) == step {
		h.values[last] = value
		return
	}
	h.steps, h.values = append(h.steps, int32(step)), append(h.values, value)
}

// Value is an object once a step has been taken.
type Value[T any] struct {
	Name string
	// Was is the value before the step. It is Now unless Changed.
	Now, Was T
	Changed  bool
}

// Table holds the objects of one kind over a whole session.
type Table[T any] struct {
	rows    []*history[T]
	byName  map[string]int
	changes []change[T]
}

type change[T any] struct {
	step int32
	row  *history[T]
}

// Len returns the number of objects.
func (t *Table[T]) Len() int { return len(t.rows) }

// Name returns the name of the object in a row.
func (t *Table[T]) Name(row int) string { return t.rows[row].name }

// Row returns the row of the named object, or -1.
func (t *Table[T]) Row(name string) int {
	if row, ok := t.byName[name]; ok {
		return row
	}
	return -1
}

// At returns the object in a row as of a step.
func (t *Table[T]) At(row, step int) Value[T] {
	h := t.rows[row]
	at, changed := slices.BinarySearch(h.steps, int32(step))
	if !changed || at == 0 {
		value := h.values[max(at-1, 0)]
		return Value[T]{Name: h.name, Now: value, Was: value}
	}
	return Value[T]{Name: h.name, Now: h.values[at], Was: h.values[at-1], Changed: true}
}

// Changed returns the rows that a step changed.
func (t *Table[T]) Changed(step int) []int {
	var rows []int
	at := sort.Search(len(t.changes), func(i int) bool { return int(t.changes[i].step) >= step })
	for ; at < len(t.changes) && int(t.changes[at].step) == step; at++ {
		rows = append(rows, t.byName[t.changes[at].row.name])
	}
	return rows
}

// add enters an object, unless it is known already.
func (t *Table[T]) add(name string, value T) *history[T] {
	if row, ok := t.byName[name]; ok {
		return t.rows[row]
	}
	if t.byName == nil {
		t.byName = map[string]int{}
	}
	h := &history[T]{name: name}
	h.set(start, value)
	t.byName[name] = len(t.rows)
	t.rows = append(t.rows, h)
	return h
}

// update changes an object, which starts as the zero value if it is new.
func (t *Table[T]) update(name string, step int, edit func(*T)) {
	var zero T
	h := t.add(name, zero)
	if int(h.steps[len(h.steps)-1]) != step {
		t.changes = append(t.changes, change[T]{int32(step), h})
		h.set(step, h.latest())
	}
	edit(&h.values[len(h.values)-1])
}

// sortBy orders the rows by a key, and then by name.
func (t *Table[T]) sortBy(key func(*history[T]) string) {
	for _, h := range t.rows {
		h.order = key(h)
	}
	slices.SortFunc(t.rows, func(a, b *history[T]) int {
		return cmp.Or(strings.Compare(a.order, b.order), strings.Compare(a.name, b.name))
	})
	for row, h := range t.rows {
		t.byName[h.name] = row
	}
}

func byName[T any](*history[T]) string { return "" }
