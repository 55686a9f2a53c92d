package report

import (
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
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
	for _, c := range some {
		p.cause(label, indent, c, a)
	}
	if more := len(causes) - len(some); more > 0 {
		p.hang(indent, fmt.Sprintf("and %d more; -v lists them", more))
	}
	if tally := causes[0].Nodes; tally != nil && len(tally.Rules) > 1 && !p.Verbose {
		p.hang(indent, tallyLine(tally))
	}
}

// cause writes a cause's code, the headline unless the verdict has it, and its facts.
func (p *page) cause(label, indent string, c *inspect.Cause, a *inspect.JobAnswer) {
	code, facts := p.Bold(string(c.Code)), c.Facts
	if c != a.Root() {
		code, facts = string(c.Code), shown(p, facts, maxLaterFacts)
		if c.Next {
			code = "next, " + code
		}
	}
	if c.Headline != a.Verdict {
		code += ": " + text.Safe(c.Headline)
	}
	p.hangSafe(label, code)
	for _, fact := range facts {
		p.hang(indent+"- ", fact)
	}
}

// tallyLine counts each rule on its own, so a node can be in several counts.
func tallyLine(tally *inspect.NodeTally) string {
	var counts []string
	for _, rule := range tally.Rules[:min(len(tally.Rules), maxTallyRules)] {
		counts = append(counts, fmt.Sprintf("%s (%d)", rule.Text, rule.Nodes))
	}
	if more := len(tally.Rules) - len(counts); more > 0 {
		counts = append(counts, text.Count(more, "more rule"))
	}
	return fmt.Sprintf("Refusals among %s: %s", text.Count(tally.Total, "node"), strings.Join(counts, "; "))
}
