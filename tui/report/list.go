package report

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
)

// List is the waiting jobs, with their totals.
type List struct {
	Source inspect.Source `json:"source"`
	// Items has the job that has waited longest first, unless it is sorted again.
	Items []*inspect.JobAnswer `json:"items"`
	// ByCause and ByBlocker count the jobs by their root causes, most first. A
	// job without a cause counts under its state.
	ByCause   []Total `json:"byCause"`
	ByBlocker []Total `json:"byBlocker"`
	// ByActor counts them by who must act, and Request sums what they ask for.
	ByActor []Total           `json:"byActor"`
	Request cluster.Resources `json:"request,omitempty"`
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
	slices.SortStableFunc(items, inspect.LongestWait)
	return &List{
		Source: source, Items: items, ByCause: totals(items, CauseOf), ByBlocker: totals(items, blockerOf),
		ByActor: totals(items, func(a *inspect.JobAnswer) string { return string(a.Actor) }), Request: requestOf(items),
	}
}

// SameAs reports whether two lists have the same rows, but for their ages, and are in the same doubt.
func (l *List) SameAs(other *List) bool {
	return slices.Equal(l.Source.Caveats(), other.Source.Caveats()) && slices.Equal(unlisted(l), unlisted(other)) &&
		slices.EqualFunc(l.Items, other.Items, func(a, b *inspect.JobAnswer) bool {
			return a.Owner.Key() == b.Owner.Key() && a.PodGroup == b.PodGroup && a.Queue == b.Queue && a.State == b.State && a.Pods == b.Pods &&
				a.Since.Equal(b.Since) && reflect.DeepEqual(a.Triage, b.Triage) && CauseOf(a) == CauseOf(b) && blockerOf(a) == blockerOf(b)
		})
}

func requestOf(items []*inspect.JobAnswer) (sum cluster.Resources) {
	sums := map[corev1.ResourceName]float64{}
	for _, item := range items {
		for _, amount := range item.Request {
			sums[amount.Name] += amount.Value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		sum = append(sum, cluster.Amount{Name: name, Value: sums[name]})
	}
	return sum
}

// CauseOf returns the code of a job's root cause or, if it has none, its state.
func CauseOf(a *inspect.JobAnswer) string {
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
