package report

import (
	"cmp"
	"io"
	"os"
	"strconv"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"
)

// Terminal is what a destination can show. The zero value is a pipe: no
// colour, and lines of any length.
type Terminal struct {
	// Width is the number of columns, or 0 for no limit.
	Width int
	Color bool
}

// TerminalOf describes w. COLUMNS overrides its width.
func TerminalOf(w io.Writer) Terminal {
	// The library lets CLICOLOR_FORCE outrank NO_COLOR in a pipe.
	t := Terminal{Color: colorprofile.Detect(w, os.Environ()) > colorprofile.ASCII && os.Getenv("NO_COLOR") == ""}
	if file, ok := w.(*os.File); ok {
		lipgloss.EnableLegacyWindowsANSI(file)
		t.Width, _, _ = term.GetSize(int(file.Fd())) // Only a terminal has one.
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		t.Width = columns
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
// is: pass a cluster's strings through [text.Safe] first.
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
