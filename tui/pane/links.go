package pane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/draw"
)

type link struct {
	kind, text string
	target     Target
}

// Links lists where an answer leads: the steps behind its causes, the other
// parties, and its fixes.
func (p *Position) Links(a *inspect.JobAnswer) Rows {
	var steps, parties, fixes []link
	if p.State.Queues.Row(a.Queue) >= 0 {
		parties = append(parties, link{"queue", a.Queue, Target{Kind: Queue, Name: a.Queue}})
	}
	for _, cause := range a.Causes {
		if p.Has(cause.Event) {
			words := fmt.Sprintf("%s: %s", cause.Code, Words(p.Session, cause.Event))
			steps = append(steps, link{fmt.Sprint("step ", cause.Event+1), words, Target{Kind: Step, Step: cause.Event}})
		}
		for _, object := range cause.Objects {
			if party, ok := p.linkTo(object); ok && !slices.Contains(parties, party) {
				parties = append(parties, party)
			}
		}
	}
	for i, fix := range a.Fixes {
		fixes = append(fixes, link{fmt.Sprint("fix ", i+1), fix.Summary, Target{Kind: Fix, Fix: i}})
	}
	links := slices.Concat(steps, parties, fixes)
	return Rows{
		Len:     len(links),
		Empty:   "The answer names no step and no other party.",
		Columns: []draw.Column{Column("TO"), Wrapping("", 10)},
		Key:     func(row int) string { return links[row].kind + " " + links[row].text },
		Row: func(row int) Row {
			return Row{Cells: []draw.Line{draw.Dim.Text(links[row].kind), draw.Plain.Text(links[row].text)}, target: links[row].target}
		},
	}
}

func (p *Position) linkTo(object inspect.Object) (link, bool) {
	name := object.String()
	switch object.Key().Kind {
	case cluster.KindPodGroup:
		return link{"job", object.Top().String(), Target{Kind: Job, Name: name}}, true
	case cluster.KindPod, cluster.KindQueue, cluster.KindNode:
		kind := strings.ToLower(object.Kind)
		return link{kind, name, Target{Kind: TargetKind(kind), Name: name}}, true
	}
	return link{}, false
}
