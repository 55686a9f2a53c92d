package step

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Contrast words a pair so that its difference shows.
type Contrast struct {
	// Within names the steps that it is part of, the outermost first.
	Within []string `json:"within"`
	Before Saying   `json:"before"`
	After  Saying   `json:"after"`
}

// Saying is one side of a [Contrast].
type Saying struct {
	// Step counts from 1, as the stepper does. It is 0 if the session does not take the step.
	Step int    `json:"step,omitempty"`
	Text string `json:"text"`
	// Details holds those lines of the step's detail that the other side lacks.
	Details []string `json:"details,omitempty"`
}

// Contrast words a pair.
func (a *Alignment) Contrast(pair int) Contrast {
	p, c := a.Pairs[pair], Contrast{}
	var details [2][]string
	for s, saying := range [...]*Saying{&c.Before, &c.After} {
		t, i := a.Trees[s], p.Step(Side(s))
		if i < 0 {
			saying.Text = a.absence(Side(s), pair)
			continue
		}
		saying.Step, saying.Text, details[s] = i+1, t.words(i), narrate.Detail(t.Session, i)
		stack := t.Stack(i)
		c.Within = lists.Map(stack[:len(stack)-1], t.lead)
	}
	// Where the lines differ they say enough, and a detail would repeat them.
	if c.Before.Text == c.After.Text && p.Match >= Figures {
		c.Before.Details, c.After.Details = onlyIn(details[Before], details[After]), onlyIn(details[After], details[Before])
	}
	return c
}

func onlyIn(lines, others []string) []string {
	known := map[string]bool{}
	for _, line := range others {
		known[line] = true
	}
	return lists.Map(lists.Filter(lines, func(line string) bool { return !known[line] }), strings.TrimSpace)
}

// absence says what a side does in place of a step that only the other takes there.
func (a *Alignment) absence(s Side, pair int) string {
	p, own, other := a.Pairs[pair], a.Trees[s], a.Trees[s.Other()]
	i := p.Step(s.Other())
	switch twin := a.Twin(s.Other(), i); {
	case twin >= 0 && twin >= a.Near(s, pair):
		return fmt.Sprint("comes later, at step ", twin+1)
	case twin >= 0:
		return fmt.Sprint("came earlier, at step ", twin+1)
	case p.Match == Unseen:
		return "not recorded"
	}
	// A job that is served in another order is on both sides, and in no pair.
	about, action := other.topic(i), other.Action(i)
	moved := slices.IndexFunc(a.Pairs, func(q Pair) bool {
		at := q.Step(s)
		return at >= 0 && q.Step(s.Other()) < 0 && own.kinds[at] == other.kinds[i] && own.topic(at) == about && own.Action(at) == action
	})
	switch next := a.Near(s, pair); {
	case moved > pair:
		return fmt.Sprint("comes later, at step ", a.Pairs[moved].Step(s)+1)
	case moved >= 0:
		return fmt.Sprint("came earlier, at step ", a.Pairs[moved].Step(s)+1)
	case own.Has(next):
		return "no such step; next is " + own.words(next)
	}
	return "no such step"
}

// words is a step's line, with its job called by its owner's name. A queue's names the job that it serves.
func (t *Tree) words(i int) string {
	lead, rest := t.parts(i)
	if about := t.topic(i); about.kind == trace.KindQueue && about.job != "" {
		rest += " › job " + text.Safe(t.owner(about.job))
	}
	return lead + rest
}

func (t *Tree) lead(i int) string {
	lead, _ := t.parts(i)
	return lead
}

func (t *Tree) parts(i int) (lead, rest string) {
	return narrate.Parts(t.Session, i, t.owner(t.Event(i).Job))
}
