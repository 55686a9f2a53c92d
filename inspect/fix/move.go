package fix

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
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
	costConfig     cost = 7 // It bears on every job.
	costFence      cost = 7.5
	costRestart    cost = 4
	costDisplacing cost = 8
	costEviction   cost = 12
	costStop       cost = 25 // Deleting a job that runs.
	costData       cost = 40 // Deleting a claim.
	costChance     cost = 3
)

// A move is one thing that a person can do.
type move struct {
	// id names what is set. In a plan, a later move takes the place of an earlier
	// one with its id.
	id string
	// words is an imperative clause, in lower case.
	words       string
	cost        cost
	harm, notes []string
	// caveat, if set, says why no simulation can vouch for the move.
	caveat string
	// apply is nil for advice, whose effect on the objects is not known.
	apply func(*draft.Draft)
	dial  *dial
	// stops is set if the move ends another job's pods that run.
	stops bool
	// victims counts what it removes, if that is several things, and sparing
	// returns the move without one of them.
	victims int
	sparing func(i int) move
	// cutFurther, on a move that lowers a request, lowers it by so much more if that is plausible.
	cutFurther func(by float64) []move
	// evicting is set if the move turns on an action that evicts.
	evicting bool
}

// A dial is the amount of a move, where only trials can tell the least that works.
type dial struct {
	// value is the move's own amount, and least the smallest that makes sense.
	value, least int
	at           func(value int) move
}

// dialled returns the move of one amount, from which lesser ones can be had.
func dialled(value, least int, at func(int) move) move {
	m := at(value)
	m.dial = &dial{value, least, func(v int) move { return dialled(v, least, at) }}
	return m
}

// A plan is moves that are made together.
type plan []move

// with returns p with a further move.
func (p plan) with(m move) plan {
	p = slices.Clone(p)
	if at := p.index(m.id); at >= 0 {
		p[at] = m
		return p
	}
	return append(p, m)
}

func (p plan) index(id string) int {
	return slices.IndexFunc(p, func(m move) bool { return m.id == id })
}

// covers reports whether p sets all that other does.
func (p plan) covers(other plan) bool {
	return !slices.ContainsFunc(other, func(m move) bool { return p.index(m.id) < 0 })
}

// signature is the same for two plans that make the same moves.
func (p plan) signature() string {
	return strings.Join(slices.Sorted(slices.Values(mapped(p, func(m move) string { return m.id + "=" + m.words }))), "\n")
}

func (p plan) cost() (total cost) {
	for _, m := range p {
		total += m.cost
	}
	return total
}

func (p plan) drafted(in cluster.Input, ownership *simulation.Ownership) *draft.Draft {
	d := draft.New(in, ownership)
	for _, m := range p {
		m.apply(d)
	}
	return d
}

func (p plan) summary() string { return capitalized(p.words()) }

func (p plan) words() string {
	words := mapped(p, func(m move) string { return m.words })
	if last := len(words) - 1; last > 0 {
		words[last] = "and " + words[last]
	}
	return strings.Join(words, "; ")
}

// maxNames bounds the names in a sentence.
const maxNames = 3

func nameOf(key cluster.Key) string {
	if key.Namespace == "" {
		return key.Name
	}
	return key.Namespace + "/" + key.Name
}

// the writes "the queue a" or "the queues a and b".
func the(noun string, names []string) string {
	if len(names) > 1 {
		noun = text.Plural(noun)
	}
	return "the " + noun + " " + text.List(names, maxNames)
}

func capitalized(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

func sentence(words string) string { return capitalized(words) + "." }

// its writes "its pod" or "its 2 pods".
func its(n int, noun string) string { return "its " + strings.TrimPrefix(text.Count(n, noun), "1 ") }

func amounts(resources cluster.Resources) string {
	return text.List(mapped(resources, cluster.Amount.String), 0)
}

func mapped[T, U any](all []T, convert func(T) U) []U {
	converted := make([]U, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}

func filter[S ~[]T, T any](all S, keep func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }
