package scheduler

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/session"
)

// seedsTried is the number of other ways of breaking ties that a probe tries.
const seedsTried = 4

// A picker chooses among the nodes that have passed a table's filter.
type picker func(table *session.Table, t *session.Task) *session.Node

// reorder looks for a placement of all the tasks. It tries a few orders and
// choices of node, so finding none proves nothing.
func (p *prober) reorder(tasks []*session.Task) []Placement {
	largestFirst := slices.SortedStableFunc(slices.Values(tasks), func(a, b *session.Task) int {
		total := p.ssn.Index.Total
		return cmp.Compare(b.Pod.Request.DominantShare(total), a.Pod.Request.DominantShare(total))
	})
	backwards := slices.Clone(tasks)
	slices.Reverse(backwards)
	orders := [][]*session.Task{tasks, p.pickiestFirst(largestFirst), largestFirst, backwards}

	pickers := []picker{bySeed(0), tightest}
	for seed := range uint64(seedsTried) {
		pickers = append(pickers, bySeed(seed+1))
	}
	for _, pick := range pickers {
		for _, order := range orders {
			if placed := p.placeAll(order, pick); placed != nil {
				return placed
			}
		}
	}
	return nil
}

func (p *prober) pickiestFirst(tasks []*session.Task) []*session.Task {
	fitting := make(map[*session.Task]int, len(tasks))
	for _, t := range tasks {
		fitting[t] = p.ssn.TableFor(t, p.ssn.ModeOf(t)).Filter(t, nil)
	}
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b *session.Task) int { return fitting[a] - fitting[b] })
}

func bySeed(seed uint64) picker {
	return func(table *session.Table, t *session.Task) *session.Node { return table.ChooseBySeed(t, seed) }
}

// tightest picks the node that t fills most, which keeps large gaps whole.
func tightest(table *session.Table, t *session.Task) *session.Node {
	return slices.MaxFunc(table.Passing(), func(a, b *session.Node) int {
		return cmp.Compare(t.Pod.Request.DominantShare(a.Future), t.Pod.Request.DominantShare(b.Future))
	})
}

// placeAll returns nil unless every task finds a node.
func (p *prober) placeAll(tasks []*session.Task, pick picker) []Placement {
	placer := session.Placer{Statement: p.ssn.NewStatement(), Pick: pick, GoOn: func(s session.Search) bool { return s.Node != nil }}
	defer placer.Undo()
	if placer.Place(session.InOrder(tasks), nil).Failed {
		return nil
	}
	return placementsOf(placer.Steps())
}
