package inspect

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Ahead is a pod that is placed before an older job of its queue, by a plugin's order.
type Ahead struct {
	Pod    Object `json:"pod"`
	Node   string `json:"node"`
	Plugin string `json:"plugin"`
}

// checkOvertaker finds the younger job that takes, in this session, the room that
// this one lacks. It tells of that on one cause, a lack of room if there is one.
func (d *diagnosis) checkOvertaker() {
	if d.shared.depth < depthFull {
		return
	}
	for _, kind := range []trait{shortage, sharedLimit} {
		for i := range d.answer.Causes {
			if c := &d.answer.Causes[i]; c.is(kind) && c.Stage != StageEnqueue && d.admitted() {
				if c.Ahead = d.firstAhead(d.contested(c)); c.Ahead != nil {
					c.Objects = append(c.Objects, c.Ahead.Pod)
					return
				}
			}
		}
	}
}

func (d *diagnosis) firstAhead(contested func(*trace.Event) bool) *Ahead {
	s, asked := d.outcome.Session, map[string]bool{}
	for i := range outline.Steps(s) {
		e := &s.Events[i]
		if e.Kind != trace.KindAllocate || e.Queue != d.answer.Queue || asked[e.Job] || len(asked) == maxObjects ||
			!d.isOlderThan(e.Job, d.probed.cluster) || !contested(e) {
			continue
		}
		asked[e.Job] = true
		line := d.probed.opening().JobOrder(e.Queue, func(job string) bool { return job == e.Job || job == d.w.Group })
		if len(line) == 2 && line[0].Job == e.Job && line[0].By != "" {
			return &Ahead{Pod: d.probed.Ref(cluster.KindPod.Named(e.Pod)), Node: e.Node, Plugin: line[0].By}
		}
	}
	return nil
}

// say puts it first among the facts. It does nothing if a is nil.
func (a *Ahead) say(w *wording) {
	if a == nil {
		return
	}
	why := narrate.Plugin(a.Plugin).Orders
	if narrate.Plugin(a.Plugin).Ranks {
		why = "it outranks this one"
	}
	fact := fmt.Sprintf("%s takes room on %s in this session: it is younger, but %s serves it first%s",
		ownerName(a.Pod), a.Node, a.Plugin, text.InBrackets(why))
	w.clauses = slices.Insert(w.clauses, 1, clause{text: fact, named: true})
}
