package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// briefRanking bounds the nodes that a brief answer compares.
const briefRanking = 3

// choice writes why a pod got its node.
func (p *page) choice(a *inspect.PodAnswer) {
	c := a.Choice
	if c == nil {
		return
	}
	title, lead := choiceWords(a)
	p.heading(title)
	p.hang("  ", lead+" "+c.Reason+".")
	nodes := p.compared(a)
	p.scores(c, nodes)
	p.formula(c.Formula)
	p.scripts(nodes)
	p.block()
	for _, r := range shown(p, c.Refused, maxNamed) {
		names := text.List(r.Examples, 0)
		if r.Nodes > len(r.Examples) {
			names = text.Count(r.Nodes, "node")
		}
		p.hang("  Ruled out  ", names+": "+r.Reason)
	}
	if more := len(c.Refused) - len(shown(p, c.Refused, maxNamed)); more > 0 {
		p.hang("  ", "and others for "+text.Count(more, "more reason")+"; -v lists them")
	}
	for _, note := range c.Notes {
		p.hang("  ", note)
	}
}

func choiceWords(a *inspect.PodAnswer) (title, lead string) {
	c := a.Choice
	switch c.Evidence {
	case inspect.Reconstructed:
		const unrecorded = "Its placement was not recorded. Placed again in the cluster as it is now, it "
		if c.Node == a.Node {
			return "Why " + a.Node + ", as far as can be told", unrecorded + "can get the same node:"
		}
		return "Why it got " + a.Node + " is not known", unrecorded + "gets " + c.Node + " instead:"
	case inspect.Shadowed:
		return shadowWords(a)
	case inspect.Rerun:
		if c.Session != 0 {
			return "Why " + c.Node + ", one possible placement", "The simulation chose it" + when(c.Moment, a.Source.Time) + ":"
		}
		return "Why " + c.Node + ", one possible placement", "In the re-run"
	}
	return "Why " + c.Node, "It was chosen" + when(c.Moment, a.Source.Time) + ":"
}

// shadowWords never lets a shadow's choice pass for what happened.
func shadowWords(a *inspect.PodAnswer) (title, lead string) {
	c, v := a.Choice, a.Choice.Volcano
	at := when(c.Moment, a.Source.Time)
	if v == nil {
		title, lead = "Why the shadow chose "+c.Node, "It was chosen"+at+", and not applied:"
		if a.Node != "" && a.Node != c.Node {
			lead = "Volcano bound the pod to " + a.Node + ". The shadow chose " + c.Node + at + ", and did not apply that:"
		}
		return title, lead
	}
	title, lead = "Why "+v.Node+", by the shadow's account", "Volcano bound it to "+v.Node+". On the cluster as it was just before, the shadow"
	switch {
	case v.Shadow == v.Node:
		return title, lead + " chose the same" + at + ":"
	case c.Node == v.Node:
		return title, lead + " would have taken " + v.Shadow + at + ", but " + v.Node + " is as good:"
	}
	return "Volcano chose " + v.Node + ", where the shadow would not", lead + " would have taken " + c.Node + at + ":"
}

// compared returns the nodes to show: the best, and the one that the pod is on.
func (p *page) compared(a *inspect.PodAnswer) (nodes []inspect.ScoredNode) {
	for place, n := range a.Choice.Ranking {
		if p.Verbose || place < briefRanking || n.Node == a.Node || a.Choice.Volcano != nil && n.Node == a.Choice.Volcano.Node {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// scores writes a row for each scorer, and as many nodes side by side as fit.
func (p *page) scores(c *inspect.NodeChoice, nodes []inspect.ScoredNode) {
	if len(nodes) < 2 {
		return
	}
	var rows []int
	var alike []string
	labels := 0
	for i, scorer := range c.Scorers {
		switch differs := slices.ContainsFunc(nodes, func(n inspect.ScoredNode) bool { return n.Scores[i] != nodes[0].Scores[i] }); {
		case differs || p.Verbose:
			rows, labels = append(rows, i), max(labels, ansi.StringWidth(scorer))
		case nodes[0].Scores[i] != 0:
			alike = append(alike, scorer)
		}
	}
	const sameLabel = "the same on each"
	for rest := nodes; len(rest) > 0; {
		some := fitting(rest, p.Width-2-max(labels, len(sameLabel)))
		rest = rest[len(some):]
		table := Table{Indent: "  ", Header: []string{""}, Right: rightFrom(1, len(some)+1)}
		row := func(label string, score func(inspect.ScoredNode) float64) {
			scores := lists.Map(some, func(n inspect.ScoredNode) string { return text.Number(score(n)) })
			addRow(&table, append([]string{label}, scores...)...)
		}
		for _, n := range some {
			table.Header = append(table.Header, text.Safe(n.Node))
		}
		for _, i := range rows {
			row(c.Scorers[i], func(n inspect.ScoredNode) float64 { return n.Scores[i] })
		}
		if len(alike) > 0 {
			row(sameLabel, func(n inspect.ScoredNode) float64 { return sumExcept(n.Scores, rows) })
		}
		row("total", func(n inspect.ScoredNode) float64 { return n.Total })
		p.section("", &table)
	}
	if c.Scored > len(nodes) {
		p.hangSafe("  ", p.Dim(fmt.Sprintf("These are %d of the %d nodes scored.", len(nodes), c.Scored)))
	}
}

// fitting returns the first nodes whose columns fit in width, and at least one.
func fitting(nodes []inspect.ScoredNode, width int) []inspect.ScoredNode {
	for i, n := range nodes {
		width -= 2 + max(ansi.StringWidth(text.Safe(n.Node)), len(text.Number(n.Total))+3)
		if width < 0 && i > 0 {
			return nodes[:i]
		}
	}
	return nodes
}

func sumExcept(scores []float64, columns []int) (sum float64) {
	for i, score := range scores {
		if !slices.Contains(columns, i) {
			sum += score
		}
	}
	return sum
}

// briefConsole bounds the lines of one script's output in a brief answer.
const briefConsole = 4

func (p *page) scripts(nodes []inspect.ScoredNode) {
	p.block()
	for _, n := range nodes {
		for _, run := range n.Scripts {
			outcome := "returned " + strconv.Itoa(int(run.Result))
			if run.Error != "" {
				outcome = p.Bad("failed") + ", and scored 0: " + text.Safe(run.Error)
			}
			p.hangSafe("  ", fmt.Sprintf("On %s, script %s %s", text.Safe(n.Node), text.Safe(run.Script), outcome))
			for _, printed := range shown(p, run.Console, briefConsole) {
				p.hang("    > ", printed)
			}
			if more := len(run.Console) - len(shown(p, run.Console, briefConsole)); more > 0 {
				p.hang("    ", "and "+text.Count(more, "more line")+"; -v shows them")
			}
		}
	}
}
