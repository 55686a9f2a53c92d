package pane

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Nodes lists each node's idle, releasing and pipelined room.
func (p *Position) Nodes() Rows {
	nodes := &p.State.Nodes
	columns := []draw.Column{Shrinking("NODE", 12), {}}
	for _, resource := range p.State.NodeResources {
		columns = append(columns, figure(strings.ToUpper(p.shortName(resource))))
	}
	if p.State.Promises {
		columns = append(columns, Shrinking("RELEASING", 9), Shrinking("PIPELINED", 9))
	}
	return Rows{
		Len:     nodes.Len(),
		Empty:   "The session knows no node.",
		Columns: columns,
		Key:     func(row int) string { return nodes.Name(row) + " " + nodes.At(row, p.Step).Now.Fault },
		Row: func(row int) Row {
			node := nodes.At(row, p.Step)
			mark := changeMarkIf(node.Changed)
			if node.Now.Fault != "" && !node.Changed {
				mark = draw.Bad.Text("✗")
			}
			return Row{Cells: p.nodeCells(node), target: Target{Kind: Node, Name: node.Name}, mark: mark}
		},
		marked: true,
		note:   p.legend("idle / allocatable"),
		follow: func() (int, bool) { return follow(nodes, p.Step, p.Current().Node) },
	}
}

func (p *Position) nodeCells(node state.Value[state.Node]) []draw.Line {
	now, was := node.Now, node.Was
	cells := []draw.Line{subject(node.Name, node.Name == p.Current().Node), draw.If(now.Fault != "", draw.Bad.Text(now.Fault))}
	if now.Fault != "" {
		cells[0] = cells[0].Muted()
	}
	if now.LeftOut {
		return []draw.Line{cells[0], draw.Bad.Text(leftOut)}
	}
	if !now.Known {
		return append(cells, draw.Dim.Text(unknown))
	}
	shown := p.State.ShowsNodes(p.Step)
	for _, resource := range p.State.NodeResources {
		if now.Allocatable.Of(resource) == 0 && now.Idle.Of(resource) == 0 {
			cells = append(cells, draw.Dim.Text(none))
			continue
		}
		idle := lastSeen(value(amount(now.Idle, resource), amount(was.Idle, resource)), shown)
		if now.Fault != "" {
			idle = draw.Join(draw.Dim.Text("("), idle.Muted(), draw.Dim.Text(")"))
		}
		cells = append(cells, draw.Join(idle, draw.Dim.Text(" / "+amount(now.Allocatable, resource))))
	}
	if !p.State.Promises {
		return cells
	}
	return append(cells,
		lastSeen(value(p.amounts(now.Releasing), p.amounts(was.Releasing)), shown),
		lastSeen(value(p.amounts(now.Pipelined), p.amounts(was.Pipelined)), shown),
	)
}

// lastSeen marks a figure that steps which the record does not show may have changed.
func lastSeen(figure draw.Line, shown bool) draw.Line {
	if shown {
		return figure
	}
	return draw.Join(figure.Muted(), draw.Warn.Text("?"))
}

// legend adds the mark of lastSeen to a pane's note, if any step has it.
func (p *Position) legend(note string) string {
	if p.State.Blind("") == state.Never {
		return note
	}
	return strings.TrimSpace(note + "  ? steps not captured")
}

const leftOut = "left out by the scheduler's --node-selector"

// nodeAt returns a node as of the step, or the zero one if the session lacks it.
func (p *Position) nodeAt(name string) state.Node {
	if row := p.State.Nodes.Row(name); row >= 0 {
		return p.State.Nodes.At(row, p.Step).Now
	}
	return state.Node{}
}

func amount(r cluster.Resources, resource corev1.ResourceName) string {
	return text.Amount(resource, r.Of(resource))
}

