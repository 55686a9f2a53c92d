package pane

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Nodes lists each node's idle, releasing and pipelined room.
func (p *Position) Nodes() Rows {
	nodes := &p.State.Nodes
	columns := []draw.Column{Shrinking("NODE", 12)}
	for _, resource := range p.State.Resources {
		columns = append(columns, figure(strings.ToUpper(p.shortName(resource))))
	}
	return Rows{
		Len:     nodes.Len(),
		Empty:   "The session knows no node.",
		Note:    "idle / allocatable",
		Columns: append(columns, Shrinking("RELEASING", 9), Shrinking("PIPELINED", 9)),
		Cells:   p.nodeCells,
		Key:     nodes.Name,
		Target:  func(row int) Target { return Target{Kind: Node, Name: nodes.Name(row)} },
		Mark:    func(row int) draw.Line { return changeMarkIf(nodes.At(row, p.Step).Changed) },
		Follow:  func() (int, bool) { return follow(nodes, p.Step, p.Current().Node) },
	}
}

func (p *Position) nodeCells(row int) []draw.Line {
	node := p.State.Nodes.At(row, p.Step)
	now, was := node.Now, node.Was
	cells := []draw.Line{subject(node.Name, node.Name == p.Current().Node)}
	if !now.Known {
		return append(cells, draw.Dim.Text(unknown))
	}
	for _, resource := range p.State.Resources {
		if now.Allocatable.Of(resource) == 0 && now.Idle.Of(resource) == 0 {
			cells = append(cells, draw.Dim.Text(none))
			continue
		}
		cells = append(cells, draw.Join(
			value(amount(now.Idle, resource), amount(was.Idle, resource)),
			draw.Dim.Text(" / "+amount(now.Allocatable, resource)),
		))
	}
	return append(cells,
		value(p.amounts(now.Releasing), p.amounts(was.Releasing)),
		value(p.amounts(now.Pipelined), p.amounts(was.Pipelined)),
	)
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
