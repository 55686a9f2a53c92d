package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// evictions writes who took a job's room.
func (p *page) evictions(a *inspect.JobAnswer) {
	for i := range a.Evictions {
		p.evictionOf(&a.Evictions[i], a, jobEvictionSentence(&a.Evictions[i], a.Owner.Namespace))
	}
}

// eviction writes who took a pod's room.
func (p *page) eviction(a *inspect.PodAnswer) {
	if a.Eviction != nil {
		p.evictionOf(a.Eviction, &a.JobAnswer, evictionSentence(a.Eviction))
	}
}

// evictionOf writes what happened, what each plugin said, and why this pod went.
func (p *page) evictionOf(e *inspect.Eviction, a *inspect.JobAnswer, sentence string) {
	p.heading(evictionTitle(e) + when(e.Moment, a.Source.Time))
	p.hang("  ", sentence)
	if e.Error != "" {
		p.hang("  ", "The API server refused the eviction: "+e.Error)
	}
	stances := map[inspect.Stance]string{
		inspect.Offered: "offered it", inspect.Overruled: p.Warn("overruled"), inspect.NotAsked: p.Warn("never asked"),
		inspect.Unseen: "not captured",
	}
	table := Table{Indent: "  "}
	for _, v := range e.Votes {
		table.Add(fmt.Sprint("tier ", v.Tier), text.Safe(v.Plugin), stances[v.Stance], text.Safe(v.Reason))
	}
	p.section("", &table)
	p.block()
	for _, fact := range e.Facts {
		p.hang("  ", fact)
	}
	switch {
	case e.Evidence == inspect.Reported:
		p.hang("  ", "Volcano does not report for whom, or why it chose this victim; a trace of that session would.")
	case e.Evidence == inspect.Shadowed && e.Happened:
		p.hang("  ", "For whom and why are the shadow's account; Volcano reports only the eviction.")
	}
}

func evictionTitle(e *inspect.Eviction) string {
	switch {
	case e.Earlier:
		return "An earlier pod of this name was evicted"
	case e.Evidence == inspect.Shadowed && !e.Happened:
		return "The shadow would have evicted it"
	case e.Evidence == inspect.Rerun && e.Session == 0:
		return "The re-run evicts it, which is one possible outcome"
	case e.Evidence == inspect.Rerun:
		return "The simulation evicted it"
	case e.Error != "":
		return "It was to be evicted"
	}
	return "It was evicted"
}

func evictor(e *inspect.Eviction) string {
	if e.Action == "" {
		return "The scheduler"
	}
	return "The " + e.Action + " action"
}

func evictionSentence(e *inspect.Eviction) string {
	words := evictor(e) + " took its room"
	if e.Node != "" {
		words += " on " + e.Node
	}
	if e.For != nil {
		words += " for pod " + e.For.String()
		if owner := e.For.Owner; owner != nil {
			words += " of " + owner.Kind + " " + owner.Name
		}
	}
	return words + evictionEnding(e)
}

func jobEvictionSentence(e *inspect.Eviction, namespace string) string {
	pods := lists.Map(e.Victims, func(v inspect.Victim) string { return strings.TrimPrefix(v.Pod, namespace+"/") })
	words := evictor(e) + " took the room of " + cmp.Or(text.List(pods, maxNamed), "pods that have gone since")
	nodes := lists.SortedSet(lists.Map(e.Victims, func(v inspect.Victim) string { return v.Node }))
	if len(nodes) > 0 && nodes[0] != "" {
		words += " on " + text.List(nodes, maxNamed)
	}
	if owners := e.Beneficiaries(); len(owners) > 0 {
		words += " for " + text.List(lists.Map(owners, func(o inspect.Object) string { return o.Kind + " " + o.String() }), maxNamed)
	}
	words += evictionEnding(e)
	if len(e.Victims) > 1 && len(e.Votes) > 0 {
		words += " As for " + pods[0] + ":"
	}
	return words
}

func evictionEnding(e *inspect.Eviction) (words string) {
	if e.For != nil && e.ForQueue != e.Queue {
		words = ", from queue " + e.Queue + " to queue " + e.ForQueue
	}
	if len(e.With) > 0 {
		words += ". With it went " + text.List(e.With, maxNamed)
	}
	return words + "."
}
