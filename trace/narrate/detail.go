package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Detail returns what [Event] leaves out of event i, a fact to a line, with
// subordinate lines indented. The table of nodes is [trace.Session.Table]'s.
func Detail(s *trace.Session, i int) []string {
	return lists.Map(slices.Concat(verdicts(&s.Events[i]), detailLines(s, i), derivedLines(s, i)), text.Safe)
}

func verdicts(e *trace.Event) (lines []string) {
	switch e.Kind {
	case trace.KindQueue, trace.KindTurn, trace.KindTask:
		switch {
		case len(e.Verdicts) == 0:
			return []string{"what put it first was not recorded"}
		case e.Verdicts[0].Code == trace.CodeAlone:
			return nil
		case e.Verdicts[0].Plugin == "":
			return []string{Answer(e.Verdicts[0])}
		}
		return []string{e.Verdicts[0].Plugin + " ranks it ahead of " + cmp.Or(e.Verdicts[0].Subject, "the next in line")}
	case trace.KindAsk:
		if len(e.Verdicts) == 0 && e.Outcome != trace.Unknown {
			return []string{"no plugin answers " + e.Point.String() + ", so the default applies"}
		}
	}
	for _, v := range e.Verdicts {
		line := Answer(v)
		switch victims := e.Point == trace.PointPreemptable || e.Point == trace.PointReclaimable; {
		case victims && v.Outcome == trace.Permit:
			line = "offers victims"
		case victims && v.Outcome == trace.Reject && v.Code != "":
			line = "offers none; for the first, " + line
		case v.Code != "" && v.Outcome == trace.Reject:
			line = "rejects: " + line
		case v.Outcome == trace.NotAsked:
			line = "was " + line
		}
		if v.Plugin != "" {
			line = fmt.Sprintf("%s (tier %d) %s", v.Plugin, v.Tier, line)
		}
		lines = append(lines, line)
		for _, figure := range figures(e.Point, v) {
			lines = append(lines, "  "+figure)
		}
	}
	return lines
}

func detailLines(s *trace.Session, i int) []string {
	switch e := &s.Events[i]; d := e.Detail.(type) {
	case *trace.Open:
		return []string{"actions: " + strings.Join(d.Actions, ", "), "the nodes offer " + resources(d.Total)}
	case *trace.Registration:
		return []string{"answers " + cmp.Or(join(d.Points, trace.Point.String, ", "), "no question")}
	case *trace.Warning:
		if d.Message != "" {
			return []string{Code(d.Code, d.Subject)}
		}
	case *trace.ShareRound:
		return grants(d)
	case *trace.QueueState:
		return accounts(d)
	case *trace.Task:
		if d.Role != "" {
			return []string{"role " + d.Role}
		}
	case *trace.Filter:
		return refusals(s, d)
	case *trace.Choice:
		return lead(s, i, d)
	case *trace.Step:
		return step(e, d)
	case *trace.Statement:
		return append(otherFailures(s, i), lists.Map(d.Operations, operation)...)
	case *trace.Attempt:
		return lists.Map(d.Candidates, func(c trace.Candidate) string { return c.Pod + " " + candidate(c) })
	}
	return nil
}

func grants(r *trace.ShareRound) (lines []string) {
	for _, g := range r.Grants {
		line := fmt.Sprintf("%s, weight %d of %d, deserves %s", g.Queue, g.Weight, r.Weights, resources(g.Deserved))
		if g.Satisfied {
			line += "; satisfied"
		}
		lines = append(lines, line)
		if !slices.Equal(g.Offered, g.Deserved) {
			lines = append(lines, "  by weight alone: "+resources(g.Offered))
		}
	}
	return lines
}

