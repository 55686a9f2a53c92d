package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A wording collects what is said of one cause: its headline, then its facts.
type wording struct {
	clauses []clause
	quotes  []string
}

type clause struct {
	text string
	// named is set if it opens with a name, which keeps its case in a sentence.
	named bool
}

// say adds a clause that opens with an ordinary word.
func (w *wording) say(format string, args ...any) {
	w.clauses = append(w.clauses, clause{text: fmt.Sprintf(format, args...)})
}

// sayNamed adds a clause that opens with a name: a node's, a plugin's, a field's.
func (w *wording) sayNamed(format string, args ...any) {
	w.clauses = append(w.clauses, clause{text: fmt.Sprintf(format, args...), named: true})
}

// quoting returns one of the cluster's messages, and notes that a clause repeats it.
func (w *wording) quoting(message string) string {
	w.quotes = append(w.quotes, message)
	return message
}

func (c clause) sentence() string {
	if !c.named && c.text != "" {
		c.text = strings.ToUpper(c.text[:1]) + c.text[1:]
	}
	return strings.TrimSuffix(c.text, ".") + "."
}

// The bounds on a summary: its bytes, and the facts after the headline.
const (
	maxSummary      = 600
	maxSummaryFacts = 2
)

// word writes a cause's sentences. It comes after all checks, none of which
// sees a sentence.
func (d *diagnosis) word(c *Cause) {
	var w wording
	c.def.words(d, c, &w)
	if c.misqueued { // It goes last among the facts of the summary.
		fact := fmt.Sprintf("%s asks for queue %q, but its PodGroup is in %q", kindAndName(d.asker), d.intended, d.answer.Queue)
		w.clauses = slices.Insert(w.clauses, min(maxSummaryFacts, len(w.clauses)), clause{text: fact})
	}
	headline, facts := w.clauses[0], w.clauses[1:]
	c.Headline, c.Facts = headline.text, lists.Map(facts, func(fact clause) string { return fact.text })
	c.Blocker, c.Quotes = c.def.blocker(c), w.quotes
	summary := headline.sentence()
	for _, fact := range lists.First(facts, maxSummaryFacts) {
		if next := summary + " " + fact.sentence(); len(next) <= maxSummary {
			summary = next
		}
	}
	c.Summary = text.Clip(summary, maxSummary)
}
