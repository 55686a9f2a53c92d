// Package lists holds the few operations on slices that the standard library lacks.
package lists

import (
	"cmp"
	"slices"
)

// Map returns what convert makes of each item.
func Map[T, U any](all []T, convert func(T) U) []U {
	converted := make([]U, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}

// Filter returns, in a new slice, the items that keep accepts.
func Filter[S ~[]T, T any](all S, keep func(T) bool) S {
	var kept S
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches.
func Find[T any](all []T, matches func(T) bool) (item T, found bool) {
	for _, item := range all {
		if matches(item) {
			return item, true
		}
	}
	return item, false
}

// First returns at most the first n items.
func First[S ~[]T, T any](all S, n int) S { return all[:min(n, len(all))] }

// AppendNew appends an item unless the list has it.
func AppendNew[S ~[]T, T comparable](all S, item T) S {
	if slices.Contains(all, item) {
		return all
	}
	return append(all, item)
}

// SortedSet returns the distinct items in order, in a new list.
func SortedSet[T cmp.Ordered](all []T) []T { return slices.Compact(slices.Sorted(slices.Values(all))) }

// OneIf counts a condition: it is 1 if that holds, and otherwise 0.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
