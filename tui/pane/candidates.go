package pane

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Candidates lists the pods that the Attempt at a step might have evicted, and
// who vetoed each.
func (p *Position) Candidates(attempt int) Rows {
	var candidates []trace.Candidate
	if detail, ok := p.Event(attempt).Detail.(*trace.Attempt); ok {
		candidates = detail.Candidates
	}
	evicted := map[string]bool{}
	for _, e := range p.Session.Session.Children(attempt) {
		evicted[e.Pod] = evicted[e.Pod] || e.Kind == trace.KindEvict
	}
	fate := func(c trace.Candidate) int {
		switch {
		case evicted[c.Pod]:
			return 0
		case c.Offered:
			return 1
		}
		return 2
	}
	labels := [...]draw.Line{(draw.Bad | draw.Strong).Text("evicted"), draw.Warn.Text("offered"), draw.Plain.Text("spared")}
	if p.Event(attempt).Outcome == trace.Reject {
		labels[0] = draw.Warn.Text("evicted, undone")
	}
	candidates = slices.SortedStableFunc(slices.Values(candidates), func(a, b trace.Candidate) int { return fate(a) - fate(b) })
	return Rows{
		Len:     len(candidates),
		Note:    Words(p.Session, attempt),
		Empty:   "No pod on this node was considered.",
		Columns: []draw.Column{Shrinking("POD", 20), Column("FATE"), Shrinking("VETOED BY", 24)},
		Cells: func(row int) []draw.Line {
			c := candidates[row]
			return []draw.Line{draw.Plain.Text(c.Pod), labels[fate(c)], draw.Plain.Text(strings.Join(vetoes(c), "; "))}
		},
		Key:    func(row int) string { return candidates[row].Pod + " " + strings.Join(vetoes(candidates[row]), " ") },
		Target: func(row int) Target { return Target{Kind: Pod, Name: candidates[row].Pod} },
		Footer: func(row int) []string {
			c := candidates[row]
			lines := vetoes(c)
			if c.Offered && len(lines) > 0 {
				lines = append(lines, "Offered all the same: a tier that offers nobody is passed over.")
			}
			return lines
		},
	}
}

func vetoes(c trace.Candidate) []string {
	words := make([]string, len(c.Vetoes))
	for i, veto := range c.Vetoes {
		words[i] = narrate.Veto(veto)
	}
	return words
}
