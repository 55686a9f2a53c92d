package pane

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Queues lists the queues as bars: one for each resource or, if brief, only
// for the resource of which a queue has used the most.
func (p *Position) Queues(brief bool) Rows {
	queues, resources := &p.State.Queues, p.QueueResources()
	each := len(resources)
	if brief {
		each = 1
	}
	// Reservations are recorded when a session opens and closes, and not between.
	var reserved draw.Column
	if !p.Has(p.Step) && p.anyReserved() {
		reserved = figure("RESERVED")
	}
	return Rows{
		Len:   queues.Len() * each,
		Empty: "The session knows no queue.",
		Columns: []draw.Column{
			Shrinking("QUEUE", 10), figure("SHARE"), Shrinking("", 6), Column(""), figure("HELD"), reserved, figure("DESERVED"), figure("LIMIT"),
		},
		Key: func(row int) string { return queues.Name(row / each) },
		Row: func(row int) Row {
			queue, resource, first := queues.At(row/each, p.Step), resources[row%each], row%each == 0
			if brief {
				resource = p.fullest(queue.Now)
			}
			cells := p.queueCells(queue, resource, first)
			return Row{Cells: cells, target: Target{Kind: Queue, Name: queue.Name}, mark: changeMarkIf(first && queue.Changed)}
		},
		marked: true,
		note:   p.legend(draw.BarLegend),
		follow: func() (int, bool) {
			row, changed := follow(queues, p.Step, p.Current().Queue)
			return row * each, changed
		},
	}
}

// QueueResources lists the resources that get a bar. Pods do only where their
// number sets a queue's share.
func (p *Position) QueueResources() []corev1.ResourceName {
	for row := range p.State.Queues.Len() {
		if p.fullest(p.State.Queues.At(row, p.Step).Now) == corev1.ResourcePods {
			return append(slices.Clip(p.State.Resources), corev1.ResourcePods)
		}
	}
	return p.State.Resources
}

func (p *Position) anyReserved() bool {
	for row := range p.State.Queues.Len() {
		if account := p.State.Queues.At(row, p.Step).Now.Account; account != nil && p.amounts(account.Reserved) != none {
			return true
		}
	}
	return false
}

// fullest returns the resource that sets a queue's share or, if it holds
// nothing, the one that it has reserved the most of.
func (p *Position) fullest(queue state.Queue) corev1.ResourceName {
	if queue.Account == nil {
		return p.State.Resources[0]
	}
	// Of two that tie the later wins, so a device does over CPU, and CPU over memory.
	resources := []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceMemory, corev1.ResourceCPU}
	for _, resource := range p.State.Resources {
		resources = lists.AppendNew(resources, resource)
	}
	for _, wanted := range [...]cluster.Resources{queue.Allocated, queue.Account.Reserved} {
		fullest, most := corev1.ResourceCPU, 0.0
		for _, resource := range resources {
			bound := cmp.Or(queue.Account.Deserved.Of(resource), queue.Account.Limit.Of(resource))
			if used := wanted.Of(resource) / bound; bound > 0 && used > 0 && used >= most {
				fullest, most = resource, used
			}
		}
		if most > 0 {
			return fullest
		}
	}
	return p.State.Resources[0]
}

func (p *Position) queueCells(queue state.Value[state.Queue], resource corev1.ResourceName, first bool) []draw.Line {
	const barWidth = 12
	now, was, account := queue.Now, queue.Was, queue.Now.Account
	var name, shared, reserved draw.Line
	shown := p.State.ShowsQueues(p.Step)
	if first {
		indent := strings.Repeat(" ", len(p.State.Ancestors(queue.Name)))
		name, shared = subject(indent+queue.Name, queue.Name == p.Current().Queue), lastSeen(value(share(now), share(was)), shown || math.IsNaN(now.Share))
	}
	if account == nil {
		if !first {
			return nil
		}
		return []draw.Line{name, draw.Dim.Text("no share recorded")}
	}
	if first && now.Skipped {
		shared = draw.Warn.Text("overused")
	}
	if !p.Has(p.Step) && account.Reserved.Of(resource) > 0 {
		reserved = draw.Plain.Text(amount(account.Reserved, resource))
	}
	gauge := draw.Gauge{Held: now.Allocated.Of(resource), Deserved: account.Deserved.Of(resource), Limit: account.Limit.Of(resource)}
	deserved, limit := amount(account.Deserved, resource), amount(account.Limit, resource)
	if account.Plugin == "" {
		deserved, limit = none, none
	}
	return []draw.Line{
		name, shared, draw.Dim.Text(p.shortName(resource)), gauge.Bar(barWidth),
		lastSeen(value(amount(now.Allocated, resource), amount(was.Allocated, resource)), shown), reserved, steady(deserved), steady(limit),
	}
}

func share(queue state.Queue) string {
	switch {
	case queue.Account == nil || queue.Account.Plugin == "":
		return none
	case math.IsNaN(queue.Share):
		return "?"
	}
	return text.Number(queue.Share)
}
