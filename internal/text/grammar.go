package text

import (
	"slices"
	"strings"
	"unicode/utf8"
)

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
