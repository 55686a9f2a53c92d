package state

import (
	"math"
	"slices"
)

// Span returns the steps around one through which a row keeps its value: from
// since, which is -1 for the value that the session began with, to just before until.
func (t *Table[T]) Span(row, step int) (since, until int) {
	steps := t.rows[row].steps
	next, _ := slices.BinarySearch(steps, int32(max(step, start))+1)
	if next == len(steps) {
		return int(steps[next-1]), math.MaxInt
	}
	return int(steps[next-1]), int(steps[next])
}
