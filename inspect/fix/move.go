package fix

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A cost is how much a change asks of people, or takes from them. Only the
// order matters; docs/fixes.md lists it.
type cost float64

const (
	costRepair     cost = 1 // Something is missing or mistaken.
	costLeftover   cost = 2 // Deleting what can never run.
	costLimit      cost = 3 // Raising a limit, opening a queue, uncordoning.
	costConstraint cost = 3.5
	costOthersDue  cost = 4   // Taking from another queue's guarantee or share.
	costDeadlock   cost = 4.5 // Deleting a job whose pods run, but in vain.
	costSmallerJob cost = 5
	costNodes      cost = 6
	costConfig     cost = 7   // It bears on every job.
	costDeliberate cost = 7.5 // Undoing what was probably meant.
	costStopLower  cost = 20  // Deleting a job of a lower priority, or one that waits.
	costCrippling  cost = 23  // Taking devices or ranks from the job, or half of what it asks for.
	costStop       cost = 25  // Deleting any other job.
	costData       cost = 40  // Deleting a claim.
)

// These are added for what a trial shows.
const (
	costApart      cost = 2 // Nodes that a taint sets apart, for nobody who is there.
	costChance     cost = 3
	costRestart    cost = 4
	costDisplacing cost = 8
	costEviction   cost = 12
	costTrespass   cost = 18 // Nodes, or a queue, that are meant for others.
)

// A move is one thing that a person can do.
type move struct {
	// In a plan, a later move takes the place of an earlier one that sets the same.
	sets setting
	// idea is shared by moves that are variants of one another, if they set different things.
	idea idea
	cost cost
	// apply is nil for advice, whose effect on the objects is not known.
	apply func(*draft.Draft)
	// unproved holds the edits of advice that has commands, though no trial can judge them.
	unproved func(*draft.Draft)
	// stops is set if the move ends another job's pods that run.
	stops bool
	// lastResort is set if an admin would refuse it while there is another way.
	lastResort bool
	// endsDeadlock is set if waiting is known to help once it is made.
	endsDeadlock bool
	// leavesWaiting is, for advice, the plan after which the job only waits its turn.
	leavesWaiting *finding
	// origin is the situation, with its cause, that the search found the move for.
	origin *situation

	// amount is set where only trials can tell the least that works.
	amount *searchRange
	// victims holds what it removes, and sparing returns the move without one of them.
	victims []cluster.Key
	sparing func(i int) move

	// The rest is only ever shown. words is an imperative clause, in lower case, and
	// caveat says why no simulation can vouch for the move.
	words, caveat string
	harm, notes   []string
}

// An idea is what a person would call the same fix, whichever object or amount it takes.
type idea uint8

const (
	ownIdea idea = iota
	otherNodes
	moreNodes
	otherQueue
	smallerPods
	stopping
)

func (m move) isVariantOf(other move) bool {
	return m.sets == other.sets || m.idea != ownIdea && m.idea == other.idea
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

// unlessSlip returns a move that creates an object, whose name may have been meant as another's.
func (m move) unlessSlip(name, meant string) move {
	if meant == "" {
		return m
	}
	m.cost, m.lastResort = costDeliberate, text.SlipFor(name, []string{meant}) != ""
	return m.noting("Do this only if the name is not a slip for " + meant + ".")
}

// ifSlip returns a correction of a name that may be right, and stand for something that is yet to come.
func (m move) ifSlip(name string) move {
	return m.noting("Do this only if " + name + " is a slip.")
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
		m.origin = cmp.Or(m.origin, p[at].origin)
		p[at] = m
		return p
	}
	return append(p, m)
}

func (p plan) index(sets setting) int {
	return slices.IndexFunc(p, func(m move) bool { return m.sets == sets })
}

func (p plan) isOnly(sets setting) bool { return len(p) == 1 && p[0].sets == sets }

// covers reports whether p sets, and removes, all that other does.
// A job at the front of the line makes do with less of it.
func (p plan) covers(other plan) bool {
	removed := p.victims()
	return (p.index(frontOfLine) < 0 || other.index(frontOfLine) >= 0) &&
		!slices.ContainsFunc(other, func(m move) bool { return m.victims == nil && p.index(m.sets) < 0 }) &&
		!slices.ContainsFunc(other.victims(), func(key cluster.Key) bool { return !slices.Contains(removed, key) })
}

func (p plan) victims() (keys []cluster.Key) {
	for _, m := range p {
		keys = append(keys, m.victims...)
	}
	return keys
}

// gist returns the move that asks most.
func (p plan) gist() move {
	return slices.MaxFunc(p, func(a, b move) int { return cmp.Compare(a.cost, b.cost) })
}

func (p plan) cost() (total cost) {
	for _, m := range p {
		total += m.cost
	}
	return total
}
