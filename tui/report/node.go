package report

import (
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Node writes what holds a node, and what keeps each waiting pod off it.
func Node(w io.Writer, term Terminal, a *inspect.NodeAnswer, o Options) {
	p := newPage(w, term, o)
	p.hangSafe("", p.Bold("Node "+text.Safe(a.Node))+" "+text.Safe(a.Verdict)+".")
	p.block()
	for _, mark := range a.Marks {
		p.hang("  "+p.Warn("!")+" ", mark)
	}
	p.room(a)
	resources := lists.Map(a.Resources, func(r inspect.NodeResource) corev1.ResourceName { return r.Resource })
	p.usage(usageTable{title: "Held by", jobs: a.Holders, resources: resources, amounts: held, queues: true, pods: true})
	p.moves(a.Moves, a.Source)
	p.keptOff("Waiting pods that it refuses", lists.Filter(a.Waiting, func(k inspect.KeptOff) bool { return len(k.Rules) > 0 }))
	p.keptOff("Waiting pods that would each fit here, but whose job is stopped",
		lists.Filter(a.Waiting, func(k inspect.KeptOff) bool { return len(k.Rules) == 0 }))
	p.activity(a.Activity, a.Source.Time)
	p.remarks(a.Notes, a.Source)
}

func (p *page) room(a *inspect.NodeAnswer) {
	table := Table{Indent: "  ", Header: []string{"", "ALLOCATABLE", "REQUESTED", "FREE", ""}, Right: rightFrom(1, 4)}
	for _, r := range a.Resources {
		amount := func(value float64) string { return text.Amount(r.Resource, value) }
		// Nodes offer much that nobody asks for, such as storage and huge pages.
		common := r.Resource == corev1.ResourceCPU || r.Resource == corev1.ResourceMemory || strings.Contains(string(r.Resource), "/")
		if !p.Verbose && !common && r.Requested == 0 {
			continue
		}
		var remarks []string
		if over := r.Requested - r.Allocatable; over > 0 {
			remarks = append(remarks, amount(over)+" more than it offers")
		}
		if r.Releasing > 0 {
			remarks = append(remarks, amount(r.Releasing)+" being freed")
		}
		if r.Load != nil {
			remarks = append(remarks, amount(*r.Load)+" in use")
		}
		table.Add(labelOf(r.Resource), amount(r.Allocatable), amount(r.Requested), amount(r.Free), strings.Join(remarks, ", "))
	}
	p.section("", &table)
}

func (p *page) keptOff(title string, groups []inspect.KeptOff) {
	table := Table{Indent: "  ", Right: []int{0}}
	for _, k := range shown(p, groups, maxJobRows) {
		jobs := lists.Map(k.Jobs, inspect.Object.String)
		reason, whose := k.Reason, "of "+p.listed(jobs)
		switch {
		case len(k.Least) > 0 && k.Pods == 1:
			whose += "; it needs " + k.Least.String()
		case len(k.Least) > 0:
			whose += "; each needs at least " + k.Least.String()
		case k.Cause != "" && len(jobs) > 1:
			reason = fmt.Sprintf("%s; for the first, %s", k.Cause, reason)
		case k.Cause != "":
			reason = fmt.Sprintf("%s: %s", k.Cause, reason)
		}
		addRow(&table, text.Count(k.Pods, "pod"), reason)
		addRow(&table, "", whose)
	}
	p.section(title, &table)
	if more := len(groups) - len(shown(p, groups, maxJobRows)); more > 0 {
		p.hang("  ", "and "+text.Count(more, "more reason")+"; -v lists them")
	}
}
