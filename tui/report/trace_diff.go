package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// The most objects of one kind and change, and fields of one object, in a brief diff.
const (
	maxAlike  = 3
	maxFields = 3
)

// PartlyCaptured is said of a comparison with a capture that was narrowed or cut short.
const PartlyCaptured = "Some jobs or actions were not captured, and the sessions may differ there too."

// SessionDiff writes the changes to the input, then those to the steps and the decisions.
func SessionDiff(w io.Writer, term Terminal, d *rerun.SessionDiff, verbose bool) {
	term = term.Wrapping()
	before, after := fmt.Sprint("session ", d.Before), fmt.Sprint("session ", d.After)
	if d.Skipped {
		fmt.Fprintf(w, "%s\n\n", Hang(term.Warn("Warning:")+" ", LaterRelease, term.Width))
	}
	if d.Partial {
		fmt.Fprintf(w, "%s\n\n", Hang(term.Warn("Warning:")+" ", PartlyCaptured, term.Width))
	}
	if d.Summary != "" {
		fmt.Fprintf(w, "%s\n\n", Hang("In short: ", text.Safe(d.Summary), term.Width))
	}
	fmt.Fprintln(w, term.Bold("From "+before+" to "+after+", in the input"))
	if len(d.Setup)+len(d.Objects) == 0 {
		fmt.Fprintln(w, "  nothing changed but the time")
	}
	for _, change := range d.Setup {
		writeSetup(w, term, change)
	}
	objects, folded := d.Objects, 0
	if !verbose {
		objects, folded = withoutOwnStatus(objects)
	}
	for _, alike := range stretches(objects, func(a, b rerun.ObjectChange) bool { return a.Kind == b.Kind && a.Change == b.Change }) {
		writeObjects(w, term, alike, verbose)
	}
	if folded > 0 {
		fmt.Fprintln(w, hangLine("  ", term.Dim("the scheduler's own status of "+text.Count(folded, "object")+"; -v shows it"), term.Width))
	}
	fmt.Fprintf(w, "\n%s\n", term.Bold("In the steps"))
	newPage(w, term, Options{Verbose: verbose}).steps(d.Steps, before, after)
	fmt.Fprintf(w, "\n%s\n", term.Bold("In the decisions"))
	newPage(w, term, Options{Verbose: verbose}).diff("", d.Diff, before, after)
}

// withoutOwnStatus leaves out the fields that the scheduler wrote, and counts the objects that have any.
func withoutOwnStatus(objects []rerun.ObjectChange) (rest []rerun.ObjectChange, folded int) {
	for _, o := range objects {
		all := len(o.Fields)
		o.Fields = lists.Filter(o.Fields, func(f rerun.FieldChange) bool { return !f.Own })
		if folded += lists.OneIf(len(o.Fields) < all); all == 0 || len(o.Fields) > 0 {
			rest = append(rest, o)
		}
	}
	return rest, folded
}

// stepCounts says in a clause how much two sessions' steps differ.
func stepCounts(course, figures int) string {
	others := text.Count(figures, "step") + " " + text.Agree(figures, "has", "have") + " other figures"
	switch parting := "they go different ways in " + text.Count(course, "place"); {
	case course > 0 && figures > 0:
		return parting + ", and " + others
	case course > 0:
		return parting
	case figures > 0:
		return "they go the same way, but " + others
	}
	return "every step says the same"
}

// steps writes where two sessions part.
func (p *page) steps(d *rerun.StepDiff, before, after string) {
	const maxDetails = 4
	if d == nil {
		p.line("Every step says the same.")
		return
	}
	counts, first := stepCounts(d.Course, d.Figures), "The first is"
	if d.Course > 0 {
		first = "They first part"
	}
	if len(d.First.Within) > 0 {
		first += " in " + strings.Join(d.First.Within, " › ")
	}
	p.hang("", strings.ToUpper(counts[:1])+counts[1:]+". "+first+":")
	sayings, labels := [...]step.Saying{d.First.Before, d.First.After}, [...]string{before, after}
	for s, saying := range sayings {
		if saying.Step > 0 {
			labels[s] += fmt.Sprint(", step ", saying.Step)
		}
	}
	width := max(len(labels[0]), len(labels[1]))
	for s, saying := range sayings {
		p.hang("    "+p.Dim(pad(labels[s], width))+"  ", saying.Text)
		indent := strings.Repeat(" ", width+8)
		for _, detail := range shown(p, saying.Details, maxDetails) {
			p.hang(indent, detail)
		}
		p.more(indent, len(saying.Details), maxDetails)
	}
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
