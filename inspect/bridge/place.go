package bridge

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Frame is one of Volcano's functions.
type Frame struct {
	// Name is such as "framework.(*Session).JobReady", and Symbol has its import path too.
	Name, Symbol string
	// File is within [Root]. Line, if it is known for the release, is where the function begins.
	File string
	Line int
	// Closure is set if the function is one within Name, whose number is not known.
	Closure bool
	// Worker is set if the function runs on a goroutine of its own.
	Worker bool

	function *function
}

// Location returns the file, with the line if that is known.
func (f Frame) Location() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Function returns the name in words that fit a closure too.
func (f Frame) Function() string {
	if f.Closure {
		return "a closure in " + f.Name
	}
	return f.Name
}

// Place is where Volcano takes a step.
type Place struct {
	// Stack begins with the innermost function. It is empty if Volcano has no such step.
	Stack []Frame
	// Plugins holds the functions of those that decide the step.
	Plugins []Frame
	// Unlisted names those of them that the table lacks.
	Unlisted []string

	stop  Frame
	event *trace.Event
	step  int
}

var closure = regexp.MustCompile(`\.func\d+$`)

func (src *Source) frame(name string) Frame {
	f := src.table.Functions[name]
	frame := Frame{Name: name, File: f.File, Line: f.Line, Worker: f.Worker, function: f}
	if !src.exact {
		frame.Name, frame.Line, frame.Closure = closure.ReplaceAllString(name, ""), 0, closure.MatchString(name)
	}
	frame.Symbol = f.symbol(frame.Name)
	return frame
}

// Place returns that of step i.
func (src *Source) Place(t *step.Tree, i int) Place {
	p := Place{event: t.Event(i), step: i}
	// A warning is vcdebug's own, and a later release's step may be anywhere.
	if src.table == nil || p.event.Kind == trace.KindWarning || !p.event.Kind.Known() {
		return p
	}
	at := src.siteOf(t, i)
	if at == nil {
		return p
	}
	p.Stack = lists.Map(src.table.stack(at), src.frame)
	point, plugins := deciders(t, i)
	for _, plugin := range plugins {
		frames := src.answering(plugin, point)
		if p.Plugins = append(p.Plugins, frames...); len(frames) == 0 {
			p.Unlisted = append(p.Unlisted, plugin)
		}
	}
	if point == opening {
		p.Stack, p.Plugins = append(p.Plugins, p.Stack...), nil
	}
	if p.stop = p.Stack[0]; at.Break != "" {
		p.stop = src.frame(at.Break)
	}
	return p
}

// siteOf falls back on the step that i is part of, whose functions are on the stack too.
func (src *Source) siteOf(t *step.Tree, i int) *site {
	for ; i >= 0; i = t.Parent(i) {
		e := t.Event(i)
		key := strings.TrimSpace(t.Action(i) + " " + e.Kind.String())
		if e.Kind == trace.KindAsk {
			key += " " + e.Point.String()
		}
		for _, key := range [...]string{key + " " + src.variant(t, i), key} {
			if s := src.table.Sites[key]; s != nil {
				return s
			}
		}
	}
	return nil
}

// variant tells apart the ways in which Volcano comes to one kind of step.
func (src *Source) variant(t *step.Tree, i int) string {
	switch choice, _ := t.Event(i).Detail.(*trace.Choice); {
	case choice != nil && choice.Unscored:
		return "lone"
	case t.Kind(i) == trace.KindTurn && !t.Leaf(i) && t.Kind(i+1) == trace.KindAdmit:
		return "unvoted"
	case src.topology:
		return "topology"
	}
	return ""
}

const opening = "open"

// deciders returns the plugins that refuse a step or, if none does, that take part in it.
func deciders(t *step.Tree, i int) (point string, plugins []string) {
	e := t.Event(i)
	add := func(plugin string) {
		if plugin != "" {
			plugins = lists.AppendNew(plugins, plugin)
		}
	}
	switch detail := e.Detail.(type) {
	case *trace.Registration:
		return opening, []string{detail.Plugin}
	case *trace.ShareRound:
		return opening, []string{"proportion"}
	case *trace.QueueState:
		if t.Enclosing(i, trace.KindOpen) >= 0 {
			add(detail.Plugin)
		}
		return opening, plugins
	case *trace.Filter:
		for _, tally := range detail.Refused {
			for _, reason := range t.Session.Refusals[tally.Refusal] {
				add(reason.Plugin)
			}
		}
		return trace.PointPredicate.String(), plugins
	case *trace.Score:
		return trace.PointNodeOrder.String(), t.Scorers(i)
	}
	for _, v := range e.Verdicts {
		refused := e.Kind == trace.KindAsk && e.Outcome == trace.Reject
		if v.Outcome != trace.NotAsked && (!refused || v.Outcome == trace.Reject || v.Outcome == trace.Unknown) {
			add(v.Plugin)
		}
	}
	return e.Point.String(), plugins
}

func (src *Source) answering(plugin, point string) (frames []Frame) {
	for _, name := range slices.Sorted(maps.Keys(src.table.Functions)) {
		if f := src.table.Functions[name]; slices.Contains(f.Answers, point) && path.Base(path.Dir(f.File)) == plugin {
			frames = append(frames, src.frame(name))
		}
	}
	return frames
}
