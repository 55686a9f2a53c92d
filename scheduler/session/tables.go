package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
)

// Mode says how an action tests nodes.
type Mode uint8

// The modes.
const (
	// Placing tests resources, then the plugins' rules.
	Placing Mode = iota
	// Backfilling tests only the rules.
	Backfilling
	// Preempting tests the rules and tolerates what an eviction could lift.
	Preempting
	// Reclaiming is Preempting without scores.
	Reclaiming
)

// ModeOf returns the mode of the action that places t.
func (s *Session) ModeOf(t *Task) Mode {
	if s.Index.Backfills(t.Pod.Demand) {
		return Backfilling
	}
	return Placing
}

// NodeSet is the nodes that a search is confined to; nil is all. Each set has
// tables of its own, so one that is searched again should be kept.
type NodeSet struct{ members bitset }

// NewNodeSet returns the set of the given nodes.
func (s *Session) NewNodeSet(nodes ...*Node) *NodeSet {
	set := &NodeSet{newBitset(len(s.Nodes))}
	for _, n := range nodes {
		set.members.set(n.ID, true)
	}
	return set
}

// Shape is equal for tasks that every node rule and score treats alike, on the same nodes.
type Shape struct {
	spec *cluster.PodSpec
	// rest holds what plugins read beyond the spec.
	rest  string
	mode  Mode
	nodes *NodeSet
}

const (
	// cachedRows bounds the memory of a session with many shapes.
	cachedRows      = 1 << 17
	minCachedTables = 32
	recentTables    = 16
)

// tables keeps the tables of the shapes that were used last.
type tables struct {
	byShape map[Shape]*Table
	cached  []*Table
	// recent holds the few that were made last.
	recent   []*Table
	regions  map[string]regions
	made     uint32
	uses     uint64
	refusals refusals
	allNodes bitset
	scratch  []byte
}

func (s *Session) openTables() {
	s.tables = tables{
		byShape: map[Shape]*Table{}, regions: map[string]regions{}, refusals: newRefusals(s.Space), allNodes: newBitset(len(s.Nodes)),
	}
	s.tables.allNodes.fill(len(s.Nodes))
}

func (s *Session) shapeOf(t *Task, mode Mode, nodes *NodeSet) Shape {
	rest := s.tables.scratch[:0]
	if t.Pod.Resized() || len(t.Pod.Attachments) > 0 {
		for _, amount := range t.Pod.Amounts {
			rest = append(rest, amount.String()...)
		}
	}
	for _, m := range s.plugins.shapers {
		rest = append(m.impl.AppendShape(rest, t), 0)
	}
	s.tables.scratch = rest
	return Shape{t.Pod.Spec, string(rest), mode, nodes}
}

// TableFor returns the table of t's shape. It is valid until the next call.
func (s *Session) TableFor(t *Task, mode Mode) *Table { return s.TableWithin(t, mode, nil) }

// TableWithin is [Session.TableFor] with rows for a set of nodes only. The pods
// on other nodes still count, as for affinity.
func (s *Session) TableWithin(t *Task, mode Mode, nodes *NodeSet) *Table {
	ts, shape := &s.tables, s.shapeOf(t, mode, nodes)
	table := ts.byShape[shape]
	if table == nil {
		table = s.spareTable()
		ts.byShape[shape] = table
	}
	if table.shape != shape || s.Options.Unshared {
		ts.made++
		table.reset(ts.made, shape, t)
		ts.recent = append(ts.recent[max(len(ts.recent)-recentTables+1, 0):], table)
	}
	ts.uses++
	table.lastUse = ts.uses
	return table
}

func (s *Session) spareTable() *Table {
	ts := &s.tables
	if len(ts.cached) < max(cachedRows/max(len(s.Nodes), 256), minCachedTables) {
		ts.cached = append(ts.cached, newTable(s))
		return ts.cached[len(ts.cached)-1]
	}
	oldest := slices.MinFunc(ts.cached, func(a, b *Table) int { return int(int64(a.lastUse - b.lastUse)) })
	delete(ts.byShape, oldest.shape)
	return oldest
}

// reset makes t the empty table of a shape, keeping its memory.
func (t *Table) reset(id uint32, shape Shape, task *Task) {
	*t = Table{s: t.s, id: id, shape: shape, task: task, demand: task.Pod.Demand, grid: t.grid}
	t.seen, t.regrouped, t.scope = len(t.s.changes), true, t.s.tables.allNodes
	if shape.nodes != nil {
		// The rows outside the set are never written, so the last shape's must go.
		t.scope = shape.nodes.members
		clear(t.ranking)
		clear(t.refused)
	}
	t.gatherRules(task)
	if shape.mode != Reclaiming && t.rejection == nil {
		t.gatherColumns(task)
	}
	t.inheritScores()
	for i := range t.fits {
		t.fits[i] = untested
	}
	clear(t.counts)
	clear(t.sound)
	copy(t.stale, t.scope)
	copy(t.unrecorded, t.scope)
}
