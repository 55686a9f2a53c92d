package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
)

// The cells of a bar, whose whole length is the cluster.
const (
	cellHeld     = "█"
	cellBorrowed = "▓"
	cellDeserved = "▒"
	cellAllowed  = "░"
	cellBeyond   = "·"
)

// The least and the most cells of a bar.
const (
	shortestBar = 10
	longestBar  = 40
)

// Queues writes the tree of queues, with a bar for each of their resources.
func Queues(w io.Writer, term Terminal, a *inspect.QueuesAnswer, o Options) {
	p := newPage(w, term, o)
	if len(a.Items) == 0 {
		p.line("No queue was found.")
		p.remarks(a.Notes, a.Source)
		return
	}
	// In a flat list, the queues with nothing to show share a line.
	flat := !slices.ContainsFunc(a.Items, func(q inspect.QueueSummary) bool { return q.Depth > 0 })
	var busy []inspect.QueueSummary
	var idle []string
	for _, q := range a.Items {
		if flat && q.Jobs == 0 && len(q.Resources) == 0 && q.State == vcscheduling.QueueStateOpen {
			idle = append(idle, q.Queue)
		} else {
			busy = append(busy, q)
		}
	}
	barred := p.queueBars(busy, "", 0)
	p.block()
	if len(idle) > 0 {
		p.hang("Without jobs: ", strings.Join(idle, ", "))
	}
	if barred {
		p.hangSafe("", p.Dim(fmt.Sprintf("A bar is the whole cluster: %s held, %s borrowed, %s deserved, %s up to the limit.",
			cellHeld, cellBorrowed, cellDeserved, cellAllowed)))
	}
	p.remarks(a.Notes, a.Source)
}

// queueBars writes queues whose top level is depth, and reports whether any has a bar.
func (p *page) queueBars(queues []inspect.QueueSummary, indent string, depth int) bool {
	branches := branchesOf(queues, depth)
	layout := func(cells int) []string {
		table := Table{Indent: indent, Header: []string{"QUEUE", "", "HELD", "RESERVED", "DESERVED", "LIMIT"}, Right: rightFrom(2, 6)}
		for i, q := range queues {
			for _, r := range q.Resources {
				deserved := text.Amount(r.Resource, r.Deserved)
				if q.Plugin == "" {
					deserved = "-"
				}
				table.Add(p.Dim(branches[i].below)+"  "+labelOf(r.Resource), p.bar(r, q.Plugin != "", cells),
					text.Amount(r.Resource, r.Held), amountOrDash(r.Resource, r.Reserved), deserved, limitOf(r))
			}
		}
		return strings.Split(table.Render(Terminal{Color: p.Color}), "\n")
	}
	lines := layout(min(max(p.Width-ansi.StringWidth(layout(0)[0]), shortestBar), longestBar))
	barred := len(lines) > 2
	if barred {
		p.line(lines[0])
	}
	lines = lines[1:]
	for i, q := range queues {
		p.hangSafe(indent+p.Dim(branches[i].own)+p.Bold(text.Safe(q.Queue))+"  ", p.standing(q))
		for range q.Resources {
			p.line(lines[0])
			lines = lines[1:]
		}
	}
	return barred
}

// A branch is the lines of the tree before a queue's name, and before its bars.
type branch struct{ own, below string }

func branchesOf(queues []inspect.QueueSummary, top int) []branch {
	branches := make([]branch, len(queues))
	// followed says, for each depth, whether a sibling is still to come.
	followed := map[int]bool{}
	for i, q := range slices.Backward(queues) {
		b := &branches[i]
		for depth := top + 1; depth <= q.Depth; depth++ {
			own, below := "└ ", "  "
			if followed[depth] {
				own, below = "├ ", "│ "
			}
			b.own, b.below = b.below+own, b.below+below
		}
		if followed[q.Depth+1] {
			b.below += "│"
		}
		followed[q.Depth], followed[q.Depth+1] = true, false
	}
	return branches
}

func (p *page) standing(q inspect.QueueSummary) string {
	var parts []string
	if q.State != vcscheduling.QueueStateOpen {
		parts = append(parts, p.Bad(text.Safe(cmp.Or(string(q.State), "no state"))))
	}
	if q.Weighted {
		parts = append(parts, fmt.Sprint("weight ", q.Weight))
	}
	if q.Priority != 0 {
		parts = append(parts, fmt.Sprint("priority ", q.Priority))
	}
	parts = append(parts, text.Count(q.Jobs, "job"))
	if q.WaitingJobs > 0 {
		parts = append(parts, p.Warn(fmt.Sprint(q.WaitingJobs, " waiting")))
	}
	if q.Skipped {
		parts = append(parts, p.Bad("skipped as overused"))
	}
	var guaranteed []string
	for _, r := range q.Resources {
		if r.Guaranteed > 0 {
			guaranteed = append(guaranteed, text.Safe(cluster.Amount{Name: r.Resource, Value: r.Guaranteed}.String()))
		}
	}
	if len(guaranteed) > 0 {
		parts = append(parts, "guaranteed "+text.List(guaranteed, 0))
	}
	return strings.Join(parts, ", ")
}

// bar draws an account against the cluster's total. Any amount gets a cell.
func (p *page) bar(r inspect.QueueResource, shared bool, cells int) string {
	if r.Total <= 0 {
		return p.Dim(truncate("none in the cluster", cells))
	}
	upTo := func(value float64) int {
		if value <= 0 {
			return 0
		}
		return min(max(int(math.Round(min(value/r.Total, 1)*float64(cells))), 1), cells)
	}
	deserved, limit := r.Deserved, r.Total
	if !shared {
		deserved = r.Held
	}
	if r.Limit != nil {
		limit = *r.Limit
	}
	var bar strings.Builder
	drawn := 0
	for _, part := range []struct {
		cell  string
		end   int
		style func(string) string
	}{
		{cellHeld, upTo(min(r.Held, deserved)), p.Good}, {cellBorrowed, upTo(r.Held), p.Warn},
		{cellDeserved, upTo(deserved), p.Accent}, {cellAllowed, upTo(limit), p.Dim}, {cellBeyond, cells, p.Dim},
	} {
		bar.WriteString(part.style(strings.Repeat(part.cell, max(part.end-drawn, 0))))
		drawn = max(drawn, part.end)
	}
	return bar.String()
}
