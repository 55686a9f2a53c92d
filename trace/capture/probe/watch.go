package probe

import (
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/trace"
)

// Wanted tells a [Watcher] which sessions may be worth their input, which is
// the dear part of a capture. It may let too many through, and never too few.
type Wanted struct {
	// Job, Queue and Kinds are what a wanted step is about, and what it is. Each is empty for any.
	Job   Focus
	Queue string
	Kinds []trace.Kind
	// Shows reports whether a session's events, which lack their input, hold such
	// a step. isJob says whether a PodGroup is Job's. The process is stopped meanwhile.
	Shows func(events *trace.Session, isJob func(job string) bool) bool
	// Take is given each session that does. It must not wait, and build must be called elsewhere.
	Take func(build func() *trace.Session)
}

// Watcher is for a capture that waits. It keeps nothing of a session that has ended.
type Watcher interface {
	Probes() []Probe
	Seen() Seen
}

// Seen counts the sessions that a [Watcher] has met.
type Seen struct {
	// Sessions were looked at, and Followed of them had the job that is wanted.
	Sessions int `json:"sessions"`
	Followed int `json:"followed"`
}

// Waiter is a [Recorder] that passes over sessions, so that the budget of hits holds for each.
type Waiter interface {
	Recorder
	// Progress is told the cost so far, first when the probes are armed. It returns the number of sessions begun.
	Progress(Outcome) int
}

// A window sums the pauses of the latest stretch of time.
type window struct {
	length time.Duration
	// parts has the pauses that ended within each second, oldest first.
	parts []part
}

type part struct {
	began  time.Time
	paused time.Duration
}

func (w *window) add(now time.Time, pause time.Duration) {
	if last := len(w.parts) - 1; last >= 0 && now.Sub(w.parts[last].began) < time.Second {
		w.parts[last].paused += pause
		return
	}
	w.parts = slices.DeleteFunc(w.parts, func(p part) bool { return !w.holds(now, p) })
	w.parts = append(w.parts, part{now, pause})
}

func (w *window) holds(now time.Time, p part) bool { return now.Sub(p.began) <= w.length+time.Second }

func (w *window) sum(now time.Time) (paused time.Duration) {
	for _, p := range w.parts {
		if w.holds(now, p) {
			paused += p.paused
		}
	}
	return paused
}
