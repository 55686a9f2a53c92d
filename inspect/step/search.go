package step

import (
	"context"
	"strings"
)

// Query is text to look for. All its words must occur, in any case.
type Query []string

// ParseQuery splits text into words.
func ParseQuery(text string) Query { return strings.Fields(strings.ToLower(text)) }

func (q Query) String() string { return strings.Join(q, " ") }

// Matches reports whether text has every word of q.
func (q Query) Matches(text string) bool {
	text = strings.ToLower(text)
	for _, word := range q {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// Search returns the nearest step after from, in direction d and around the
// session's end, whose text matches q. It returns -1 if none does or ctx ends.
func (t *Tree) Search(ctx context.Context, from int, d Direction, q Query, text func(i int) string) int {
	const stepsBetweenChecks = 1024
	for tried := 1; tried <= t.Len(); tried++ {
		if tried%stepsBetweenChecks == 0 && ctx.Err() != nil {
			break
		}
		if i := (from + tried*int(d) + t.Len()) % t.Len(); q.Matches(text(i)) {
			return i
		}
	}
	return -1
}
