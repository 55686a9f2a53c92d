package text

import (
	"slices"
	"strings"
	"unicode"
)

// SlipFor returns the known name of which one is plainly a misspelling, or "". It asks
// more than [Near], since short names and those of a series are close by nature.
func SlipFor(name string, known []string) string {
	if slices.Contains(known, name) {
		return ""
	}
	name = strings.ToLower(name)
	for _, candidate := range known {
		other := strings.ToLower(candidate)
		if name == other || stemOf(name) != stemOf(other) && Distance(name, other, 1) == 1 && differInsideWord(name, other) {
			return candidate
		}
	}
	return ""
}

// differInsideWord reports whether two names part after the first letter of a long word.
// Elsewhere one letter often tells things apart, as in gpu-pool and cpu-pool, or xlarge and large.
func differInsideWord(a, b string) bool {
	const shortest = 4
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	before := at - len(strings.TrimRightFunc(a[:at], unicode.IsLetter))
	after := func(name string) int { return len(name[at:]) - len(strings.TrimLeftFunc(name[at:], unicode.IsLetter)) }
	return before > 0 && before+max(after(a), after(b)) >= shortest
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
