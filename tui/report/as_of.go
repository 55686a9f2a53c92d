package report

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/asof"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/formula"
)

// AtStep is what is said of an object from within a session.
type AtStep struct {
	*asof.Answer
	// Formula is the node's score in the table that was open, or NoFormula says why that is unknown.
	Formula   *inspect.Formula
	NoFormula error
}

// Write writes how the object stands at the step.
func (a AtStep) Write(w io.Writer, term Terminal, o Options) {
	p := newPage(w, term, o)
	p.hangSafe("", fmt.Sprintf("As of step %d, %s %s.", a.Step+1, p.Bold(text.Safe(a.Subject)), text.Safe(a.Verdict)))
	p.formula(a.Formula)
	if a.NoFormula != nil {
		p.notes("The formula of its score is unknown: " + a.NoFormula.Error() + ".")
	}
	if a.Formula != nil || a.NoFormula != nil {
		p.block()
	}
	p.bullets(append(a.Facts[:len(a.Facts):len(a.Facts)], strings.TrimSuffix(a.Next, ".")))
	switch {
	case a.Unasked != nil:
		p.notes("What the plugins would answer here is unknown: " + a.Unasked.Error() + ".")
	case len(a.Asked) > 0 && a.Derived:
		p.heading("If the plugins were asked now (derived from a re-run)")
	case len(a.Asked) > 0:
		p.heading("If the plugins were asked now")
	}
	p.bullets(shown(p, a.Asked, maxJobRows))
	p.more("  ", len(a.Asked), maxJobRows)
}

// WholeSession heads an answer that follows an [AtStep].
func WholeSession(w io.Writer, term Terminal, fixes bool) {
	title := "Over the whole session, not as of this step"
	if fixes {
		title += "; fixes too"
	}
	fmt.Fprintf(w, "\n%s\n", Hang("", term.Accent("── "+title+" ──"), term.Wrapping().Width))
}

func (p *page) bullets(lines []string) {
	for _, line := range lines {
		p.hang("  - ", line)
	}
}

// formula writes a score as the sum of its scorers, and each of those with its figures.
func (p *page) formula(f *inspect.Formula) {
	if f == nil {
		return
	}
	parts := lists.Map(f.Scores, func(s scheduler.Score) string { return formula.Number(s.Value) })
	title := fmt.Sprintf("Score of %s for %s: %s = %s", f.Node, f.Pod, formula.Number(f.Total), strings.Join(parts, " + "))
	if f.Derived {
		title += " (derived from a re-run, with the recorded total)"
	}
	p.heading(title)
	for _, score := range f.Scores {
		p.hangSafe("  ", equation(p.Accent(text.Safe(path.Base(score.Scorer))), score.Value, score.Text))
		for _, term := range score.Terms {
			p.hangSafe("      ", equation(text.Safe(term.Name), term.Value, term.Text))
		}
	}
}

func equation(name string, value float64, how string) string {
	return name + " " + formula.Number(value) + " = " + text.Safe(how)
}
