package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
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
	shortestBar = 8
	longestBar  = 40
)

// Queues writes the cluster's total, then the tree of queues with a bar for each resource that matters.
func Queues(w io.Writer, term Terminal, a *inspect.QueuesAnswer, o Options) {
	p := newPage(w, term, o)
	if len(a.Items) == 0 {
		if a.Source.IsUnread(cluster.KindQueue) {
			p.line("The queues were not read.")
		} else {
			p.line("No queue was found.")
		}
		p.remarks(a.Notes, a.Source)
		return
	}
	p.clusterTotal(a)
	p.block()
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
	if slices.ContainsFunc(busy, func(q inspect.QueueSummary) bool { return len(p.resourcesOf(q)) < len(q.Resources) }) {
		p.hangSafe("", p.Dim("-v shows every resource."))
	}
	p.remarks(a.Notes, a.Source)
}

func (p *page) resourcesOf(q inspect.QueueSummary) []inspect.QueueResource {
	return lists.Filter(q.Resources, func(r inspect.QueueResource) bool { return r.Matters || p.Verbose })
}

// clusterTotal writes what the nodes offer of CPU, memory, devices and whatever else has a bar.
func (p *page) clusterTotal(a *inspect.QueuesAnswer) {
	held, reserved, barred := map[corev1.ResourceName]float64{}, map[corev1.ResourceName]float64{}, map[corev1.ResourceName]bool{}
	for _, q := range a.Items {
		for _, r := range q.Resources {
			barred[r.Resource] = barred[r.Resource] || r.Matters || p.Verbose
			if q.Depth == 0 {
				held[r.Resource] += r.Held
				reserved[r.Resource] += r.Reserved
			}
		}
	}
	table := Table{Header: []string{"CLUSTER", "TOTAL", "HELD BY QUEUES", "RESERVED"}, Right: rightFrom(1, 4), Give: []Give{{0, longestLabel, true}}}
	for _, total := range a.Total {
		name := total.Name
		if total.Value > 0 && (barred[name] || inspect.IsDevice(name) || name == corev1.ResourceCPU || name == corev1.ResourceMemory) {
			addRow(&table, "  "+string(name), text.Amount(name, total.Value), text.Amount(name, held[name]), amountOrDash(name, reserved[name]))
		}
	}
	p.table(&table)
}

// queueBars writes queues whose top level is depth, and reports whether any has a bar.
func (p *page) queueBars(queues []inspect.QueueSummary, indent string, depth int) bool {
	var names []corev1.ResourceName
	for _, q := range queues {
		names = append(names, lists.Map(q.Resources, func(r inspect.QueueResource) corev1.ResourceName { return r.Resource })...)
	}
	slices.Sort(names)
	branches, short := branchesOf(queues, depth), shortNames(slices.Compact(names))
	layout := func(cells int) []string {
		table := Table{Indent: indent, Header: []string{"QUEUE", "", "HELD", "RESERVED", "DESERVED", "LIMIT"}, Right: rightFrom(2, 6)}
		for i, q := range queues {
			for _, r := range p.resourcesOf(q) {
				deserved := text.Amount(r.Resource, r.Deserved)
				if q.Plugin == "" {
					deserved = "-"
				}
				table.Add(p.Dim(branches[i].below)+"  "+labelOf(short[r.Resource]), p.bar(r, q.Plugin != "", cells),
					text.Amount(r.Resource, r.Held), amountOrDash(r.Resource, r.Reserved), deserved, limitOf(r))
			}
		}
		return strings.Split(table.Render(Terminal{Color: p.Color}), "\n")
	}
	cells := min(p.Width-ansi.StringWidth(layout(0)[0]), longestBar)
	lines := layout(cells * lists.OneIf(cells >= shortestBar))
	if len(lines) > 2 {
		p.line(lines[0])
	}
	rows := lines[1:]
	for i, q := range queues {
		p.queueTitle(q, indent, branches[i], short)
		for range p.resourcesOf(q) {
			p.line(rows[0])
			rows = rows[1:]
		}
	}
	return len(lines) > 2 && cells >= shortestBar
}

// queueTitle writes a queue's name and standing, and keeps the tree's lines whole where they wrap.
func (p *page) queueTitle(q inspect.QueueSummary, indent string, b branch, short map[corev1.ResourceName]corev1.ResourceName) {
	parts := p.standing(q, short)
	if b.tooDeep {
		parts = slices.Insert(parts, 0, "in "+elide(text.Safe(q.Parent), narrowest*2))
	}
	line := indent + p.Dim(b.own)
	line += p.Bold(elide(text.Safe(q.Queue), max(p.Width-ansi.StringWidth(line), narrowest))) + " "
	for i, part := range parts {
		if i < len(parts)-1 {
			part += ","
		}
		if ansi.StringWidth(line+" "+part) > p.Width {
			p.line(strings.TrimRight(line, " "))
			line = indent + p.Dim(b.below) + "   "
		}
		line += " " + part
	}
	p.line(line)
}

// A branch is the lines of the tree before a queue's name, and before its bars.
type branch struct {
	own, below string
	// tooDeep is set if the lines do not show the queue's parent.
	tooDeep bool
}

// deepestBranch is the level past which the tree is indented no further.
const deepestBranch = 7

func branchesOf(queues []inspect.QueueSummary, top int) []branch {
	branches := make([]branch, len(queues))
	// followed says, for each depth, whether a sibling is still to come.
	followed := map[int]bool{}
	for i, q := range slices.Backward(queues) {
		b := &branches[i]
		for depth := top + 1; depth <= min(q.Depth, top+deepestBranch); depth++ {
			own, below := "└ ", "  "
			if followed[depth] {
				own, below = "├ ", "│ "
			}
			b.own, b.below = b.below+own, b.below+below
		}
		if b.tooDeep = q.Depth > top+deepestBranch; b.tooDeep {
			b.own = b.below + "… "
			b.below += "  "
		} else if followed[q.Depth+1] {
			b.below += "│"
		}
		followed[q.Depth], followed[q.Depth+1] = true, false
	}
	return branches
}

func (p *page) standing(q inspect.QueueSummary, short map[corev1.ResourceName]corev1.ResourceName) (parts []string) {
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
	label := "guaranteed "
	for _, r := range q.Resources {
		if r.Guaranteed > 0 {
			parts, label = append(parts, label+text.Amount(r.Resource, r.Guaranteed)+" "+labelOf(short[r.Resource])), ""
		}
	}
	return parts
}

// bar draws an account against the cluster's total. Any amount gets a cell.
func (p *page) bar(r inspect.QueueResource, shared bool, cells int) string {
	if cells == 0 {
		return ""
	}
	if r.Total <= 0 {
		return p.Dim(truncate("none offered", cells))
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
