package report

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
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
			p.hang(p.label(stage), stage.Text)
		} else {
			p.causesAt(stage, a)
		}
	}
}

func (p *page) label(stage inspect.StageResult) string {
	marks := map[inspect.Status]string{
		inspect.Passed: p.Good("✓"), inspect.Blocked: p.Bad("✗"), inspect.Uncertain: p.Warn("?"), inspect.NotReached: p.Dim("·"),
	}
	return "  " + marks[stage.Status] + " " + pad(string(stage.Stage), stageWidth)
}

func (p *page) causesAt(stage inspect.StageResult, a *inspect.JobAnswer) {
	var causes []*inspect.Cause
	for i := range a.Causes {
		if a.Causes[i].Stage == stage.Stage {
			causes = append(causes, &a.Causes[i])
		}
	}
	label := p.label(stage)
	indent := pad("", ansi.StringWidth(label))
	said := map[string]bool{}
	for _, c := range shown(p, causes, maxStageCauses) {
		p.hangSafe(label, p.title(c, a))
		for _, fact := range p.facts(c, a) {
			if !said[fact] {
				p.hang(indent+"- ", fact)
			}
			said[fact] = true
		}
	}
	p.more(indent, len(causes), maxStageCauses)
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
	isVerdict := c == a.Root() && (a.State == inspect.Pending || a.State == inspect.Starting)
	if !isVerdict || len(c.Facts) == 0 {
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
	most := lists.First(tally.Rules, maxTallyRules+lists.OneIf(len(tally.Rules) == maxTallyRules+1))
	counts := lists.Map(most, func(r survey.RuleCount) string { return fmt.Sprintf("%s (%d)", r.Text, r.Nodes) })
	if more := len(tally.Rules) - len(counts); more > 0 {
		counts = append(counts, fmt.Sprintf("and for %d other reasons that -v lists", more))
	}
	return fmt.Sprintf("Nodes refused, of %d: %s", tally.Total, strings.Join(counts, ", "))
}
