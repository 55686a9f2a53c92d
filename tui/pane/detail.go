package pane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// A statement can hold thousands of operations, which the other panes list.
const maxFacts, maxChanges = 200, 12

// Detail writes the current step in words and numbers, then what it changed.
func (p *Position) Detail(width int) []draw.Line {
	if !p.Has(p.Step) {
		return nil
	}
	lines := draw.Strong.Wrap(Words(p.Session, p.Step), width)
	facts := slices.Concat(p.refusals(), p.groupName(), narrate.Detail(p.Session.Session, p.Step))
	for _, fact := range abridge(facts, maxFacts) {
		lines = append(lines, draw.Plain.Wrap(fact, width)...)
	}
	for _, change := range p.changes() {
		for i, line := range draw.Plain.Wrap(change, width-2) {
			lines = append(lines, draw.Join(changeMarkIf(i == 0).Fit(2), line))
		}
	}
	return slices.Concat(lines, p.bestNodes(width), p.functions(width))
}

func abridge(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
}

func (p *Position) groupName() []string {
	if e := p.Current(); e.Kind == trace.KindTurn && p.Owner(e.Job) != e.Job {
		return []string{"its PodGroup is " + e.Job}
	}
	return nil
}

// refusals lists the operations of a Commit that the API server then refused.
func (p *Position) refusals() (lines []string) {
	if statement, ok := p.Current().Detail.(*trace.Statement); ok && p.Current().Kind == trace.KindCommit {
		for _, op := range statement.Operations {
			if result := p.Results[op.Pod]; result.Error != "" {
				lines = append(lines, "later, the "+narrate.Result(result))
			}
		}
	}
	return lines
}

func (p *Position) changes() []string {
	// The first account of a queue is no change, and the last is listed in full.
	if p.Current().Kind == trace.KindQueueState {
		return nil
	}
	return slices.Concat(
		changesOf(&p.State.Jobs, p.Step, p.jobChange),
		changesOf(&p.State.Nodes, p.Step, p.nodeChange),
		changesOf(&p.State.Queues, p.Step, p.queueChange),
	)
}

func changesOf[T any](table *state.Table[T], step int, word func(state.Value[T]) string) (lines []string) {
	rows := table.Changed(step)
	for _, row := range lists.First(rows, maxChanges) {
		if line := word(table.At(row, step)); line != "" {
			lines = append(lines, line)
		}
	}
	if len(rows) > maxChanges {
		lines = append(lines, fmt.Sprintf("and %d more", len(rows)-maxChanges))
	}
	return lines
}

// A difference collects the parts of an object that a step changed.
type difference []string

func (d *difference) add(name, was, now string) {
	if was != now {
		*d = append(*d, fmt.Sprintf("%s %s → %s", name, was, now))
	}
}

func (d difference) of(subject string, shown bool) string {
	if len(d) == 0 {
		return ""
	}
	if !shown {
		subject += ", by the captured steps alone"
	}
	return subject + ": " + strings.Join(d, ", ")
}

func (p *Position) jobChange(job state.Value[state.Job]) string {
	var d difference
	d.add("phase", phase(job.Was), phase(job.Now))
	for status := range job.Now.Pods {
		if job.Now.Known {
			d.add(taskstatus.Status(status).String(), fmt.Sprint(job.Was.Pods[status]), fmt.Sprint(job.Now.Pods[status]))
		}
	}
	return d.of("job "+p.Owner(job.Name), p.State.Shows(job.Name, p.Step))
}

func (p *Position) nodeChange(node state.Value[state.Node]) string {
	if !node.Now.Known {
		return "node " + node.Name + ": room unknown"
	}
	var d difference
	for _, resource := range p.State.Resources {
		name := p.shortName(resource)
		d.add("idle "+name, amount(node.Was.Idle, resource), amount(node.Now.Idle, resource))
		d.add("releasing "+name, amount(node.Was.Releasing, resource), amount(node.Now.Releasing, resource))
		d.add("pipelined "+name, amount(node.Was.Pipelined, resource), amount(node.Now.Pipelined, resource))
	}
	return d.of("node "+node.Name, p.State.ShowsNodes(p.Step))
}

func (p *Position) queueChange(queue state.Value[state.Queue]) string {
	if queue.Now.Account == nil {
		return ""
	}
	var d difference
	d.add("share", share(queue.Was), share(queue.Now))
	for _, resource := range p.State.Resources {
		d.add(p.shortName(resource), amount(queue.Was.Allocated, resource), amount(queue.Now.Allocated, resource))
	}
	return d.of("queue "+queue.Name, p.State.ShowsQueues(p.Step))
}

func (p *Position) bestNodes(width int) []draw.Line {
	const shown = 5
	kind := p.Current().Kind
	filter, winner := p.Placement()
	if filter < 0 || kind != trace.KindFilter && kind != trace.KindScore && kind != trace.KindChoice {
		return nil
	}
	if kind != trace.KindChoice {
		winner = ""
	}
	table := p.Session.Session.Table(filter)
	if table == nil || len(table.Rows) == 0 {
		return nil
	}
	lines, _ := p.Scores(table, winner).Draw(width, shown+1, false)
	if tested := tested(p.Event(filter).Detail.(*trace.Filter)); tested > shown {
		lines = append(lines, draw.Dim.Textf("  t shows the table of all %s", text.Count(tested, "node")))
	}
	return lines
}

// Placement returns the Filter of the task that the current step is part of,
// or -1, and the node that was chosen, if any.
func (p *Position) Placement() (filter int, winner string) {
	if !p.Has(p.Step) {
		return -1, ""
	}
	task := p.Enclosing(p.Step, trace.KindTask)
	if task < 0 {
		return -1, ""
	}
	// A nominated node that fails is followed by a Filter of all nodes.
	filter = -1
	for _, i := range p.Parts(task) {
		switch e := p.Event(i); {
		case e.Kind == trace.KindFilter && filter == p.Step:
			return filter, ""
		case e.Kind == trace.KindFilter:
			filter = i
		case e.Kind == trace.KindChoice, e.Kind == trace.KindAttempt && e.Outcome == trace.Permit:
			winner = e.Node
		}
	}
	return filter, winner
}

// tested counts the nodes that f tested, recorded or not.
func tested(f *trace.Filter) int32 {
	nodes := f.Idle + f.Later
	for _, tally := range f.Refused {
		nodes += tally.Nodes
	}
	return nodes
}
