package fix

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
)

// A cost is how much a change asks of people, or takes from them. Only the
// order matters; docs/fixes.md lists it.
type cost float64

const (
	costRepair     cost = 1 // Something is missing or mistaken.
	costLeftover   cost = 2 // Deleting what can never run.
	costLimit      cost = 3 // Raising a limit, opening a queue, uncordoning.
	costConstraint cost = 3.5
	costOthersDue  cost = 4 // Taking from another queue's guarantee or share.
	costSmallerJob cost = 5
	costNodes      cost = 6
	costConfig     cost = 7   // It bears on every job.
	costDeliberate cost = 7.5 // Undoing what was probably meant.
	costRestart    cost = 4
	costDisplacing cost = 8
	costEviction   cost = 12
	costStop       cost = 25 // Deleting a job that runs.
	costData       cost = 40 // Deleting a claim.
	costChance     cost = 3
)

// A move is one thing that a person can do.
type move struct {
	// In a plan, a later move takes the place of an earlier one that sets the same.
	sets setting
	cost cost
	// apply is nil for advice, whose effect on the objects is not known.
	apply func(*draft.Draft)
	// stops is set if the move ends another job's pods that run, and evicting if it
	// turns on an action that evicts.
	stops, evicting bool

	// amount is set where only trials can tell the least that works.
	amount *searchRange
	// victims counts what it removes, and sparing returns the move without one of them.
	victims int
	sparing func(i int) move

	// The rest is only ever shown. words is an imperative clause, in lower case, and
	// caveat says why no simulation can vouch for the move.
	words, caveat string
	harm, notes   []string
}

// A setting names what a move sets, whatever the value: a field, and of what.
type setting struct{ field, of string }

// and returns m with a further edit.
func (m move) and(edit func(*draft.Draft)) move {
	before := m.apply
	m.apply = func(d *draft.Draft) {
		before(d)
		edit(d)
	}
	return m
}

// patching returns the edit that changes one object in place.
func patching[T cluster.Object](key cluster.Key, change func(T)) func(*draft.Draft) {
	return func(d *draft.Draft) { draft.Edit(d, key, change) }
}

func (m move) noting(notes ...string) move {
	m.notes = append(slices.Clip(m.notes), notes...)
	return m
}

// A searchRange is the amounts that a move can have, in whole steps.
type searchRange struct {
	// value is the move's own amount, within least and most.
	value, least, most int
	// step is how much of a resource one step is, where the amount is of one.
	step   float64
	moveOf func(value int) move
}

// upTo returns a move of the amount most, from which lesser ones can be had.
func upTo(most int, moveOf func(int) move) move {
	return searchRange{least: 1, most: most, moveOf: moveOf}.at(most)
}

func (r searchRange) at(value int) move {
	m := r.moveOf(value)
	r.value, m.amount = value, &r
	return m
}

// A plan is moves that are made together.
type plan []move

// with returns p with a further move.
func (p plan) with(m move) plan {
	p = slices.Clone(p)
	if at := p.index(m.sets); at >= 0 {
		p[at] = m
		return p
	}
	return append(p, m)
}

func (p plan) index(sets setting) int {
	return slices.IndexFunc(p, func(m move) bool { return m.sets == sets })
}

// covers reports whether p sets all that other does.
func (p plan) covers(other plan) bool {
	return !slices.ContainsFunc(other, func(m move) bool { return p.index(m.sets) < 0 })
}

func (p plan) cost() (total cost) {
	for _, m := range p {
		total += m.cost
	}
	return total
}
