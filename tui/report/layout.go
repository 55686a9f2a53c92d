package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// truncate cuts s to width columns, ending in an ellipsis if it had to.
func truncate(s string, width int) string { return ansi.Truncate(s, width, "…") }

// elide cuts s to width columns by leaving out its middle.
func elide(s string, width int) string {
	excess := ansi.StringWidth(s) - width
	if excess <= 0 {
		return s
	}
	return ansi.Truncate(s, width/2, "") + ansi.TruncateLeft(s, width/2+excess+1, "…")
}

// pad fills s with spaces up to width columns.
func pad(s string, width int) string { return s + spaces(width-ansi.StringWidth(s)) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// wrap breaks s into lines of at most width columns, or only at its own line
// breaks if width is 0. A longer word stays whole, so names can be copied,
// and so does an indented kubectl command.
func wrap(s string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(s, "\n") {
		if width <= 0 || ansi.StringWidth(paragraph) <= width || strings.HasPrefix(paragraph, "  kubectl ") {
			lines = append(lines, paragraph)
			continue
		}
		words := strings.Split(paragraph, " ")
		line, used := words[0], ansi.StringWidth(words[0])
		for _, word := range words[1:] {
			size := ansi.StringWidth(word)
			if used+1+size > width && word != "" && strings.TrimSpace(line) != "" {
				lines = append(lines, strings.TrimRight(line, " "))
				line, used = word, size
				continue
			}
			line, used = line+" "+word, used+1+size
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// narrowest is the least room that text is wrapped or cut to; below it,
// overflowing reads better.
const narrowest = 20

// Hang writes prefix and then s, wrapped to width with its later lines
// aligned under its first. There is no final line break.
func Hang(prefix, s string, width int) string {
	indent := ansi.StringWidth(prefix)
	if width > 0 {
		width = max(width-indent, narrowest)
	}
	return prefix + strings.Join(wrap(s, width), "\n"+spaces(indent))
}
