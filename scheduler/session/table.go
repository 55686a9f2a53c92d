package session

import (
	"time"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Table holds every node's verdict and scores for the tasks of one shape.
// A step changes one node, so bringing a table up to date mostly means
// recomputing one row; that is what makes scoring every node affordable.
type Table struct {
	s     *Session
	id    uint32
	shape Shape
	// task is the first of the shape, and stands for all.
	task    *Task
	demand  *index.Demand
	lastUse uint64
	// scope holds the nodes that have rows. The others stay untested.
	scope bitset

	// verdicts answer PrePredicate, and rejection is the one that refused.
	verdicts  []trace.Verdict
	rejection *trace.Verdict
	rules     []member[[]Rule]
	followers []Follower
	// firm is nil until the session's outlooks diverge.
	firm *firmRules

	columns        []Column
	names          []string
	scoreFollowers []Follower
	normalizers    []Normalizer
	runners        []ScriptRunner

	// seen counts the session's changes that the table has heard of.
	seen int
	// scored is the fit of the scored nodes; regrouped is set if they
	// are no longer the right ones.
	scored    trace.Fit
	regrouped bool
	tallies   []trace.Tally
	finals    bitset
	grid
}

// grid is the part of a table whose memory the next shape reuses.
type grid struct {
	fits   []trace.Fit
	scores []float64
	// counts holds the number of nodes of each fit, from untested up.
	counts      []int32
	ranking     ranking
	scoredNodes []*Node
	refused     bitset
	// stale rows must be recomputed; unrecorded ones differ from the trace.
	stale, unrecorded, masked bitset
	reasons                   trace.Refusal
}

const untested trace.Fit = trace.FitsLater - 1

func newTable(s *Session) *Table {
	nodes := len(s.Nodes)
	return &Table{s: s, grid: grid{
		fits: make([]trace.Fit, nodes), counts: make([]int32, -untested), ranking: newRanking(nodes),
		refused: newBitset(nodes), stale: newBitset(nodes), unrecorded: newBitset(nodes), masked: newBitset(nodes),
	}}
}

func (t *Table) count(fit trace.Fit) int32 { return t.counts[fit-untested] }

// catchUp marks the rows that the session's changes may have altered.
func (t *Table) catchUp() {
	everywhere := false
	for _, change := range t.s.changes[t.seen:] {
		t.stale.set(change.Node.ID, t.scope.has(change.Node.ID))
		for _, follower := range t.followers {
			everywhere = follower.Follow(change) || everywhere
		}
		everywhere = t.firm.follow(change) || everywhere
		for _, follower := range t.scoreFollowers {
			follower.Follow(change)
		}
	}
	t.seen = len(t.s.changes)
	if t.firm == nil && t.needsFirmRules() {
		t.firm, everywhere = t.s.firmRules(t.task), true
	}
	if everywhere {
		copy(t.stale, t.scope)
	}
}

// refresh brings the table up to date for task, with the nodes in the given
// sets refused whatever the rules say now.
func (t *Table) refresh(task *Task, excluded ...bitset) {
	watch := t.s.startWatch()
	t.catchUp()
	for id := range t.stale.all() {
		t.setFit(id, t.test(t.s.Nodes[id]))
	}
	for _, set := range excluded {
		for id := range set.except(t.refused) {
			if t.scope.has(id) {
				t.setFit(id, t.s.tables.refusals.of(cachedFailure))
				t.masked.set(id, true)
			}
		}
	}
	t.stale.merge(t.masked)
	watch.lap(&t.s.timing.Filtering)

	if t.normalize(task) {
		copy(t.stale, t.scope)
	}
	for id := range t.stale.all() {
		t.score(id)
	}
	t.ranking.settle(t.stale)
	// A mask holds for one task, so its rows are stale for the next.
	t.stale, t.masked = t.masked, t.stale
	clear(t.masked)
	watch.lap(&t.s.timing.Scoring)
}

func (t *Table) test(n *Node) trace.Fit {
	mode := t.shape.mode
	if mode == Placing {
		if dim := t.demand.Lacking(n.Future); dim >= 0 {
			return t.s.tables.refusals.lackOf(dim)
		}
	}
	switch reasons := t.Objections(n); {
	case len(reasons) > 0 && (mode < Preempting || !resolvable(reasons)):
		return t.s.tables.refusals.of(reasons...)
	case t.backfillOverbooks(n.Future):
		return t.s.tables.refusals.lackOf(vector.Pods)
	case mode < Preempting && !t.fitsNow(n):
		return trace.FitsLater
	}
	return trace.FitsIdle
}

// fitsNow reports whether a pod that passes on n may be bound there at once.
func (t *Table) fitsNow(n *Node) bool {
	return (t.shape.mode != Placing || t.demand.Fits(n.Idle)) && !t.backfillOverbooks(n.Idle) && t.firm.pass(n)
}

// Objections returns the reasons of the first plugin that refuses n, up to
// the first that no eviction could lift. They are valid until the next call.
func (t *Table) Objections(n *Node) trace.Refusal {
	t.catchUp()
	reasons := t.reasons[:0]
	for i := 0; i < len(t.rules) && len(reasons) == 0; i++ {
		for _, rule := range t.rules[i].impl {
			before := len(reasons)
			reasons = rule.Refuse(n, reasons)
			if len(reasons) == before {
				continue
			}
			reasons = reasons[:before+1]
			reasons[before].Plugin, t.reasons = t.rules[i].name, reasons
			if !reasons[before].Resolvable {
				break
			}
		}
	}
	return reasons
}

func (t *Table) setFit(id int32, fit trace.Fit) {
	was := t.fits[id]
	if was == fit {
		return
	}
	for int(fit-untested) >= len(t.counts) {
		t.counts = append(t.counts, 0)
	}
	t.counts[was-untested]--
	t.counts[fit-untested]++
	t.fits[id], t.regrouped = fit, true
	if was.Refused() || fit.Refused() {
		t.tallies, t.finals = nil, nil
	}
	t.refused.set(id, fit.Refused())
	t.unrecorded.set(id, true)
}

// normalize tells the scorers which nodes compete, and reports whether that
// changes the scores of rows that are otherwise up to date.
func (t *Table) normalize(task *Task) (changed bool) {
	t.scored = trace.FitsIdle
	if t.count(trace.FitsIdle) == 0 {
		t.scored = trace.FitsLater
	}
	if len(t.normalizers) == 0 {
		return false
	}
	if t.regrouped {
		t.scoredNodes = t.scoredNodes[:0]
		for id, fit := range t.fits {
			if fit == t.scored {
				t.scoredNodes = append(t.scoredNodes, t.s.Nodes[id])
			}
		}
	}
	for _, normalizer := range t.normalizers {
		changed = normalizer.Normalize(ScoredNodes{Task: task, Nodes: t.scoredNodes, Changed: t.regrouped}) || changed
	}
	t.regrouped = false
	return changed
}

func (t *Table) row(id int32) []float64 { return t.scores[int(id)*len(t.columns):][:len(t.columns)] }

func (t *Table) score(id int32) {
	fit := t.fits[id]
	if fit.Refused() {
		*t.ranking.leaf(id) = contender{}
		return
	}
	n, row, changed := t.s.Nodes[id], t.row(id), len(t.runners) > 0
	var early, late float64
	for i := range t.columns {
		column := &t.columns[i]
		// The conversion keeps a fused multiply-add from changing the last bit on some processors.
		score := float64(column.Weight * column.Scorer.Score(n))
		if column.Late {
			late += score
		} else {
			early += score
		}
		if row[i] != score {
			row[i], changed = score, true
		}
	}
	if changed {
		t.unrecorded.set(id, true)
	}
	*t.ranking.leaf(id) = contender{total: early + late, ties: 1, class: int8(fit - untested)}
}

// A stopwatch times node work if a plugin asked for that. Its readings go to
// the record alone, never into a decision.
type stopwatch struct{ last time.Time }

func (s *Session) startWatch() stopwatch {
	if len(s.plugins.timers) == 0 {
		return stopwatch{}
	}
	return stopwatch{time.Now()}
}

func (w *stopwatch) lap(total *time.Duration) {
	if !w.last.IsZero() {
		now := time.Now()
		*total, w.last = *total+now.Sub(w.last), now
	}
}
