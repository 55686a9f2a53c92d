package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Near returns up to three candidates that name may have been meant as, the
// likeliest first: those a typo away, then those that contain it.
func Near(name string, candidates []string) []string {
	const most, shortestPart = 3, 3
	type match struct {
		name     string
		distance int
	}
	var matches []match
	name = strings.ToLower(name)
	tolerated := min(max(len(name)/3, 1), 3)
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if distance := Distance(name, lower, tolerated); distance <= tolerated {
			matches = append(matches, match{candidate, distance})
		} else if len(name) >= shortestPart && strings.Contains(lower, name) {
			matches = append(matches, match{candidate, tolerated + len(lower)})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(a.distance-b.distance, strings.Compare(a.name, b.name))
	})
	matches = slices.Compact(matches)
	var names []string
	for _, m := range matches[:min(len(matches), most)] {
		names = append(names, m.name)
	}
	return names
}

// DidYouMean returns `; did you mean "a" or "b"?` to end a message with, or
// "" if no candidate is near.
func DidYouMean(name string, candidates []string) string {
	near := Near(name, candidates)
	if len(near) == 0 {
		return ""
	}
	for i := range near {
		near[i] = strconv.Quote(near[i])
	}
	return "; did you mean " + Either(near) + "?"
}

// Distance counts the bytes inserted, deleted, replaced or swapped that turn
// a into b. It returns limit+1 for anything above limit.
func Distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return min(len(a)+len(b), limit+1)
	}
	if limit == 0 || max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	rest := min(Distance(a[1:], b, limit-1), Distance(a, b[1:], limit-1), Distance(a[1:], b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, Distance(a[2:], b[2:], limit-1))
	}
	return 1 + rest
}
