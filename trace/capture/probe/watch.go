package probe

import "github.com/vcdebug/vcdebug/trace"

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
	// MissingQueue is set if the last of them was not given that job, since this queue does not exist.
	MissingQueue string `json:"missingQueue,omitempty"`
}

// Waiter is a [Recorder] that passes over sessions, so that the budgets of hits and pauses hold for each.
type Waiter interface {
	Recorder
	// Progress is told the cost so far, first when the probes are armed. It returns the number of sessions begun.
	Progress(Outcome) int
}
