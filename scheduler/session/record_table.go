package session

import (
	"iter"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// bestRows is the number of rows that an abridged session keeps of a table.
const bestRows = 5

// tally counts the refused nodes by reason.
func (t *Table) tally() []trace.Tally {
	if t.tallies == nil {
		for refusal, nodes := range t.counts[-untested:] {
			if nodes > 0 {
				t.tallies = append(t.tallies, trace.Tally{Refusal: trace.Fit(refusal), Nodes: nodes})
			}
		}
	}
	return t.tallies
}

func (t *Table) recordFilter(task *Task) {
	rec := &t.s.rec
	if !rec.on {
		return
	}
	filter := &trace.Filter{
		Table: t.id, Scorers: t.names, Refused: t.tally(),
		Idle: t.count(trace.FitsIdle), Later: t.count(trace.FitsLater),
	}
	switch changed := t.unrecorded.count(); {
	case rec.spend(changed):
		t.copyRows(filter, t.unrecorded.all(), changed)
		clear(t.unrecorded)
	case task.Name == t.s.Options.WholeFor:
		copy(t.unrecorded, t.scope)
		t.copyRows(filter, t.scope.all(), t.scope.count())
	default:
		filter.Scope = trace.ScopeBest
		best := t.best()
		t.copyRows(filter, slices.Values(best), len(best))
	}
	t.s.focus.table = t
	rec.add(trace.Event{Kind: trace.KindFilter, Point: trace.PointPredicate, Detail: filter})
}

func (t *Table) best() []int32 {
	best := make([]int32, 0, bestRows)
	for id := range t.ranking.descending(0) {
		best = append(best, id)
		if len(best) == bestRows {
			break
		}
	}
	slices.Sort(best)
	return best
}

func (t *Table) copyRows(filter *trace.Filter, ids iter.Seq[int32], count int) {
	rows := &filter.Rows
	rows.Nodes, rows.Fits = slices.Grow(rows.Nodes, count), slices.Grow(rows.Fits, count)
	rows.Scores = slices.Grow(rows.Scores, min(count, int(filter.Idle+filter.Later))*len(t.columns))
	for id := range ids {
		rows.Nodes, rows.Fits = append(rows.Nodes, id), append(rows.Fits, t.fits[id])
		if t.fits[id].Refused() {
			continue
		}
		rows.Scores = append(rows.Scores, t.row(id)...)
		for _, runner := range t.runners {
			filter.Scripts = append(filter.Scripts, runner.Runs(t.s.Nodes[id])...)
		}
	}
}

func (t *Table) recordNominated(n *Node, fit trace.Fit) {
	filter := &trace.Filter{Table: t.id, Scope: trace.ScopeNominated, Rows: trace.Rows{Nodes: []int32{n.ID}, Fits: []trace.Fit{fit}}}
	switch fit {
	case trace.FitsIdle:
		filter.Idle = 1
	case trace.FitsLater:
		filter.Later = 1
	default:
		filter.Refused = []trace.Tally{{Refusal: fit, Nodes: 1}}
	}
	t.s.focus.table = nil
	t.s.rec.add(trace.Event{Kind: trace.KindFilter, Point: trace.PointPredicate, Detail: filter})
}

func (t *Table) recordScore() {
	if t.s.rec.on {
		score := &trace.Score{Nodes: t.count(t.scored), Fit: t.scored}
		t.s.rec.add(trace.Event{Kind: trace.KindScore, Point: trace.PointNodeOrder, Detail: score})
	}
}

func (t *Table) recordChoice(n *Node, choice trace.Choice) {
	if t.s.rec.on {
		t.s.rec.add(trace.Event{Kind: trace.KindChoice, Point: trace.PointBestNode, Node: n.Name(), Detail: new(choice)})
	}
}
