package shares

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// This file words the figures by which the plugins order queues and jobs.

// dominant writes the dominant share of held in whole, with its resource.
func dominant(space *vector.Space, held, whole vector.Vector) string {
	share := held.DominantShare(whole)
	for d, amount := range whole {
		if share > 0 && amount >= vector.Negligible && held[d]/amount == share {
			return formula.Number(share) + " " + path.Base(string(space.Name(d)))
		}
	}
	return formula.Number(share)
}

func (p drf) JobFigure(job *session.Job) string { return dominant(p.space, job.Share, p.total) }

// QueueFigure gives each branch on the way down, since two queues are compared at the first that differs.
func (t *drfTree) QueueFigure(q *session.Queue) string {
	t.settle(t.root)
	var levels []string
	for _, b := range t.paths[q.ID][1:] {
		level := fmt.Sprintf("%s %s ÷ %s", b.name, formula.Number(b.share), formula.Number(b.weight))
		if b.saturated {
			level += " saturated"
		}
		levels = append(levels, level)
	}
	if len(levels) == 0 {
		return "in no hierarchy"
	}
	return strings.Join(levels, " › ")
}

// QueueFigure gives, in a tree, the ancestors' shares too: two leaves are compared where their paths part.
func (l *queueAttrs) QueueFigure(q *session.Queue) string {
	own := l.of(q)
	figure := "share " + dominant(l.s.Space, own.allocated, own.deserved)
	if l.unearned > 0 && own.deserved.Empty() {
		figure = "share " + formula.Number(own.share) + ", deserves nothing"
	}
	for _, above := range slices.Collect(own.lineage())[1:] {
		if above.parent != nil {
			figure = above.queue.Name + " " + formula.Number(above.share) + " › " + figure
		}
	}
	if slices.ContainsFunc(l.attrs, func(a *queueAttr) bool { return a.queue.Priority != 0 }) {
		figure = fmt.Sprintf("priority %d, %s", q.Priority, figure)
	}
	return figure
}
