package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A brief answer has so many fixes and, of any but the first, so many lines of commands.
const (
	maxFixes        = 3
	maxCommandLines = 2
)

var outcomeWords = map[inspect.FixOutcome]string{
	inspect.Runs: "runs", inspect.Partial: "its minimum runs", inspect.Admitted: "is admitted",
}

func (p *page) fixes(a *inspect.JobAnswer) {
	fixes := shown(p, a.Fixes, maxFixes)
	switch {
	case len(fixes) == 0:
		p.block()
	case slices.ContainsFunc(fixes, func(f inspect.Fix) bool { return !f.Verified }):
		p.heading("Fixes")
	default:
		p.heading("Fixes, each checked by running the session again")
	}
	for i, fix := range fixes {
		p.fix(i+1, fix)
	}
	indent := strings.Repeat(" ", 2*min(len(fixes), 1))
	if more := len(a.Fixes) - len(fixes); more > 0 {
		p.hang(indent, fmt.Sprintf("-v shows %d more.", more))
	}
	if p.Verbose && !a.Source.HandWritten && slices.ContainsFunc(fixes, hasCommand) {
		p.hang(indent, "A command fails if its object has changed since it was read; then ask again.")
	}
	if a.FixNote != "" {
		p.hang(indent, a.FixNote)
	}
}

func hasCommand(fix inspect.Fix) bool {
	return slices.ContainsFunc(fix.Commands, func(command string) bool { return !strings.HasPrefix(command, "#") })
}

// onlyOfNodes reports whether a fix changes nothing but nodes, which bring their DaemonSets' pods.
func onlyOfNodes(fix inspect.Fix) bool {
	others := lists.Filter(fix.Changes, func(c inspect.Change) bool { return c.Key().Kind != cluster.KindNode })
	return len(others) < len(fix.Changes) &&
		!slices.ContainsFunc(others, func(c inspect.Change) bool { return c.Key().Kind != cluster.KindPod || c.Op != simulation.OpCreate })
}

func (p *page) fix(number int, fix inspect.Fix) {
	outcome := p.Warn("not verified")
	if fix.Verified {
		outcome = p.Good(outcomeWords[fix.Outcome])
		if len(fix.Harm) == 0 {
			outcome += "; no other job is harmed"
		}
	}
	prefix := fmt.Sprintf("  %d. ", number)
	indent := pad("", len(prefix))
	p.hangSafe(prefix, text.Safe(fix.Summary)+" → "+outcome)
	for _, harm := range fix.Harm {
		p.hang(indent+p.Warn("Harm:")+" ", harm)
	}
	if lines := 1 + strings.Count(strings.Join(fix.Commands, "\n"), "\n"); !p.Verbose && number > 1 && lines > maxCommandLines {
		p.hangSafe(indent, p.Dim("-v shows how."))
		return
	}
	for _, note := range fix.Notes {
		p.hang(indent, note)
	}
	if slices.Equal(fix.Commands, []string{"# " + fix.Summary + "."}) || !p.Verbose && !hasCommand(fix) && onlyOfNodes(fix) {
		return // Its comment would only repeat the summary.
	}
	for _, command := range fix.Commands {
		p.command(indent+"  ", command)
	}
}

// command writes a command so that it can be pasted: never wrapped, and with a
// here-document as it is, since its end cannot be indented.
func (p *page) command(indent, command string) {
	inDocument := false
	for line := range strings.SplitSeq(text.SafeLines(command), "\n") {
		if inDocument {
			p.line(p.Accent(line))
			inDocument = line != "EOF"
		} else {
			p.line(indent + p.Accent(line))
			inDocument = strings.HasSuffix(strings.TrimSuffix(line, " &&"), "<<'EOF'")
		}
	}
}
