package export

import (
	"cmp"
	"fmt"
	"io"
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
// part of its session: width is a count of steps. It returns how many sessions
// could not be read.
func (x *Export) WriteChrome(w io.Writer) (lost int, err error) {
	c := &chrome{stream: stream{to: w}, tables: x.Tables}
	if len(x.List.Sessions) > 0 {
		c.origin = x.List.Sessions[0].Time
	}
	c.write([]byte(`{"traceEvents":[`))
	c.nameTrack(sessionTrack, "sessions (an event's width counts its steps, not its time)")
	c.nameTrack(outcomeTrack, "results and notes")
	if lost, err = x.run(c, &c.stream); err == nil {
		c.write([]byte("\n]}\n"))
	}
	return lost, cmp.Or(err, c.err)
}

type chrome struct {
	stream
	tables bool
	// Times count from origin; free is when the last session ended.
	origin time.Time
	free   time.Duration
	comma  string
}

// A slice is one entry of the format; phase is its letter for the entry's type.
type slice struct {
	phase, name, category string
	track                 int
	start, length         time.Duration
}

func (c *chrome) entry(s slice, args func()) {
	c.object(c.comma+"\n", "", func() {
		c.member("ph", s.phase)
		c.member("name", s.name)
		c.member("cat", s.category)
		c.member("pid", 1)
		c.member("tid", s.track)
		c.member("ts", microseconds(s.start))
		if s.phase == "X" {
			c.member("dur", microseconds(s.length))
		}
		c.key("args")
		c.begin('{')
		args()
		c.end('}')
	})
	c.comma = ","
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func (c *chrome) nameTrack(track int, name string) {
	c.entry(slice{phase: "M", name: "thread_name", track: track}, func() { c.member("name", name) })
}

func (c *chrome) session(s *trace.Session, summary trace.Summary, events []int, results []trace.Result) {
	steps := max(len(s.Events), 1)
	start, step := max(summary.Time.Sub(c.origin), c.free), max(summary.Duration/time.Duration(steps), leastStep)
	c.free = start + max(summary.Duration, step*time.Duration(steps))
	c.entry(slice{"X", fmt.Sprint("session ", summary.ID), "session", sessionTrack, start, c.free - start},
		func() { c.field("summary", summary) })
	c.entry(slice{phase: "C", name: "jobs", track: sessionTrack, start: start}, func() { c.member("waiting", summary.Waiting) })
	parents := parentsOf(s)
	for _, i := range events {
		from, length := start+step*time.Duration(i), step*time.Duration(s.End(i)-i)
		c.entry(slice{"X", narrate.Event(s, i), s.Events[i].Kind.String(), sessionTrack, from, length},
			func() { c.event(s, i, parents[i], c.tables) })
	}
	for _, r := range results {
		c.entry(slice{"i", narrate.Result(r), "result", outcomeTrack, max(r.Time.Sub(c.origin), start), 0},
			func() { c.member("session", r.Session) })
	}
}

func (c *chrome) note(n trace.Note) {
	c.entry(slice{"i", narrate.Note(n), "note", outcomeTrack, c.free, 0}, func() { c.member("time", n.Time) })
}
