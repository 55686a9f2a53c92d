package pane

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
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
		Empty:   "No pod on this node was considered.",
		Columns: []draw.Column{Shrinking("POD", 20), Column("FATE"), Wrapping("VETOED BY", 24)},
		Key: func(row int) string {
			return candidates[row].Pod + " " + strings.Join(lists.Map(candidates[row].Vetoes, narrate.Veto), " ")
		},
		Row: func(row int) Row {
			c := candidates[row]
			vetoes := lists.Map(c.Vetoes, narrate.Veto)
			cells := []draw.Line{draw.Plain.Text(c.Pod), labels[fate(c)], draw.Plain.Text(strings.Join(vetoes, "; "))}
			if c.Offered && len(vetoes) > 0 {
				vetoes = append(vetoes, "Offered all the same: a tier that offers nobody is passed over.")
			}
			return Row{Cells: cells, target: Target{Kind: Pod, Name: c.Pod}, footer: vetoes}
		},
		note: Words(p.Session, attempt),
	}
}
