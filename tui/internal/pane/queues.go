package pane

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/internal/draw"
	"github.com/vcdebug/vcdebug/tui/internal/state"
)

// Queues lists the queues as bars: one for each resource or, if brief, only
// for the resource of which a queue has used the most.
func (p *Position) Queues(brief bool) Rows {
	queues, each := &p.State.Queues, len(p.State.Resources)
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
		Note:  draw.BarLegend,
		Columns: []draw.Column{
			Shrinking("QUEUE", 10), figure("SHARE"), Shrinking("", 6), Column(""), figure("HELD"), reserved, figure("DESERVED"), figure("LIMIT"),
		},
		Cells: func(row int) []draw.Line {
			queue := queues.At(row/each, p.Step)
			if brief {
				return p.queueCells(queue, p.fullest(queue.Now), true)
			}
			return p.queueCells(queue, p.State.Resources[row%each], row%each == 0)
		},
		Key:    func(row int) string { return queues.Name(row / each) },
		Target: func(row int) Target { return Target{Kind: Queue, Name: queues.Name(row / each)} },
		Mark:   func(row int) draw.Line { return changeMarkIf(row%each == 0 && queues.At(row/each, p.Step).Changed) },
		Follow: func() (int, bool) {
			row, changed := follow(queues, p.Step, p.Current().Queue)
			return row * each, changed
		},
	}
}

func (p *Position) anyReserved() bool {
	for row := range p.State.Queues.Len() {
		if account := p.State.Queues.At(row, p.Step).Now.Account; account != nil && p.amounts(account.Reserved) != none {
			return true
		}
	}
	return false
}

func (p *Position) fullest(queue state.Queue) corev1.ResourceName {
	fullest, most := corev1.ResourceCPU, 0.0
	for _, resource := range p.State.Resources {
		if queue.Account == nil {
			break
		}
		wanted := queue.Allocated.Of(resource) + queue.Account.Reserved.Of(resource)
		bound := queue.Account.Deserved.Of(resource)
		if bound == 0 {
			bound = queue.Account.Limit.Of(resource)
		}
		// Of two that tie, the later is the scarcer: a device rather than CPU.
		if used := wanted / bound; used > most || used == most && used > 0 && resource != corev1.ResourceMemory {
			fullest, most = resource, used
		}
	}
	return fullest
}

func (p *Position) queueCells(queue state.Value[state.Queue], resource corev1.ResourceName, first bool) []draw.Line {
	const barWidth = 12
	now, was, account := queue.Now, queue.Was, queue.Now.Account
	var name, shared, reserved draw.Line
	if first {
		indent := strings.Repeat(" ", len(p.State.Ancestors(queue.Name)))
		name, shared = subject(indent+queue.Name, queue.Name == p.Current().Queue), value(share(now), share(was))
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
		value(amount(now.Allocated, resource), amount(was.Allocated, resource)), reserved, value(deserved, deserved), value(limit, limit),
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
