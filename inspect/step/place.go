package step

import (
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Place is a step by what it is about, so that it can be found in another
// session. It keeps no session in memory.
type Place struct {
	// stack holds the topics that lead to it, the outermost first, and its own.
	stack []topic
	// earlier counts the steps before it, in the same action, of the same topic.
	earlier int
	// Name is the step in a few words.
	Name string
}

// PlaceOf returns the place of step i.
func (t *Tree) PlaceOf(i int) Place {
	stack := t.Stack(i)
	p := Place{stack: lists.Map(stack, t.topic), Name: t.name(i)}
	for at := stack[0]; at < i; at++ {
		p.earlier += lists.OneIf(t.is(at, p.stack[len(stack)-1]))
	}
	return p
}

func (t *Tree) name(i int) string {
	e := t.Event(i)
	kind := e.Kind.String()
	if e.Kind == trace.KindAsk {
		kind = e.Point.String()
	}
	switch {
	case e.Depth == 0 || e.Kind == trace.KindPlugin || e.Kind == trace.KindQueue:
		return t.lead(i)
	case e.Pod != "":
		return kind + " of pod " + e.Pod
	case e.Job != "":
		return kind + " of job " + t.owner(e.Job)
	case e.Queue != "":
		return kind + " of queue " + e.Queue
	}
	return kind
}

func (t *Tree) is(i int, about topic) bool {
	return alternative(t.kinds[i]) == about.kind && t.Event(i).Pod == about.pod && t.topic(i) == about
}

// Find returns the step of a place. If the session has none, it returns the nearest: a step about the
// same pod, else the same job, queue or action, else the first.
func (t *Tree) Find(p Place) (i int, exact bool) {
	if len(p.stack) == 0 {
		return 0, true
	}
	from := 0
	for t.Has(from) && t.topic(from) != p.stack[0] {
		from = t.Next(from)
	}
	end := from
	if t.Has(from) {
		end = t.Next(from)
	}
	own := p.stack[len(p.stack)-1]
	if i := t.nth(from, end, p.earlier, func(i int) bool { return t.is(i, own) }); i >= 0 {
		return i, true
	}
	for depth, about := range slices.Backward(p.stack) {
		i := t.nth(from, end, 0, func(i int) bool { return t.is(i, about) })
		if i < 0 {
			i = t.elsewhere(about, from, end)
		}
		if i >= 0 {
			// A queue's step is the same whichever job it serves.
			return i, depth == len(p.stack)-1 && about.kind == trace.KindQueue && t.kinds[i] == about.kind && i >= from && i < end
		}
	}
	return 0, false
}

// elsewhere finds the subject of a task, a turn or a queue's step that is missing from the action between from and end.
func (t *Tree) elsewhere(about topic, from, end int) int {
	// A step that begins the subject's part comes before any other about it.
	first := func(kind trace.Kind, matches func(e *trace.Event) bool) int {
		meets := func(i int) bool { return matches(t.Event(i)) }
		begins := func(i int) bool { return t.kinds[i] == kind && meets(i) }
		for _, wanted := range [...]func(int) bool{begins, meets} {
			for _, span := range [...][2]int{{from, end}, {0, t.Len()}} {
				if i := t.nth(span[0], span[1], 0, wanted); i >= 0 {
					return i
				}
			}
		}
		return -1
	}
	switch about.kind {
	case trace.KindTask:
		return first(trace.KindTask, func(e *trace.Event) bool { return e.Pod == about.pod })
	case trace.KindTurn, trace.KindJobStatus:
		return first(trace.KindTurn, func(e *trace.Event) bool { return e.Job == about.job })
	case trace.KindQueue, trace.KindQueueState:
		return first(about.kind, func(e *trace.Event) bool { return e.Queue == about.queue })
	}
	return -1
}

// nth returns the match that follows so many others or, if there are fewer, the last. It is -1 without any.
func (t *Tree) nth(from, end, others int, matches func(int) bool) int {
	found := -1
	for i := from; i < end && others >= 0; i++ {
		if matches(i) {
			found, others = i, others-1
		}
	}
	return found
}
