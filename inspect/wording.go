package inspect

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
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

// insertFact adds a fact as the last of those that the summary has.
func (w *wording) insertFact(fact string) {
	w.clauses = slices.Insert(w.clauses, min(maxSummaryFacts, len(w.clauses)), clause{text: fact})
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
	if strings.HasSuffix(c.text, "?") {
		return c.text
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
	d.sayAdded(c, &w)
	sayDegraded(c, &w)
	if c.misqueued {
		w.insertFact(d.misqueuing())
	}
	c.Ahead.say(&w)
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

// The most names that a sentence, and the most objects that a cause, lists.
const (
	maxNames   = 3
	maxObjects = 10
)

// subject writes "1 pod runs" or "2 pods run".
func subject(n int, noun, singular, plural string) string {
	return text.Count(n, noun) + " " + text.Agree(n, singular, plural)
}

// nameList writes the first few of the distinct names, in order.
func nameList(names []string) string {
	return text.List(lists.SortedSet(names), maxNames)
}

// someOf writes the examples of a set of the given size.
func someOf(examples []string, size int) string {
	examples = lists.First(examples, maxNames)
	if size > len(examples) {
		return strings.Join(examples, ", ") + " and " + strconv.Itoa(size-len(examples)) + " more"
	}
	return text.List(examples, 0)
}

func quantities(amounts cluster.Resources) string {
	return text.List(lists.Map(amounts, quantityOf), 0)
}

func quantityOf(a cluster.Amount) string { return text.Quantity(a.Name, a.Value) }

// podsPhrase writes "pod a" or "3 pods (a, b and c)".
func podsPhrase(pods []*cluster.Pod) string {
	if len(pods) == 1 {
		return "pod " + pods[0].Name
	}
	return fmt.Sprintf("%d pods (%s)", len(pods), nameList(lists.Map(pods, (*cluster.Pod).GetName)))
}

// podNames writes the first few pods as "namespace/name".
func podNames(pods []*cluster.Pod) string {
	return someOf(lists.Map(lists.First(pods, maxNames), func(pod *cluster.Pod) string { return cluster.NameOf(pod) }), len(pods))
}

func namesIn[T cluster.Object](objects iter.Seq[T]) []string {
	return lists.Map(slices.Collect(objects), T.GetName)
}

// ownerName names an object as its owner would know it.
func ownerName(o Object) string { return o.Top().String() }

// kindAndName writes "Deployment web".
func kindAndName(key cluster.Key) string { return key.Kind.Name() + " " + key.Name }
