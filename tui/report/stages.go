package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// maxStageCauses bounds the causes at one stage of a brief answer.
const maxStageCauses = 3

const stageWidth = len("podgroup") + 2

func (p *page) stages(a *inspect.JobAnswer) {
	p.block()
	for _, stage := range a.Stages {
		switch {
		case stage.Text == "":
			p.causesAt(stage, a)
		// That a job got as far as it did shows in where it stops.
		case p.Verbose || stage.Stage == inspect.StageNodes || stage.Status == inspect.Uncertain:
			p.hang(p.label(stage), stage.Text)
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
	label := p.label(stage)
	indent := pad("", ansi.StringWidth(label))
	said, written := map[string]bool{}, 0
	var omitted []string
	for i := range a.Causes {
		c := &a.Causes[i]
		switch brief := !p.Verbose && i > 0; {
		case c.Stage != stage.Stage || brief && (c.Follows || c.Fence() && written > 0):
			continue
		case brief && (c.Incidental() && written > 0 || written == maxStageCauses):
			omitted = lists.AppendNew(omitted, string(c.Code))
			continue
		}
		written++
		p.hangSafe(label, p.title(c, a))
		for _, fact := range p.facts(c, a) {
			if !said[fact] {
				p.hang(indent+"- ", fact)
			}
			said[fact] = true
		}
	}
	if len(omitted) > 0 {
		p.hangSafe(indent, p.Dim("-v adds lesser causes: "+strings.Join(omitted, ", ")))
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
	isVerdict := c == a.Root() && (a.State == inspect.Pending || a.State == inspect.Starting || c.Ended())
	if !isVerdict || len(c.Facts) == 0 {
		title += ": " + text.Safe(c.Headline)
	}
	return title
}

// facts leaves a brief answer, beside the root cause, a limit's sum and holders and the first fact of anything else.
func (p *page) facts(c *inspect.Cause, a *inspect.JobAnswer) []string {
	if c == a.Root() {
		return c.Facts
	}
	return shown(p, c.Facts, 1+lists.OneIf(len(c.Limits) > 0))
}
