package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Tree is one session, or a selection of it, as nested events.
type Tree struct {
	Session *trace.Session
	Summary trace.Summary
	Results []trace.Result
	// Events holds the indexes to show.
	Events []int
	// Verbose adds each event's detail, and the tables of nodes.
	Verbose bool
	// Rows bounds the scored nodes of a table, unless it is 0.
	Rows int
	// Lines holds who was in line, by step.
	Lines map[int]inspect.Line
}

// Write writes the tree.
func (t *Tree) Write(w io.Writer, term Terminal) {
	fmt.Fprintf(w, "%s\n\n", Hang("", term.Bold(t.headline()), term.Width))
	if len(t.Events) == 0 {
		fmt.Fprintln(w, "No event matches.")
	}
	var spans map[int]trace.Span
	// The times of a run that was made here would say nothing of the cluster, and differ each time.
	if kind := t.Session.Origin.Kind; t.Verbose && (kind == cluster.FromScheduler || kind == cluster.FromShadow) {
		spans = t.Session.Spans()
	}
	differences := t.Session.Differences()
	for _, i := range t.Events {
		if t.Verbose || !routine(&t.Session.Events[i]) {
			t.writeEvent(w, term, i, spans[i].Length)
		}
		for _, c := range differences[i] {
			indent := strings.Repeat("  ", int(t.Session.Events[i].Depth))
			fmt.Fprintln(w, hangLine(indent, term.Warn("differed: "+text.Safe(c.Text)), term.Width))
		}
	}
	results := t.shownResults()
	if len(results) > 0 {
		fmt.Fprintln(w)
	}
	for _, r := range results {
		line := narrate.Result(r)
		if r.Error != "" {
			line = term.Bad(line)
		}
		fmt.Fprintln(w, hangLine("", line, term.Width))
	}
}

// routine reports whether an event is a check that nearly always passes, and did.
func routine(e *trace.Event) bool {
	return e.Kind == trace.KindAsk && e.Outcome == trace.Permit && (e.Point == trace.PointPrePredicate || e.Point == trace.PointJobValid)
}

func (t *Tree) headline() string {
	name := "Session"
	if t.Session.ID != 0 {
		name = fmt.Sprint("Session ", t.Session.ID)
	}
	words := fmt.Sprintf("%s at %s: %s, %s, %s waiting", name, clock(t.Summary.Time),
		text.Count(t.Summary.Binds, "bind"), text.Count(t.Summary.Evictions, "eviction"), text.Count(t.Summary.Waiting, "job"))
	if t.Session.Synthetic != "" {
		words += " (" + narrate.Synthetic(t.Session.Synthetic) + ")"
	}
	if t.Session.Abridged {
		words += " (abridged)"
	}
	return words
}

// hangLine writes a line with its continuation indented beyond the next level.
func hangLine(indent, line string, width int) string {
	const further = "    "
	if width > 0 && ansi.StringWidth(indent+line) > width {
		line = strings.Join(wrap(line, max(width-len(indent+further), narrowest)), "\n"+indent+further)
	}
	return indent + line
}

func (t *Tree) writeEvent(w io.Writer, term Terminal, i int, took time.Duration) {
	e := &t.Session.Events[i]
	indent, line := strings.Repeat("  ", int(e.Depth)), narrate.Event(t.Session, i)
	switch tone := narrate.Tone(e); {
	case e.Kind == trace.KindAction && t.Session.End(i) == i+1:
		line = term.Bold(line) + term.Dim(": nothing to do")
	case e.Depth == 0:
		line = term.Bold(line)
	case tone == narrate.Good:
		line = term.Good(line)
	case tone == narrate.Bad:
		line = term.Bad(line)
	}
	if took > 0 && e.Depth == 0 {
		const finest = 10 * time.Microsecond
		line += term.Dim(" (" + strings.Repeat("<", lists.OneIf(took < finest)) + duration(max(took, finest)) + ")")
	}
	fmt.Fprintln(w, hangLine(indent, line, term.Width))
	if !t.Verbose {
		return
	}
	bar := indent + term.Dim("│") + " "
	var details []string
	if table := t.Session.Table(i); table != nil {
		details = t.writeTable(w, term, bar, i, table)
	} else {
		details = narrate.Detail(t.Session, i)
	}
	for _, detail := range details {
		writeBarred(w, term, bar, detail)
	}
	if line, known := t.Lines[i]; known && line.Len > 1 {
		writeLine(w, term, bar, line)
	}
}

func writeBarred(w io.Writer, term Terminal, bar, line string) {
	words := strings.TrimLeft(line, " ")
	bar += line[:len(line)-len(words)]
	width := term.Width
	if width > 0 {
		width = max(width-ansi.StringWidth(bar)-2, narrowest)
	}
	fmt.Fprintln(w, bar+strings.Join(wrap(words, width), "\n"+bar+"  "))
}

// shownResults returns the results for the statements shown: the failures or,
// if verbose, all.
func (t *Tree) shownResults() []trace.Result {
	shown := map[string]bool{}
	for _, i := range t.Events {
		if statement, ok := t.Session.Events[i].Detail.(*trace.Statement); ok {
			for _, op := range statement.Operations {
				shown[op.Pod] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(t.Results), func(r trace.Result) bool { return !shown[r.Pod] || r.Error == "" && !t.Verbose })
}
