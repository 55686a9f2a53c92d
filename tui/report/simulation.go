package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// The most lines of a simulated session, and names in a line, unless verbose.
const (
	maxSessionLines = 12
	maxNamesInLine  = 4
)

// Simulation writes what each session did, and how the run ended.
func Simulation(w io.Writer, term Terminal, run *rerun.Simulation, o Options) {
	p := newPage(w, term, o)
	for i := range run.Sessions {
		p.line(p.Bold(fmt.Sprint("Session ", i+1)))
		p.simulated(&run.Sessions[i])
	}
	p.block()
	switch ran := text.Count(len(run.Sessions), "session"); {
	case run.Settled:
		p.hang("", "Settled: another session would change nothing.")
	case run.GaveUp:
		p.hang(p.Warn("Not settled:")+" ", "decisions still change after "+ran+"; --sessions runs more.")
	default:
		p.hang("", "Stopped after "+ran+", before the cluster settled.")
	}
	if len(run.Waiting) > 0 {
		p.hang("Still waiting: ", text.List(run.Waiting, len(shown(p, run.Waiting, maxNamesInLine))))
	}
	for _, unseen := range shown(p, run.Unseen, maxNamesInLine) {
		p.hang("No PodGroup: ", unseen)
	}
	for _, denial := range shown(p, run.Denials, maxNamesInLine) {
		p.hang("Not created: ", fmt.Sprintf("%s of %s: %s", text.Count(denial.Pods, "pod"), denial.Owner, denial.Reason))
	}
	for _, caveat := range run.Source.Caveats() {
		p.hang("", caveat)
	}
	for _, warning := range run.Warnings {
		p.hang(p.Warn("Warning:")+" ", warning)
	}
}

func (p *page) simulated(s *rerun.Session) {
	if len(s.ByJob) == 0 {
		p.line(p.Dim("  no decisions"))
		return
	}
	table, listed := Table{Indent: "  "}, shown(p, s.ByJob, maxSessionLines)
	for _, d := range listed {
		if d.Phase != "" {
			addRow(&table, d.Job, "becomes "+string(d.Phase))
			continue
		}
		addRow(&table, d.Job, podsWords(rerun.Fate{State: d.State}, d.Nodes, maxNamesInLine))
		for i, pod := range d.Pods {
			if p.Verbose || s.Scores[pod] != nil {
				_, name := cluster.SplitName(pod)
				table.Add("", p.Dim(text.Safe(name+": "+p.scoreWords(d.Nodes[i], s.Scores[pod]))))
			}
		}
	}
	if more := len(s.ByJob) - len(listed); more > 0 {
		all := fmt.Sprintf("in all %s and %s; -v lists them", text.Count(len(s.Binds), "bind"), text.Count(len(s.Evictions), "eviction"))
		table.Add(p.Dim(fmt.Sprintf("and %d more", more)), p.Dim(all))
	}
	p.table(&table)
}

// scoreWords gives the chosen node and, if nodes were scored, the runners-up.
func (p *page) scoreWords(chosen string, scores map[string]float64) string {
	if len(scores) == 0 {
		return chosen
	}
	scored := func(node string) string { return node + " " + text.Number(scores[node]) }
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(scores)), func(node string) bool { return node == chosen })
	if len(others) == 0 {
		return scored(chosen)
	}
	slices.SortStableFunc(others, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return scored(chosen) + "; " + text.List(lists.Map(others, scored), len(shown(p, others, 2)))
}
