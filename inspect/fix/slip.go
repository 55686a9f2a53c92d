package fix

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// slipFor returns the known name of which one is plainly a misspelling, or "". It asks
// more than [text.Near], since short names and those of a series are close by nature.
func slipFor(name string, known []string) string {
	const shortest = 4
	if slices.Contains(known, name) {
		return ""
	}
	name = strings.ToLower(name)
	meant, _ := lists.Find(known, func(other string) bool {
		other = strings.ToLower(other)
		return name == other || len(name) >= shortest && stemOf(name) != stemOf(other) && text.Distance(name, other, 1) == 1
	})
	return meant
}

// ofOneSeries reports whether two names differ as team-a and team-b do, or gpu1 and gpu2.
func ofOneSeries(a, b string) bool {
	stem := stemOf(a)
	return stem == stemOf(b) && stem != a && stem != b
}

// stemOf returns a name without its numbers and single letters.
func stemOf(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.Join(lists.Filter(words, func(word string) bool { return len(word) > 1 }), "-")
}

// unlessSlip returns a move that creates an object, whose name may have been meant as another's.
func (m move) unlessSlip(name, meant string) move {
	if meant == "" {
		return m
	}
	m.cost, m.lastResort = costDeliberate, slipFor(name, []string{meant}) != ""
	return m.noting("Do this only if the name is not a slip for " + meant + ".")
}
