package session

import (
	"time"

	"github.com/vcdebug/vcdebug/scheduler/index"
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
	rules     []tableRule
	// nodeRules holds those that must be asked about each node.
	nodeRules []Rule
	followers []ruleFollower
	regionOf  []int32
	// late holds the [Late] rules.
	late []tableRule
	// firm and actual are nil until those outlooks diverge from the expected one.
	firm, actual *otherRules

	columns []Column
	names   []string
	// moving marks the columns whose score of a node can change while the node does not.
	moving         []bool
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
	fits           []trace.Fit
	scores, totals []float64
	// rulings is by region.
	rulings []ruling
	// counts holds the number of nodes of each fit, from untested up.
	counts      []int32
	ranking     ranking
	scoredNodes []*Node
	refused     bitset
	// stale rows must be recomputed; unrecorded ones differ from the trace.
	stale, unrecorded, masked bitset
	// Only the regional rules can have turned against a sound row. The scores
	// of an unscored one are from before its node last changed.
	sound, unscored bitset
	reasons         trace.Refusal
}

const untested trace.Fit = trace.FitsLater - 1

func newTable(s *Session) *Table {
	nodes := len(s.Nodes)
	return &Table{s: s, grid: grid{
		fits: make([]trace.Fit, nodes), counts: make([]int32, -untested), ranking: newRanking(nodes),
		refused: newBitset(nodes), stale: newBitset(nodes), unrecorded: newBitset(nodes), masked: newBitset(nodes),
		totals: make([]float64, nodes), sound: newBitset(nodes), unscored: newBitset(nodes),
	}}
}

func (t *Table) count(fit trace.Fit) int32 { return t.counts[fit-untested] }

// catchUp marks the rows that the session's changes may have altered.
func (t *Table) catchUp() {
	if t.seen < len(t.s.changes) || t.firm == nil && t.needsFirmRules() {
		t.follow(t.s.changes[t.seen:])
	}
}

func (t *Table) follow(changes []Change) {
	var anyRegion, anyNode bool
	for _, change := range changes {
		id := change.Node.ID
		t.stale.set(id, t.scope.has(id))
		t.sound.set(id, false)
		t.unscored.set(id, true)
		for _, follower := range t.followers {
			elsewhere := follower.Follow(change)
			anyRegion, anyNode = anyRegion || elsewhere, anyNode || elsewhere && !follower.regional
			t.rulings[t.regionOf[id]] = ruling{}
		}
		anyNode = t.firm.follow(change) || anyNode
		t.actual.follow(change)
		for _, follower := range t.scoreFollowers {
			follower.Follow(change)
		}
	}
	t.seen = len(t.s.changes)
	if t.firm == nil && t.needsFirmRules() {
		t.firm, anyNode = t.s.rulesIn(Firm, t.task), true
	}
	if anyNode {
		clear(t.sound)
	}
	if anyRegion || anyNode {
		clear(t.rulings)
		copy(t.stale, t.scope)
	}
}

// refresh brings the table up to date for task, with the nodes in the given
// sets refused whatever the rules say now.
func (t *Table) refresh(task *Task, excluded ...bitset) {
	watch := t.s.startWatch()
	t.catchUp()
	t.filter()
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
	t.s.spend(t.stale.count() * (1 + rowsPerScript*len(t.runners)))
	t.rank()
	// A mask holds for one task, so its rows are stale for the next.
	t.stale, t.masked = t.masked, t.stale
	clear(t.masked)
	watch.lap(&t.s.timing.Scoring)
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
