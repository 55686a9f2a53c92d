package report

import (
	"fmt"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
)

// eviction writes who took a pod's room, and what each plugin said.
func (p *page) eviction(a *inspect.PodAnswer) {
	e := a.Eviction
	if e == nil {
		return
	}
	p.heading(evictionTitle(e) + when(e.Moment, a.Source.Time))
	p.hang("  ", evictionSentence(e))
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
	if e.Evidence == inspect.Reported {
		p.hang("  ", "The cluster does not say for whom, or by which rule; a trace of that session would.")
	}
}

func evictionTitle(e *inspect.Eviction) string {
	switch {
	case e.Earlier:
		return "An earlier pod of this name was evicted"
	case e.Evidence == inspect.Shadowed:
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

func evictionSentence(e *inspect.Eviction) string {
	words := "The scheduler took its room"
	if e.Action != "" {
		words = "The " + e.Action + " action took its room"
	}
	if e.Node != "" {
		words += " on " + e.Node
	}
	if e.For != nil {
		words += " for pod " + e.For.String()
		if owner := e.For.Owner; owner != nil {
			words += " of " + owner.Kind + " " + owner.Name
		}
		if e.ForQueue != e.Queue {
			words += ", from queue " + e.Queue + " to queue " + e.ForQueue
		}
	}
	if len(e.With) > 0 {
		words += ". With it went " + text.List(e.With, maxNamed)
	}
	return words + "."
}
