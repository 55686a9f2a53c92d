package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// barren holds the nodes on which like pods of one job have found nobody to ask
// about. A gang that evicts leaves ever more of them ahead of its next pod.
type barren struct {
	job   *Job
	shape Shape
	nodes bitset
	// seen counts the session's changes that have been taken out of nodes.
	seen int

	// rest ranks the nodes that the present walk has yet to try.
	rest         ranking
	tried, moved bitset
}

func (b *barren) catchUp(table *Table, t *Task) {
	s := table.s
	if b.rest == nil {
		nodes := len(s.Nodes)
		b.nodes, b.tried, b.moved, b.rest = newBitset(nodes), newBitset(nodes), newBitset(nodes), newRanking(nodes)
	}
	if b.job != t.Job || b.shape != table.shape || s.Options.Unshared {
		b.job, b.shape, b.seen = t.Job, table.shape, len(s.changes)
		clear(b.nodes)
	}
	for _, change := range s.changes[b.seen:] {
		b.nodes.set(change.Node.ID, false)
	}
	b.seen = len(s.changes)
	clear(b.tried)
}

// Forget is for an action that changes whom it lets a job's pods evict.
func (v *VictimSelector) Forget() { v.barren.job = nil }

// Walk makes an attempt on each node that passed the table's Filter, best first,
// until one succeeds. attempt calls Begin and returns its failure. One that fails
// with [trace.CodeNoCandidates] is taken to fail so again until its node changes.
func (v *VictimSelector) Walk(table *Table, t *Task, attempt func(*Node) trace.Code) bool {
	if len(table.columns) > 0 {
		table.recordScore()
	}
	b, first := &v.barren, v.s.firstToSearch(t)
	b.catchUp(table, t)
	try := func(id int32) bool {
		failure := attempt(v.s.Nodes[id])
		v.End(failure)
		b.tried.set(id, true)
		b.nodes.set(id, failure == trace.CodeNoCandidates)
		return failure == ""
	}
	for id := range table.ranking.descending(first) {
		if b.nodes.has(id) && v.onlyCounts(trace.CodeNoCandidates) {
			return v.walkRest(table, first, try)
		}
		if try(id) {
			return true
		}
	}
	return false
}

// walkRest goes on without the barren nodes, and counts those that it passes.
func (v *VictimSelector) walkRest(table *Table, first int32, try func(id int32) bool) (found bool) {
	b, last := &v.barren, int32(0)
	clear(b.moved)
	for id := range int32(len(v.s.Nodes)) {
		var wanted contender
		if !b.nodes.has(id) && !b.tried.has(id) {
			wanted = *table.ranking.leaf(id)
		}
		if leaf := b.rest.leaf(id); *leaf != wanted {
			*leaf = wanted
			b.moved.set(id, true)
		}
	}
	b.rest.settle(b.moved)
	for last = range b.rest.descending(first) {
		if found = try(last); found {
			break
		}
	}
	if v.s.rec.on {
		passed := int32(0)
		for id := range b.nodes.except(b.tried) {
			if table.ranking.leaf(id).class > 0 && (!found || table.ranking.precedes(id, last, first)) {
				passed++
			}
		}
		v.s.rec.attempts.fold(trace.CodeNoCandidates, passed)
	}
	return found
}

// onlyCounts reports whether a further failure of this code would add nothing to the record but one to a count.
func (v *VictimSelector) onlyCounts(failure trace.Code) bool {
	rec := &v.s.rec
	return !rec.on || slices.ContainsFunc(rec.attempts.folded, func(a trace.Attempt) bool { return a.Code == failure })
}
