package report

import (
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/text"
)

// What a brief answer keeps: causes at one stage, facts of a cause that is not
// the root, and rules in a tally of the nodes.
const (
	maxStageCauses = 3
	maxLaterFacts  = 2
	maxTallyRules  = 4
)

const stageWidth = len("podgroup") + 2

func (p *page) stages(a *inspect.JobAnswer) {
	p.block()
	for _, stage := range a.Stages {
		if stage.Text != "" {
			p.hang(p.label(stage.Stage, stage.Status), stage.Text)
		} else {
			p.causesAt(stage, a)
		}
	}
}

func (p *page) label(stage inspect.Stage, status inspect.Status) string {
	mark := p.Dim("·")
	switch status {
	case inspect.Passed:
		mark = p.Good("✓")
	case inspect.Blocked:
		mark = p.Bad("✗")
	case inspect.Uncertain:
		mark = p.Warn("?")
	case inspect.NotReached:
	}
	return "  " + mark + " " + text.Pad(string(stage), stageWidth)
}

func (p *page) causesAt(stage inspect.StageResult, a *inspect.JobAnswer) {
	var causes []*inspect.Cause
	for i := range a.Causes {
		if a.Causes[i].Stage == stage.Stage {
			causes = append(causes, &a.Causes[i])
		}
	}
	label := p.label(stage.Stage, stage.Status)
	indent := text.Pad("", text.Width(label))
	some := shown(p, causes, maxStageCauses)
	said := map[string]bool{}
	for _, c := range some {
		p.hangSafe(label, p.title(c, a))
		for _, fact := range p.facts(c, a) {
			if !said[fact] {
				p.hang(indent+"- ", fact)
			}
			said[fact] = true
		}
	}
	if more := len(causes) - len(some); more > 0 {
		p.hang(indent, fmt.Sprintf("and %d more; -v lists them", more))
	}
	if tally := causes[0].Nodes; tally != nil && len(tally.Rules) > 1 && tally.Total > 1 && !p.Verbose {
		p.hang(indent, tallyLine(tally))
	}
}

// title is a cause's code, with its headline unless the verdict stands for that.
func (p *page) title(c *inspect.Cause, a *inspect.JobAnswer) string {
	title := string(c.Code)
	switch {
	case c == a.Root():
		title = p.Bold(title)
	case c.Next:
		title = "next, " + title
	}
	if c.Headline != a.Verdict || len(c.Facts) == 0 {
		title += ": " + text.Safe(c.Headline)
	}
	return title
}

func (p *page) facts(c *inspect.Cause, a *inspect.JobAnswer) []string {
	switch {
	case c == a.Root():
		return c.Facts
	case c.Follows:
		return shown(p, c.Facts, 0)
	}
	return shown(p, c.Facts, maxLaterFacts)
}

// tallyLine counts each rule on its own, so a node can be in several counts.
func tallyLine(tally *survey.Tally) string {
	var counts []string
	for _, rule := range tally.Rules[:min(len(tally.Rules), maxTallyRules)] {
		counts = append(counts, fmt.Sprintf("%s (%d)", rule.Text, rule.Nodes))
	}
	if more := len(tally.Rules) - len(counts); more > 0 {
		counts = append(counts, text.Count(more, "more rule"))
	}
	return fmt.Sprintf("Nodes refused, of %d: %s", tally.Total, strings.Join(counts, ", "))
}