// amounts writes resources as briefly as a cell needs. Only memory has a
// unit that names it.
func (p *Position) amounts(r cluster.Resources) string {
	var parts []string
	for _, resource := range p.State.Resources {
		switch {
		case r.Of(resource) == 0:
		case resource == corev1.ResourceMemory:
			parts = append(parts, amount(r, resource))
		default:
			parts = append(parts, amount(r, resource)+" "+p.shortName(resource))
		}
	}
	if pods := int(r.Of(corev1.ResourcePods)); len(parts) == 0 && pods > 0 {
		return text.Count(pods, "pod")
	}
	return cmp.Or(strings.Join(parts, ", "), none)
}

// Jobs lists each job's phase and its pods by status.
func (p *Position) Jobs() Rows {
	jobs := &p.State.Jobs
	return Rows{
		Len:     jobs.Len(),
		Empty:   "The session knows no job.",
		Columns: []draw.Column{Shrinking("JOB", 16), optional("QUEUE"), Column("PHASE"), figure("MIN"), Shrinking("PODS", 28)},
		Key:     func(row int) string { return jobs.Name(row) + " " + p.Owner(jobs.Name(row)) },
		Row:     p.jobRow,
		note:    p.legend(""),
		marked:  true,
		follow: func() (int, bool) {
			row, _ := follow(jobs, p.Step, p.Current().Job)
			for _, row := range jobs.Changed(p.Step) {
				if changedJob(jobs.At(row, p.Step)) {
					return row, true
				}
			}
			return row, false
		},
	}
}

func changedJob(job state.Value[state.Job]) bool { return job.Now != job.Was }

func (p *Position) jobRow(row int) Row {
	job := p.State.Jobs.At(row, p.Step)
	shown := p.State.Shows(job.Name, p.Step)
	minimum, pods := draw.Dim.Text(unknown), draw.Dim.Text(unknown)
	if job.Now.Known {
		minimum, pods = steady(count(job.Now.Minimum)), lastSeen(podCounts(job), shown)
	}
	name := subject(p.Owner(job.Name), job.Name == p.Current().Job)
	return Row{
		Cells:  []draw.Line{name, draw.Plain.Text(job.Now.Queue), lastSeen(value(phase(job.Now), phase(job.Was)), shown), minimum, pods},
		target: Target{Kind: Job, Name: job.Name}, mark: changeMarkIf(changedJob(job)),
	}
}

func phase(job state.Job) string { return cmp.Or(string(job.Phase), none) }

func podCounts(job state.Value[state.Job]) draw.Line {
	var counts []draw.Line
	for status, n := range job.Now.Pods {
		if name := taskstatus.Status(status); n > 0 {
			counts = append(counts, value(fmt.Sprint(n, " ", name), fmt.Sprint(job.Was.Pods[status], " ", name)))
		}
	}
	if len(counts) == 0 {
		return draw.Dim.Text("none")
	}
	return draw.Separated(draw.Plain.Text(", "), counts...)
}

// Pods lists where each pod of a job stands.
func (p *Position) Pods() Rows {
	pods := &p.State.Pods
	return Rows{
		Len:     pods.Len(),
		Empty:   "No job has a pod in this session.",
		Columns: []draw.Column{Shrinking("POD", 20), Column("STATUS"), Shrinking("NODE", 12), optional("JOB")},
		Key:     pods.Name,
		Row:     p.podRow,
		note:    p.legend(""),
		marked:  true,
		follow:  func() (int, bool) { return follow(pods, p.Step, p.Current().Pod) },
	}
}

func (p *Position) podRow(row int) Row {
	pod := p.State.Pods.At(row, p.Step)
	status := lastSeen(value(pod.Now.Status.String(), pod.Was.Status.String()), p.State.Shows(pod.Now.Job, p.Step))
	if p.Results[pod.Name].Error != "" && !p.Has(p.Step) {
		status = draw.Bad.Text("refused")
	}
	node := value(cmp.Or(pod.Now.Node, none), cmp.Or(pod.Was.Node, none))
	return Row{
		Cells:  []draw.Line{subject(pod.Name, pod.Name == p.Current().Pod), status, node, draw.Dim.Text(p.Owner(pod.Now.Job))},
		target: Target{Kind: Pod, Name: pod.Name}, mark: changeMarkIf(pod.Changed),
	}
}
