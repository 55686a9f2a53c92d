package report

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// The most rows of jobs, and the most names in a sentence, of a brief answer.
const (
	maxJobRows = 8
	maxNamed   = 3
)

// listed writes the first few names, or all of them if p is verbose.
func (p *page) listed(names []string) string { return text.List(names, len(shown(p, names, maxNamed))) }

// rightFrom returns the columns from first up to end, for aligning numbers.
func rightFrom(first, end int) (columns []int) {
	for column := first; column < end; column++ {
		columns = append(columns, column)
	}
	return columns
}

func amountOrDash(resource corev1.ResourceName, value float64) string {
	if math.Abs(value) < 1e-9 {
		return "-"
	}
	return text.Amount(resource, value)
}

// longestLabel bounds a resource's name in a table: a CSI driver's can take half the screen.
const longestLabel = 18

// labelOf names a resource in a table, by its end if it is too long.
func labelOf(resource corev1.ResourceName) string {
	name := []rune(text.Safe(string(resource)))
	if len(name) <= longestLabel {
		return string(name)
	}
	return "…" + string(name[len(name)-longestLabel+1:])
}

// resourceHeads returns a short heading for each resource.
func resourceHeads(resources []corev1.ResourceName) []string {
	short := shortNames(resources)
	return lists.Map(resources, func(name corev1.ResourceName) string { return strings.ToUpper(labelOf(short[name])) })
}

// shortNames has gpu for nvidia.com/gpu, unless another of the resources would have it too.
func shortNames(resources []corev1.ResourceName) map[corev1.ResourceName]corev1.ResourceName {
	uses, short := map[string]int{}, map[corev1.ResourceName]corev1.ResourceName{}
	for _, name := range resources {
		uses[path.Base(string(name))]++
	}
	for _, name := range resources {
		if short[name] = name; uses[path.Base(string(name))] == 1 {
			short[name] = corev1.ResourceName(path.Base(string(name)))
		}
	}
	return short
}

// A usageTable lists jobs with an amount of each resource.
type usageTable struct {
	title     string
	jobs      []inspect.Usage
	resources []corev1.ResourceName
	amounts   func(inspect.Usage) cluster.Resources
	// queues adds each job's queue, and pods its number of pods.
	queues, pods bool
}

func (p *page) usage(u usageTable) {
	jobs := lists.Filter(u.jobs, func(job inspect.Usage) bool { return len(u.amounts(job)) > 0 })
	u.resources = lists.Filter(u.resources, func(name corev1.ResourceName) bool {
		return name != corev1.ResourcePods &&
			slices.ContainsFunc(jobs, func(job inspect.Usage) bool { return u.amounts(job).Of(name) != 0 })
	})
	table := Table{Indent: "  ", Header: u.cells("JOB", "QUEUE", "PODS", resourceHeads(u.resources))}
	table.Right = rightFrom(1+lists.OneIf(u.queues), len(table.Header))
	some := shown(p, jobs, maxJobRows)
	for _, job := range some {
		addRow(&table, u.row(job.Job.Top().String(), job.Queue, job)...)
	}
	if rest := jobs[len(some):]; len(rest) > 0 {
		addRow(&table, u.row(fmt.Sprintf("%d more (-v)", len(rest)), "", rest...)...)
	}
	p.section(u.title, &table)
}

func (u usageTable) cells(job, queue, pods string, amounts []string) []string {
	cells := []string{job}
	if u.queues {
		cells = append(cells, queue)
	}
	if u.pods {
		cells = append(cells, pods)
	}
	return append(cells, amounts...)
}

func (u usageTable) row(name, queue string, jobs ...inspect.Usage) []string {
	pods, terminating, sums := 0, 0, make([]float64, len(u.resources))
	for _, job := range jobs {
		pods, terminating = pods+job.Pods, terminating+job.Terminating
		for i, resource := range u.resources {
			sums[i] += u.amounts(job).Of(resource)
		}
	}
	amounts := make([]string, len(sums))
	for i, sum := range sums {
		amounts[i] = amountOrDash(u.resources[i], sum)
	}
	if terminating > 0 {
		name += fmt.Sprintf(" (%d terminating)", terminating)
	}
	return u.cells(name, queue, strconv.Itoa(pods), amounts)
}

func held(u inspect.Usage) cluster.Resources     { return u.Held }
func reserved(u inspect.Usage) cluster.Resources { return u.Reserved }

// moves writes what the session does to a queue or a node.
func (p *page) moves(moves []inspect.Move, source inspect.Source) {
	if len(moves) == 0 {
		return
	}
	switch {
	case source.Rerun:
		p.heading("In this re-run, one possible outcome")
	case source.Kind == cluster.FromShadow:
		p.heading("In the shadow's session, which was not applied")
	default:
		p.heading("In this session")
	}
	for _, kind := range []struct {
		step trace.Kind
		verb string
	}{{trace.KindAllocate, "bound"}, {trace.KindEvict, "evicted"}, {trace.KindPipeline, "promised room"}} {
		pods := lists.Map(lists.Filter(moves, func(m inspect.Move) bool { return m.Step == kind.step.String() }), movedPod)
		if len(pods) > 0 {
			p.hang("  "+kind.verb+": ", p.listed(pods))
		}
	}
}

func movedPod(m inspect.Move) string {
	if m.For != "" {
		return m.Pod + " for " + m.For
	}
	return m.Pod
}

func (p *page) activity(a *inspect.Activity, now time.Time) {
	if a == nil {
		return
	}
	words := fmt.Sprintf("In the last %s (%s): %s, %s", text.Count(a.Sessions, "session"), text.Age(now.Sub(a.Since)),
		text.Count(a.Binds, "bind"), text.Count(a.Evictions, "eviction"))
	if a.LastBind != nil {
		words += "; the last bind was" + when(*a.LastBind, now)
	}
	p.block()
	p.hang("", words+".")
}

// when writes " in session 4, 3m ago", or as much of that as is known.
func when(m inspect.Moment, now time.Time) string {
	var parts []string
	if m.Session != 0 {
		parts = append(parts, fmt.Sprint(" in session ", m.Session))
	}
	if !m.Time.IsZero() && now.Sub(m.Time) >= time.Second {
		parts = append(parts, " "+text.Age(now.Sub(m.Time))+" ago")
	}
	return strings.Join(parts, ",")
}

// remarks writes an answer's notes, then those that hold for its whole source.
func (p *page) remarks(notes []string, source inspect.Source) {
	p.notes(slices.Concat(notes, source.Caveats())...)
}
