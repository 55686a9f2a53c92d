package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Count writes a number with its noun: "1 pod", "3 pods".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n != 1 {
		noun = Plural(noun)
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// Plural returns the plural of a regular English noun.
func Plural(noun string) string {
	if stem, found := strings.CutSuffix(noun, "y"); found && stem != "" && !strings.ContainsAny(stem[len(stem)-1:], "aeiou") {
		return stem + "ies"
	}
	for _, hiss := range [...]string{"s", "x", "ch", "sh"} {
		if strings.HasSuffix(noun, hiss) {
			return noun + "es"
		}
	}
	return noun + "s"
}

// List writes "a, b and c". Past limit items it ends in "and 3 more"; a limit
// of 0 names them all.
func List(items []string, limit int) string {
	if limit > 0 && len(items) > limit {
		return strings.Join(items[:limit], ", ") + " and " + strconv.Itoa(len(items)-limit) + " more"
	}
	return join(items, " and ")
}

// Either writes "a, b or c".
func Either(items []string) string { return join(items, " or ") }

func join(items []string, beforeLast string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + beforeLast + items[len(items)-1]
}

// Agree returns the form that goes with a number.
func Agree(n int, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

// Quantity is [Amount] with the resource's name: "8 nvidia.com/gpu", "16Gi memory".
func Quantity[Name ~string](name Name, value float64) string {
	if name == "pods" {
		return Count(int(value), "pod slot")
	}
	return Amount(name, value) + " " + string(name)
}

// Colon writes "a: b", of those parts that are not empty.
func Colon(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ": ")
}

// InBrackets writes " (a: b)", or nothing if all the parts are empty.
func InBrackets(parts ...string) string {
	if joined := Colon(parts...); joined != "" {
		return " (" + joined + ")"
	}
	return ""
}

// Clip cuts s to at most limit bytes, between characters, and marks the cut.
func Clip(s string, limit int) string {
	const ellipsis = "..."
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}
