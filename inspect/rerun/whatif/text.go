package whatif

import (
	"fmt"
	"io"

	"github.com/vcdebug/vcdebug/inspect/rerun/decisions"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Write prints the changes, then the decisions that differ.
func (a *Answer) Write(w io.Writer, term text.Terminal, verbose bool) {
	const maxChanges = 5
	term = term.Wrapping()
	say := func(words string) { fmt.Fprintln(w, text.Hang("", text.Safe(words), term.Width)) }
	layout := decisions.Layout{Before: "as it is", After: "changed", Verbose: verbose}
	say("If you " + text.List(a.Changes, maxChanges) + ":")
	if a.Diff != nil {
		fmt.Fprintln(w)
		a.Diff.Write(w, term, layout)
	}
	layout.Before = "as it was"
	for _, span := range a.Sessions {
		title := fmt.Sprint("Session ", span.First)
		if span.Last > span.First {
			title = fmt.Sprintf("Sessions %d to %d", span.First, span.Last)
		}
		fmt.Fprintf(w, "\n%s ", term.Bold(title+":"))
		if span.Diff == nil {
			say("skipped; " + span.Skipped)
		} else {
			span.Write(w, term, layout)
		}
	}
	for _, note := range a.Notes {
		fmt.Fprintln(w)
		say(note)
	}
}
