package session

import "github.com/vcdebug/vcdebug/trace"

// Decline returns, and records, why an older release leaves a task waiting although n
// was chosen for it, if it does. No fit error remains, and no other node is tried.
func (t *Table) Decline(n *Node) trace.Code {
	var code trace.Code
	switch {
	case t.s.Profile.NeedsScoreAboveMinusOne && t.count(t.scored) > 1 && t.ranking.best().total <= -1:
		code = trace.CodeScoresTooLow
	case len(t.late) > 0 && t.fitsNow(n) && t.refusesLate(n):
		code = trace.CodeVolumeElsewhere
	default:
		return ""
	}
	t.s.Skip(code, n.Name())
	return code
}

func (t *Table) refusesLate(n *Node) bool {
	for _, rule := range t.late {
		if len(rule.Refuse(n, t.reasons[:0])) > 0 {
			return true
		}
	}
	return false
}
