package text

import (
	"cmp"
	"io"
	"os"
	"strconv"

	"golang.org/x/term"
)

// Terminal is what a destination can show. The zero value is a pipe: no
// colour, and lines of any length.
type Terminal struct {
	// Width is the number of columns, or 0 for no limit.
	Width int
	Color bool
}

// TerminalOf describes w. Colour needs a terminal and follows NO_COLOR,
// CLICOLOR_FORCE and TERM; COLUMNS overrides the width.
func TerminalOf(w io.Writer) Terminal {
	var t Terminal
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		t.Color = os.Getenv("TERM") != "dumb" && enableEscapes(file)
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			t.Width = width
		}
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		t.Width = columns
	}
	if force := os.Getenv("CLICOLOR_FORCE"); force != "" && force != "0" {
		t.Color = true
	}
	if os.Getenv("NO_COLOR") != "" {
		t.Color = false
	}
	return t
}

// Wrapping returns t with a width even for a pipe, for output that is read rather than parsed.
func (t Terminal) Wrapping() Terminal {
	const pipeWidth = 80
	t.Width = cmp.Or(t.Width, pipeWidth)
	return t
}

// Bold marks a verdict or a heading. Like the other styles it takes s as it
// is: pass a cluster's strings through [Safe] first.
func (t Terminal) Bold(s string) string { return t.style("1", s) }

// Dim marks what is secondary.
func (t Terminal) Dim(s string) string { return t.style("2", s) }

// Bad marks a refusal or a failure.
func (t Terminal) Bad(s string) string { return t.style("31", s) }

// Good marks what passed.
func (t Terminal) Good(s string) string { return t.style("32", s) }

// Warn marks a caveat.
func (t Terminal) Warn(s string) string { return t.style("33", s) }

// Accent marks a command or a name to act on.
func (t Terminal) Accent(s string) string { return t.style("36", s) }

func (t Terminal) style(code, s string) string {
	if !t.Color || s == "" {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}
