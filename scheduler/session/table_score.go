package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

func (t *Table) gatherColumns(task *Task) {
	for _, m := range t.s.plugins.nodeOrder {
		for _, column := range m.impl.Columns(task) {
			name := m.name
			if column.Part != "" {
				name += "/" + column.Part
			}
			t.columns, t.names = append(t.columns, column), append(t.names, name)
			follower, follows := column.Scorer.(Follower)
			if follows {
				t.scoreFollowers = append(t.scoreFollowers, follower)
			}
			normalizer, normalizes := column.Scorer.(Normalizer)
			if normalizes {
				t.normalizers = append(t.normalizers, normalizer)
			}
			runner, runs := column.Scorer.(ScriptRunner)
			if runs {
				t.runners = append(t.runners, runner)
			}
			t.moving = append(t.moving, follows || normalizes || runs)
		}
	}
}

// inheritScores starts t with the scores of the latest table that has the same.
// Pods that differ only in their volumes, or in whom they spread from, have
// a table each, and then need not score every node each.
func (t *Table) inheritScores() {
	nodes := len(t.s.Nodes)
	t.scores = slices.Grow(t.scores[:0], nodes*len(t.columns))[:nodes*len(t.columns)]
	t.unscored.fill(nodes)
	if len(t.columns) == 0 || t.s.Options.Unshared {
		return
	}
	for _, other := range slices.Backward(t.s.tables.recent) {
		if other == t || !t.scoresLike(other) {
			continue
		}
		copy(t.scores, other.scores)
		copy(t.totals, other.totals)
		copy(t.unscored, other.unscored)
		for _, change := range t.s.changes[other.seen:] {
			t.unscored.set(change.Node.ID, true)
		}
		return
	}
}

// scoresLike reports whether two tables agree in all but their moving columns.
func (t *Table) scoresLike(other *Table) bool {
	if !slices.Equal(t.moving, other.moving) {
		return false
	}
	for i, own := range t.columns {
		theirs := other.columns[i]
		scorer, ok := own.Scorer.(Comparable)
		if !t.moving[i] && (!ok || own.Weight != theirs.Weight || own.Late != theirs.Late || !scorer.Equal(theirs.Scorer)) {
			return false
		}
	}
	return true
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

// rank brings the scores of the stale rows up to date, and with them the ranking.
func (t *Table) rank() {
	anyMoving := slices.Contains(t.moving, true)
	for id := range t.stale.all() {
		fit := t.fits[id]
		if fit.Refused() {
			*t.ranking.leaf(id) = contender{}
			continue
		}
		if anyMoving || t.unscored.has(id) {
			t.score(id)
		}
		*t.ranking.leaf(id) = contender{total: t.totals[id], ties: 1, class: int8(fit - untested)}
	}
	t.ranking.settle(t.stale)
}

func (t *Table) score(id int32) {
	n, row, whole, changed := t.s.Nodes[id], t.row(id), t.unscored.has(id), len(t.runners) > 0
	var early, subtotal, late float64
	for i := range t.columns {
		column := &t.columns[i]
		if whole || t.moving[i] {
			// The conversion keeps a fused multiply-add from changing the last bit on some processors.
			score := float64(column.Weight * column.Scorer.Score(n))
			if row[i] != score {
				row[i], changed = score, true
			}
		}
		switch {
		case column.Late:
			late += row[i]
		case column.Subtotalled:
			subtotal += row[i]
		default:
			early, subtotal = early+subtotal+row[i], 0
		}
	}
	if changed {
		t.unrecorded.set(id, true)
	}
	t.totals[id] = early + subtotal + late
	t.unscored.set(id, false)
}
