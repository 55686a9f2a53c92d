package derive

import (
	"math"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// tolerance covers the order in which floats were added.
const tolerance = 1e-6

// tied reports whether the re-run's step, a choice or an attempt, might as well have taken another node.
// It follows only a pod's first choice, and only those attempts that evict.
func tied(again *trace.Session, step int, node string) bool {
	e, filter := &again.Events[step], step
	for filter >= 0 && again.Events[filter].Kind != trace.KindFilter {
		filter--
	}
	if e.Kind != trace.KindChoice && e.Kind != trace.KindAttempt || filter < 0 {
		return false
	}
	rows := again.Table(filter).Rows
	other, found := lists.Find(rows, func(r trace.Row) bool { return r.Node == node })
	own, _ := lists.Find(rows, func(r trace.Row) bool { return r.Node == e.Node })
	outscores := func(r trace.Row) bool { return r.Total > other.Total+tolerance }
	return found && other.Fit == own.Fit && (math.Abs(other.Total-own.Total) < tolerance || !slices.ContainsFunc(rows, outscores) && e.Kind == trace.KindChoice)
}

// account words what a queue holds and deserves, which is as exact as it need be.
func account(e *trace.Event) string {
	state, ok := e.Detail.(*trace.QueueState)
	if !ok {
		return ""
	}
	shown := func(r cluster.Resources) string {
		r = lists.Filter(r, func(a cluster.Amount) bool { return a.Value != 0 && !math.IsInf(a.Value, 1) })
		slices.SortFunc(r, func(a, b cluster.Amount) int { return strings.Compare(string(a.Name), string(b.Name)) })
		return r.String()
	}
	return text.Safe("queue " + e.Queue + " holds " + shown(state.Allocated) + " and deserves " + shown(state.Deserved))
}

// partsOf returns the re-run's scores for a captured table's rows, as [trace.Rows] holds
// them, if all have the captured total. Else it may return the first row that differs.
func partsOf(pod string, ours, theirs *trace.Table) (parts []float64, alike bool, differs *trace.Departure) {
	fitting := func(t *trace.Table) int {
		return len(lists.Filter(t.Rows, func(r trace.Row) bool { return !r.Fit.Refused() }))
	}
	differ := func(node, captured, rerun string) *trace.Departure {
		about := "for " + pod + ", " + node + " "
		return &trace.Departure{Captured: text.Safe(about + captured), Rerun: text.Safe(about + rerun)}
	}
	// Some scores are relative to the other nodes, so those of a sample may rightly differ.
	sampled, alike := fitting(ours) < fitting(theirs), true
	for _, row := range ours.Rows {
		at, found := slices.BinarySearchFunc(theirs.Rows, row.Node, func(r trace.Row, node string) int { return strings.Compare(r.Node, node) })
		if !found {
			alike = false
			continue
		}
		twin := theirs.Rows[at]
		switch scoredAlike := len(row.Scores) == 0 || len(twin.Scores) > 0 && math.Abs(row.Total-twin.Total) < tolerance; {
		case row.Fit.Refused() != twin.Fit.Refused() || !row.Fit.Refused() && row.Fit != twin.Fit:
			return nil, false, differ(row.Node, narrate.Fit(row), narrate.Fit(twin))
		case !scoredAlike && !sampled && (len(twin.Scores) > 0 || row.Total != 0):
			return nil, false, differ(row.Node, "scores "+text.Number(row.Total), "scores "+text.Number(twin.Total))
		case !scoredAlike:
			alike = false
		case len(row.Scores) > 0:
			parts = append(parts, twin.Scores...)
		case !row.Fit.Refused():
			parts = append(parts, make([]float64, len(theirs.Scorers))...)
		}
	}
	return parts, alike, nil
}
