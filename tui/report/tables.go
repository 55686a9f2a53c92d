package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// tables writes the figures behind the causes.
func (p *page) tables(a *inspect.JobAnswer) {
	var tallies []*survey.Tally
	for i := range a.Causes {
		c := &a.Causes[i]
		for _, limit := range c.Limits {
			p.holders(c, limit)
		}
		if c.Nodes != nil && !slices.Contains(tallies, c.Nodes) {
			tallies = append(tallies, c.Nodes)
			p.nodes(c.Pod, c.Nodes)
		}
		p.spared(c)
	}
	p.placement(a)
}

func (p *page) holders(c *inspect.Cause, l inspect.Limit) {
	table := Table{Indent: "  ", Header: []string{"JOB", "QUEUE", "IN USE", "RESERVED", "STUCK ON"}, Right: []int{2, 3}}
	for _, h := range l.Holders {
		name := h.Job.Top().String()
		if h.Others > 0 {
			name = text.Count(h.Others, "other job")
		}
		addRow(&table, name, h.Queue, text.Amount(l.Resource, h.Held), text.Amount(l.Resource, h.Reserved), string(h.Stuck))
	}
	if c.Code == inspect.NamespaceQuota {
		table.Header[1] = ""
	}
	if !slices.ContainsFunc(l.Holders, func(h inspect.Holder) bool { return h.Stuck != "" }) {
		table.Header[4] = ""
	}
	p.section(fmt.Sprintf("Who holds %s (%s, limit %s)", l.Resource, c.Code, text.Amount(l.Resource, l.Bound)), &table)
}

func (p *page) nodes(pod *inspect.BlockedPod, tally *survey.Tally) {
	title := fmt.Sprintf("%s tested for pod %s", text.Count(tally.Total, "node"), pod.Name)
	if request := narrate.Request(pod.Request); request != "" {
		title += " (" + request + ")"
	}
	p.heading(title)
	rules := Table{Indent: "  ", Header: []string{"REFUSED", "BY THIS ALONE", "RULE"}, Right: []int{0, 1}}
	for _, rule := range tally.Rules {
		addRow(&rules, strconv.Itoa(rule.Nodes), strconv.Itoa(rule.Alone), withExamples(rule.Text, rule.Examples, rule.Nodes))
	}
	p.table(&rules)

	header := []string{"RESOURCE", "NEEDED", "FREE IN ALL", "MOST ON ONE", "LARGEST NODE"}
	room := Table{Indent: "  ", Header: header, Right: rightFrom(1, len(header))}
	for _, r := range tally.Room {
		if r.Largest == 0 {
			continue
		}
		amount := func(value float64) string { return text.Amount(r.Resource, value) }
		addRow(&room, string(r.Resource), amount(r.Wanted), amount(r.Free), amount(r.MostFree), amount(r.Largest))
	}
	p.section("", &room)
	if room.Len() > 0 && tally.Selected < tally.Total {
		p.hang("  ", fmt.Sprintf("(on the %s that it selects)", text.Count(tally.Selected, "node")))
	}

	nearest := Table{Indent: "  ", Header: []string{"NEAREST NODE", "REFUSED FOR"}}
	for _, miss := range tally.Nearest {
		addRow(&nearest, miss.Node, strings.Join(miss.Reasons, "; "))
	}
	p.section("", &nearest)
}

func (p *page) spared(c *inspect.Cause) {
	table := Table{Indent: "  ", Header: []string{"PODS", "SPARED BY", "RULE"}, Right: []int{0}}
	for _, s := range c.Spared {
		rule := withExamples(narrate.Code(s.Rule, ""), lists.Map(s.Examples, inspect.Object.String), s.Pods)
		addRow(&table, strconv.Itoa(s.Pods), cmp.Or(s.Plugin, c.Subject), rule)
	}
	p.section("Pods that "+c.Subject+" spares", &table)
}

// withExamples writes a rule and some of all that it applies to.
func withExamples(rule string, examples []string, all int) string {
	if all > len(examples) {
		examples = append(slices.Clip(examples), "...")
	}
	return rule + ": " + strings.Join(examples, ", ")
}

// maxPlacements bounds the table of pods and their nodes; JSON has them all.
const maxPlacements = 20

func (p *page) placement(a *inspect.JobAnswer) {
	title := "Placement"
	if a.Source.Rerun {
		title = "One possible placement"
	}
	table := Table{Indent: "  ", Header: []string{"POD", "NODE"}}
	for _, placed := range lists.First(a.Placement, maxPlacements) {
		addRow(&table, placed.Pod, placed.Node)
	}
	p.section(title, &table)
	if more := len(a.Placement) - table.Len(); more > 0 {
		p.hang("  ", fmt.Sprintf("and %d more; -o json lists them", more))
	}
}
