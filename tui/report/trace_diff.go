package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
)

// The most objects of one kind and change, and fields of one object, in a brief diff.
const (
	maxAlike  = 3
	maxFields = 3
)

// SessionDiff writes the changes to the input, then those to the decisions.
func SessionDiff(w io.Writer, term Terminal, d *rerun.SessionDiff, verbose bool) {
	term = term.Wrapping()
	before, after := fmt.Sprint("session ", d.Before), fmt.Sprint("session ", d.After)
	if d.Skipped {
		fmt.Fprintf(w, "%s\n\n", Hang(term.Warn("Warning:")+" ", LaterRelease, term.Width))
	}
	fmt.Fprintln(w, term.Bold("From "+before+" to "+after+", in the input"))
	if len(d.Setup)+len(d.Objects) == 0 {
		fmt.Fprintln(w, "  nothing changed but the time")
	}
	for _, change := range d.Setup {
		writeSetup(w, term, change)
	}
	for _, alike := range stretches(d.Objects, func(a, b rerun.ObjectChange) bool { return a.Kind == b.Kind && a.Change == b.Change }) {
		writeObjects(w, term, alike, verbose)
	}
	fmt.Fprintf(w, "\n%s\n", term.Bold("In the decisions"))
	newPage(w, term, Options{Verbose: verbose}).diff("", d.Diff, before, after)
}

func writeSetup(w io.Writer, term Terminal, change rerun.FieldChange) {
	if !change.Lines {
		fmt.Fprintln(w, hangLine("  ", fieldChange(change), term.Width))
		return
	}
	fmt.Fprintln(w, "  "+change.Field)
	for line := range strings.Lines(change.Before) {
		fmt.Fprintln(w, term.Bad("    - "+text.Safe(strings.TrimSuffix(line, "\n"))))
	}
	for line := range strings.Lines(change.After) {
		fmt.Fprintln(w, term.Good("    + "+text.Safe(strings.TrimSuffix(line, "\n"))))
	}
}

func writeObjects(w io.Writer, term Terminal, alike []rerun.ObjectChange, verbose bool) {
	shown, label := alike, "  "+pad(alike[0].Change, len("replaced"))+" "
	if !verbose && len(alike) > maxAlike+1 {
		shown = alike[:maxAlike]
	}
	kind := text.Safe(alike[0].Kind.Name())
	for _, o := range shown {
		fmt.Fprintln(w, label+kind+" "+text.Safe(o.Name))
		indent := strings.Repeat(" ", len(label)+2)
		for i, field := range o.Fields {
			if !verbose && i > 0 && (i == maxFields || field.Minor) && len(o.Fields) > i+1 {
				fmt.Fprintln(w, indent+term.Dim("and "+text.Count(len(o.Fields)-i, "more field")))
				break
			}
			fmt.Fprintln(w, hangLine(indent, fieldChange(field), term.Width))
		}
	}
	if more := len(alike) - len(shown); more > 0 {
		fmt.Fprintln(w, label+term.Dim(text.Count(more, "more "+kind)+"; -v lists them"))
	}
}

func fieldChange(c rerun.FieldChange) string {
	return text.Safe(fmt.Sprintf("%s: %s → %s", c.Field, cmp.Or(c.Before, "unset"), cmp.Or(c.After, "unset")))
}
