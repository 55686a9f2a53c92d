package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// List is the waiting jobs, with their totals.
type List struct {
	Source inspect.Source `json:"source"`
	// Items has the job that has waited longest first.
	Items []*inspect.JobAnswer `json:"items"`
	// ByCause and ByBlocker count the jobs by their root causes, most first. A
	// job without a cause counts under its state.
	ByCause   []Total `json:"byCause"`
	ByBlocker []Total `json:"byBlocker"`
	// Unlisted, if set, says why jobs may wait that are not among the items.
	Unlisted []cluster.Doubt `json:"unlisted,omitempty"`
}

// Total counts the jobs that have something in common.
type Total struct {
	Name string `json:"name"`
	Jobs int    `json:"jobs"`
}

// NewList sorts and counts the answers.
func NewList(source inspect.Source, answers []*inspect.JobAnswer) *List {
	items := append([]*inspect.JobAnswer{}, answers...)
	slices.SortStableFunc(items, func(a, b *inspect.JobAnswer) int {
		if a.Since.IsZero() || b.Since.IsZero() {
			return b.Since.Compare(a.Since)
		}
		return a.Since.Compare(b.Since)
	})
	return &List{Source: source, Items: items, ByCause: totals(items, causeOf), ByBlocker: totals(items, blockerOf)}
}

func causeOf(a *inspect.JobAnswer) string {
	if root := a.Root(); root != nil {
		return string(root.Code)
	}
	return string(a.State)
}

func blockerOf(a *inspect.JobAnswer) string {
	if root := a.Root(); root != nil {
		return root.Blocker
	}
	return ""
}

func totals(items []*inspect.JobAnswer, nameOf func(*inspect.JobAnswer) string) []Total {
	counts := map[string]int{}
	for _, item := range items {
		counts[nameOf(item)]++
	}
	delete(counts, "")
	all := []Total{}
	for name, jobs := range counts {
		all = append(all, Total{name, jobs})
	}
	slices.SortFunc(all, func(a, b Total) int { return cmp.Or(b.Jobs-a.Jobs, cmp.Compare(a.Name, b.Name)) })
	return all
}

// maxTotals bounds the blockers of a brief list.
const maxTotals = 8

// Pending writes a line for each job of a list that is not empty, then the totals.
func Pending(w io.Writer, term Terminal, list *List, o Options) {
	p := newPage(w, term, o)
	table := Table{Header: []string{"JOB", "QUEUE", "AGE", "CAUSE", "BLOCKER"}, Cut: true}
	for _, a := range list.Items {
		table.Add(text.Safe(a.Job), text.Safe(cmp.Or(a.Queue, "-")), cmp.Or(ageAt(a.Source.Time, a.Since), "-"),
			p.state(a.State, causeOf(a)), text.Safe(cmp.Or(blockerOf(a), "-")))
	}
	// A script that reads the table needs the blocker whole.
	p.rows(&table, term, "  ", lists.Map(list.Items, func(a *inspect.JobAnswer) string { return a.Verdict }))
	p.totals(text.Count(len(list.Items), "waiting job")+", by cause", list.ByCause, len(list.ByCause))
	p.totals("By blocker", list.ByBlocker, maxTotals)
	p.notes(append(commonNotes(list), unlisted(list)...)...)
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

func (p *page) totals(title string, all []Total, limit int) {
	table := Table{Indent: "  ", Right: []int{0}}
	for _, total := range shown(p, all, limit) {
		addRow(&table, strconv.Itoa(total.Jobs), total.Name)
	}
	p.section(title, &table)
	p.more("  ", len(all), limit)
}

// commonNotes says what puts the list in doubt, each reason once.
func commonNotes(list *List) []string {
	source := list.Source
	source.Doubts = slices.DeleteFunc(slices.Clone(source.Doubts), func(d cluster.Doubt) bool { return slices.Contains(list.Unlisted, d) })
	notes := source.Caveats()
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