func accounts(q *trace.QueueState) (lines []string) {
	if q.Plugin == "" {
		lines = append(lines, "no plugin limits queues")
	}
	if q.Parent != "" {
		lines = append(lines, "parent "+q.Parent)
	}
	for _, account := range []struct {
		name    string
		amounts cluster.Resources
	}{
		{"holds", q.Allocated}, {"requests", q.Request}, {"reserved", q.Reserved}, {"elastic", q.Elastic},
		{"guaranteed", q.Guarantee}, {"deserves", q.Deserved}, {"limit", q.Limit},
	} {
		if words := resources(account.amounts); words != resources(nil) || account.name == "holds" {
			lines = append(lines, account.name+" "+words)
		}
	}
	return lines
}

func refusals(s *trace.Session, f *trace.Filter) (lines []string) {
	tallies := slices.Clone(f.Refused)
	slices.SortStableFunc(tallies, func(a, b trace.Tally) int { return cmp.Compare(b.Nodes, a.Nodes) })
	for _, tally := range tallies {
		lines = append(lines, text.Count(tally.Nodes, "node")+": "+Refusal(s.Refusals[tally.Refusal]))
	}
	switch f.Scope {
	case trace.ScopeBest:
		lines = append(lines, "abridged: only the best rows were recorded")
	case trace.ScopeSeen:
		lines = append(lines, "only the rows that the capture could read are known")
	}
	return lines
}

// FilterOf returns the index of the Filter event behind event i, which is a
// later step of the same task, or -1.
func FilterOf(s *trace.Session, i int) int {
	for at := i; at >= 0 && s.Events[at].Depth >= s.Events[i].Depth; at-- {
		if _, ok := s.Events[at].Detail.(*trace.Filter); ok {
			return at
		}
	}
	return -1
}

// lead sets the chosen node's scores against those of the next best.
func lead(s *trace.Session, i int, c *trace.Choice) []string {
	filter := FilterOf(s, i)
	if c.Unscored || filter < 0 {
		return nil
	}
	table := s.Table(filter)
	var winner, next *trace.Row
	for at := range table.Rows {
		switch row := &table.Rows[at]; {
		case len(row.Scores) == 0:
		case row.Node == s.Events[i].Node:
			winner = row
		case next == nil || row.Total > next.Total:
			next = row
		}
	}
	if winner == nil || next == nil {
		return nil
	}
	rival := "next best"
	if next.Total > winner.Total && c.Volcano != nil {
		rival = "the best"
	}
	lines := []string{fmt.Sprintf("%s is %s with %s", rival, next.Node, text.Number(next.Total))}
	for at, scorer := range table.Scorers {
		if ours, theirs := winner.Scores[at], next.Scores[at]; ours != theirs {
			lines = append(lines, fmt.Sprintf("  %s %s against %s", scorer, text.Number(ours), text.Number(theirs)))
		}
	}
	return lines
}

func step(e *trace.Event, s *trace.Step) []string {
	verb := "takes "
	if e.Kind == trace.KindEvict {
		verb = "frees "
	}
	lines := []string{verb + Request(s.Request)}
	if s.Share > 0 {
		lines = append(lines, "queue "+e.Queue+" is then at "+text.Number(100*s.Share)+"% of its share")
	}
	return lines
}

func operation(op trace.Operation) string {
	if op.Kind == trace.KindEvict {
		return "evict " + op.Pod + " from " + op.Node
	}
	return op.Kind.String() + " " + op.Pod + " on " + op.Node
}

// candidate says whether a pod was offered as a victim, and who objected.
func candidate(c trace.Candidate) string {
	vetoes := join(c.Vetoes, Veto, "; ")
	switch {
	case c.Offered && vetoes != "":
		return "is offered, overruling " + vetoes
	case c.Offered:
		return "is offered"
	case vetoes == "":
		return "is spared"
	}
	return "is spared; " + vetoes
}

// Script returns a script's result on a node, and below it what it printed.
func Script(node string, run trace.ScriptRun) []string {
	outcome := fmt.Sprint("returns ", run.Result)
	if run.Error != "" {
		outcome = "fails, and scores 0: " + run.Error
	}
	lines := []string{text.Safe("script " + run.Script + " on " + node + " " + outcome)}
	for _, printed := range run.Console {
		lines = append(lines, "  > "+text.Safe(printed))
	}
	return lines
}
