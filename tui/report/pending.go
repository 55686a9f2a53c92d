package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// maxTotals bounds the causes, the blockers and the doubts that a brief list counts.
const maxTotals = 5

var actorWords = map[inspect.Actor]string{
	inspect.Owner: "the owner's to fix", inspect.Admin: "the admin's to fix", inspect.Nobody: "just waiting", inspect.Undecided: "not known",
}

// Pending writes the totals of a list that is not empty, then a line for each job, by who must act.
func Pending(w io.Writer, term Terminal, list *List, o Options) {
	p := newPage(w, term, o)
	var groups [][]*inspect.JobAnswer
	for _, actor := range inspect.Actors() {
		if group := lists.Filter(list.Items, func(a *inspect.JobAnswer) bool { return a.Actor == actor }); len(group) > 0 {
			groups = append(groups, group)
		}
	}
	asks := asksWriter(list.Request)
	p.hangSafe("", p.Bold(text.Count(len(list.Items), "job")+text.Agree(len(list.Items), " waits", " wait")))
	if len(list.Items) > 1 {
		table := Table{Indent: "  ", Right: []int{0}, Cut: true}
		for _, group := range groups {
			table.Add(strconv.Itoa(len(group)), actorWords[group[0].Actor], asks(requestOf(group)))
		}
		p.table(&table)
	}
	if len(list.Items) > 1 || len(list.ByBlocker) > 0 {
		p.totals(list, term.Width > 0)
	}
	p.notes(append(commonNotes(list), unlisted(list)...)...)

	lines := strings.Split(p.jobLines(slices.Concat(groups...), asks, term.Width > 0), "\n")
	header, lines := lines[0], lines[1:]
	for _, group := range groups {
		title := actorWords[group[0].Actor]
		p.heading(strings.ToUpper(title[:1]) + title[1:])
		p.line(header)
		for i, a := range group {
			p.line(lines[i])
			if p.Verbose {
				p.hang("  ", a.Verdict)
			}
		}
		lines = lines[len(group):]
	}
}

// jobLines lays out a header and a line for each job. Names are cut only to fit a screen: a script needs them whole.
func (p *page) jobLines(jobs []*inspect.JobAnswer, asks func(cluster.Resources) string, onScreen bool) string {
	table := Table{Header: []string{"JOB", "AGE", "CAUSE", "ASKS FOR"}, Give: []Give{{Column: 3, Least: 16}}}
	if p.Wide {
		table = Table{Header: []string{"JOB", "AGE", "CAUSE", "ASKS FOR", "PODS", "PRIORITY", "QUEUE", "BLOCKER"}, Right: []int{4, 5}}
	} else if onScreen {
		table.Give = append(table.Give, Give{Column: 0, Least: narrowest, Names: true})
	}
	for _, a := range jobs {
		cells := []string{text.Safe(a.Job), cmp.Or(ageAt(a.Source.Time, a.Since), "-"), p.state(a.State, CauseOf(a)), cmp.Or(asks(a.Request), "-")}
		if p.Wide {
			priority, placed := "-", a.Pods.Running+a.Pods.Starting
			if a.Priority != nil {
				priority = fmt.Sprint(*a.Priority)
			}
			cells = append(cells, fmt.Sprintf("%d/%d", placed, max(placed+a.Pods.Waiting, a.Pods.Minimum)), priority,
				text.Safe(cmp.Or(a.Queue, "-")), text.Safe(cmp.Or(blockerOf(a), "-")))
		}
		table.Add(cells...)
	}
	if p.Wide {
		return table.Render(Terminal{Color: p.Color})
	}
	return table.Render(p.Terminal)
}

