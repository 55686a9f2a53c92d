package export

import (
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// The tracks of a Chrome trace.
const (
	sessionTrack = iota + 1
	outcomeTrack
)

// leastStep keeps the events of an untimed session apart.
const leastStep = 10 * time.Nanosecond

// WriteChrome writes Chrome's trace format, which Perfetto opens. Sessions
// have their true start and length. Events are not timed, so each gets an equal
// part of its session: width is a count of steps.
func (x *Export) WriteChrome(w io.Writer) error {
	c := &chrome{stream: stream{to: w}}
	if len(x.List.Sessions) > 0 {
		c.origin = x.List.Sessions[0].Time
	}
	c.write(`{"traceEvents":[`)
	c.nameTrack(sessionTrack, "sessions (an event's width counts its steps, not its time)")
	c.nameTrack(outcomeTrack, "results and notes")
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
}

// An entry's Phase is the format's letter for its type, and its times are in microseconds.
type entry struct {
	Phase    string  `json:"ph"`
	Name     string  `json:"name"`
	Category string  `json:"cat,omitempty"`
	Process  int     `json:"pid"`
	Track    int     `json:"tid"`
	Start    float64 `json:"ts"`
	Length   float64 `json:"dur,omitempty"`
	Args     any     `json:"args"`
}

// The phases.
const (
	slice    = "X"
	instant  = "i"
	counter  = "C"
	metadata = "M"
)

func (c *chrome) add(phase, name, category string, track int, start, length time.Duration, args any) {
	const microsecond = float64(time.Microsecond)
	c.line(c.comma+"\n", entry{phase, name, category, 1, track, float64(start) / microsecond, float64(length) / microsecond, args}, "")
	c.comma = ","
}

func (c *chrome) nameTrack(track int, name string) {
	c.add(metadata, "thread_name", "", track, 0, 0, map[string]string{"name": name})
}

func (c *chrome) session(s *trace.Session, summary trace.Summary, events iter.Seq[Event], results []trace.Result) {
	steps := max(len(s.Events), 1)
	start, step := max(summary.Time.Sub(c.origin), c.free), max(summary.Duration/time.Duration(steps), leastStep)
	c.free = start + max(summary.Duration, step*time.Duration(steps))
	name := fmt.Sprint("session ", summary.ID)
	c.add(slice, name, "session", sessionTrack, start, c.free-start, map[string]trace.Summary{"summary": summary})
	c.add(counter, "jobs", "", sessionTrack, start, 0, map[string]int{"waiting": summary.Waiting})
	if len(s.Skipped) > 0 {
		c.add(instant, "partly skipped", "note", outcomeTrack, start, 0, map[string][]string{"skipped": s.Skipped})
	}
	for e := range events {
		from, length := start+step*time.Duration(e.Index), step*time.Duration(s.End(e.Index)-e.Index)
		c.add(slice, e.Text, e.Kind.String(), sessionTrack, from, length, e)
	}
	for _, r := range results {
		at := max(r.Time.Sub(c.origin), start)
		c.add(instant, narrate.Result(r), "result", outcomeTrack, at, 0, map[string]uint64{"session": r.Session})
	}
}

func (c *chrome) note(n trace.Note) {
	c.add(instant, narrate.Note(n), "note", outcomeTrack, c.free, 0, map[string]time.Time{"time": n.Time})
}
