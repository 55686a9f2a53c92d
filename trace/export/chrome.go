package export

import (
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// A track is a thread of a process, to Chrome.
type track struct {
	Process int `json:"pid"`
	Thread  int `json:"tid"`
}

// The processes, which Perfetto shows as groups of tracks.
const (
	schedulerProcess = iota + 1
	jobsProcess
	nodesProcess
)

var actionTrack, outcomeTrack = track{schedulerProcess, 1}, track{schedulerProcess, 2}

// WriteChrome writes Chrome's trace format, which Perfetto opens. Only what was
// timed has a width. The steps of an action are marks at its start, on a lane for
// each job and each node.
func (x *Export) WriteChrome(w io.Writer) error {
	c := &chrome{stream: stream{to: w}, threads: outcomeTrack.Thread, tables: x.Tables}
	c.jobs, c.nodes = newLanes(jobsProcess, "job"), newLanes(nodesProcess, "node")
	if len(x.List.Sessions) > 0 {
		c.origin = x.List.Sessions[0].Time
	}
	c.write(`{"traceEvents":[`)
	const untimed = " (steps are not timed: a mark stands at the start of its action)"
	for i, name := range []string{"scheduler", "jobs" + untimed, "nodes" + untimed} {
		if x.List.Source.Kind == cluster.FromShadow {
			name = "a shadow's decisions, not applied: " + name
		}
		process := track{Process: schedulerProcess + i}
		c.name("process_name", process, name)
		c.add(entry{Phase: metadata, Name: "process_sort_index", track: process, Args: map[string]int{"sort_index": i}})
	}
	c.name("thread_name", actionTrack, "sessions and actions")
	c.name("thread_name", outcomeTrack, "results and notes")
	if err := x.run(c, &c.stream); err != nil {
		return err
	}
	c.write("\n]}\n")
	return c.err
}

type chrome struct {
	stream
	// Times count from origin; free is when the last session ended.
	origin time.Time
	free   time.Duration
	comma  string
	last   trace.Summary

	jobs, nodes *lanes
	// threads is the last number that a track was given.
	threads int
	// room is how many more steps the session may list.
	room   int
	tables bool
}

// An entry's Phase is the format's letter for its type, and its times are in microseconds.
type entry struct {
	Phase    string `json:"ph"`
	Name     string `json:"name"`
	Category string `json:"cat,omitempty"`
	track
	Start  float64  `json:"ts"`
	Length *float64 `json:"dur,omitempty"`
	Args   any      `json:"args"`
}

// The phases.
const (
	slice    = "X"
	instant  = "i"
	counter  = "C"
	metadata = "M"
)

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func (c *chrome) add(e entry) {
	c.line(c.comma+"\n", e, "")
	c.comma = ","
}

func (c *chrome) name(what string, t track, name string) {
	c.add(entry{Phase: metadata, Name: what, track: t, Args: map[string]string{"name": name}})
}

// put writes a slice or, for what has no known length, a mark.
func (c *chrome) put(name, category string, t track, at trace.Span, args any) {
	e := entry{Phase: instant, Name: name, Category: category, track: t, Start: microseconds(at.Start), Args: args}
	if at.Length > 0 {
		e.Phase, e.Length = slice, new(microseconds(at.Length))
	}
	c.add(e)
}

func (c *chrome) session(s *trace.Session, summary trace.Summary, events iter.Seq[Event], results []trace.Result) {
	// Sessions that ran by one reading of the clock come one after another.
	whole, spans := trace.Span{Start: max(summary.Time.Sub(c.origin), c.free), Length: summary.Duration}, s.Spans()
	alike := spans == nil && c.last.ID != 0 && summary.Continues(c.last)
	c.free, c.last = whole.Start+whole.Length, summary
	name := fmt.Sprint("session ", summary.ID)
	if s.Synthetic != "" {
		name += ", " + narrate.Synthetic(s.Synthetic)
	}
	switch {
	case alike:
		name += " (as the one before; actions not timed)"
	case spans == nil && whole.Length == 0:
		name += " (not timed)"
	case spans == nil:
		name += " (actions not timed)"
	}
	start := trace.Span{Start: whole.Start}
	c.put(name, "session", actionTrack, whole, map[string]trace.Summary{"summary": summary})
	c.add(entry{Phase: counter, Name: "jobs", track: actionTrack, Start: microseconds(whole.Start), Args: map[string]int{"waiting": summary.Waiting}})
	if len(s.Skipped) > 0 {
		c.put("partly skipped", "note", outcomeTrack, start, map[string][]string{"skipped": s.Skipped})
	}
	if !alike {
		c.actions(s, whole.Start, spans, events)
	}
	for _, r := range results {
		at := trace.Span{Start: max(r.Time.Sub(c.origin), whole.Start)}
		c.put(narrate.Result(r), "result", outcomeTrack, at, map[string]uint64{"session": r.Session})
	}
}

// actions writes the opening, the actions and the closing, each with the marks of its steps.
func (c *chrome) actions(s *trace.Session, start time.Duration, spans map[int]trace.Span, events iter.Seq[Event]) {
	place := func(e Event) trace.Span {
		return trace.Span{Start: start + spans[e.Index].Start, Length: spans[e.Index].Length}
	}
	var current *part
	c.room = maxSteps
	flush := func() {
		if current == nil {
			return
		}
		at := place(current.event)
		c.put(current.event.Text, current.event.Kind.String(), actionTrack, at, current.own)
		for _, plugin := range current.plugins {
			c.put(plugin.Text, plugin.Kind.String(), actionTrack, place(plugin), plugin)
		}
		for _, m := range current.marks {
			c.put(m.name(current.event.Text), "steps", m.track, trace.Span{Start: at.Start}, m.steps)
		}
	}
	for e := range events {
		switch {
		case e.Depth == 0 || current == nil:
			flush()
			current = &part{event: e, own: steps{Session: s.ID}, marked: map[track]*mark{}}
		case e.Kind == trace.KindPlugin && spans != nil:
			current.plugins = append(current.plugins, e)
		default:
			c.file(current, e)
		}
	}
	flush()
}

func (c *chrome) note(n trace.Note) {
	c.put(narrate.Note(n), "note", outcomeTrack, trace.Span{Start: c.free}, map[string]time.Time{"time": n.Time})
}