// asksWriter returns what writes a part of all in few words, devices first, as in "8 gpu, 64 cpu, 512Gi".
func asksWriter(all cluster.Resources) func(cluster.Resources) string {
	names := lists.Map(all, func(a cluster.Amount) corev1.ResourceName { return a.Name })
	order := map[corev1.ResourceName]int{corev1.ResourceCPU: 1, corev1.ResourceMemory: 2}
	place := func(name corev1.ResourceName) int {
		return cmp.Or(order[name], 3*lists.OneIf(!inspect.IsDevice(name)))
	}
	short := shortNames(names)
	return func(request cluster.Resources) string {
		request = slices.SortedStableFunc(slices.Values(request), func(a, b cluster.Amount) int { return place(a.Name) - place(b.Name) })
		return strings.Join(lists.Map(request, func(a cluster.Amount) string {
			if a.Value >= 100 {
				a.Value = math.Round(a.Value) // Sums of thousandths of a core are noise.
			}
			if amount := text.Amount(a.Name, a.Value); a.Name == corev1.ResourceMemory && strings.HasSuffix(amount, "i") {
				return amount
			}
			return text.Safe(text.Amount(a.Name, a.Value) + " " + string(short[a.Name]))
		}), ", ")
	}
}

// totals writes the commonest causes beside the commonest blockers.
func (p *page) totals(list *List, onScreen bool) {
	column := func(all []Total) (cells [][]string) {
		limit := maxTotals + lists.OneIf(len(all) == maxTotals+1) // One more takes no more room than saying so.
		for _, total := range shown(p, all, limit) {
			cells = append(cells, []string{strconv.Itoa(total.Jobs), text.Safe(total.Name)})
		}
		if more := len(all) - len(cells); more > 0 {
			cells = append(cells, []string{"", p.Dim(fmt.Sprintf("%d more (-v)", more))})
		}
		return cells
	}
	causes, blockers := column(list.ByCause), column(list.ByBlocker)
	table := Table{Indent: "  ", Header: []string{"JOBS", "CAUSE", "  JOBS", "BLOCKER"}, Right: []int{0, 2}, Cut: onScreen && !p.Wide}
	if len(blockers) == 0 {
		table.Header = table.Header[:2]
	}
	for i := range max(len(causes), len(blockers)) {
		row := make([]string, len(table.Header))
		if i < len(causes) {
			copy(row, causes[i])
		}
		if i < len(blockers) {
			copy(row[2:], blockers[i])
		}
		table.Add(row...)
	}
	p.section("", &table)
}

// NonePending writes a message for an empty list, and why jobs may wait all the same.
func NonePending(w io.Writer, term Terminal, list *List, message string) {
	p := newPage(w, term, Options{})
	p.hang("", message)
	p.notes(unlisted(list)...)
}

func unlisted(list *List) []string {
	reasons := list.Source.Explain(list.Unlisted)
	return lists.Map(reasons, func(why string) string { return "The list is in doubt, and may lack jobs: " + why })
}

// commonNotes says what puts the list in doubt, each reason once.
func commonNotes(list *List) []string {
	source := list.Source
	source.Doubts = slices.DeleteFunc(slices.Clone(source.Doubts), func(d cluster.Doubt) bool { return slices.Contains(list.Unlisted, d) })
	notes := source.Caveats()
	if podless := len(lists.Filter(list.Items, func(a *inspect.JobAnswer) bool { return a.Podless && a.Actor == inspect.Nobody })); podless > 0 {
		notes = append(notes, fmt.Sprintf("Of the jobs that just wait, %d %s no pods or template yet, so a fault of those would not show.",
			podless, text.Agree(podless, "has", "have")))
	}
	doubts := totals(list.Items, func(a *inspect.JobAnswer) string {
		// Those that hold for every job have been said.
		if a.DoubtIsCommon {
			return ""
		}
		return a.Doubt
	})
	for _, doubt := range lists.First(doubts, maxTotals) {
		notes = append(notes, fmt.Sprintf("The answer for %s is in doubt: %s.", text.Count(doubt.Jobs, "job"), doubt.Name))
	}
	return notes
}
