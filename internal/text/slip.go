package text

import (
	"slices"
	"strings"
	"unicode"
)

// SlipFor returns the known name of which one is plainly a misspelling, or "". It asks
// more than [Near], since short names and those of a series are close by nature.
func SlipFor(name string, known []string) string {
	const shortest = 4
	if slices.Contains(known, name) {
		return ""
	}
	name = strings.ToLower(name)
	for _, candidate := range known {
		other := strings.ToLower(candidate)
		if name == other || len(name) >= shortest && stemOf(name) != stemOf(other) && Distance(name, other, 1) == 1 {
			return candidate
		}
	}
	return ""
}

// OfOneSeries reports whether two names differ as team-a and team-b do, or gpu1 and gpu2.
func OfOneSeries(a, b string) bool {
	stem := stemOf(a)
	return stem == stemOf(b) && stem != a && stem != b
}

// stemOf returns a name without its numbers and single letters.
func stemOf(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return len(word) == 1 }), "-")
}
