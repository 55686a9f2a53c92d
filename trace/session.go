package trace

import (
	"iter"
	"time"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Session is the record of one scheduling session.
type Session struct {
	// ID numbers the sessions of a log, from 1. It is 0 outside a log.
	ID     uint64
	Input  cluster.Input
	Origin cluster.Origin
	Events []Event
	// Nodes and Refusals are what the indexes in a [Filter] refer to.
	Nodes    []string
	Refusals []Refusal
	// Abridged is set if the row limit cut tables or candidate lists short.
	// Running Input again gives any of them whole.
	Abridged bool
	// RowLimit is the limit that abridged the session, or 0.
	RowLimit int
	// Timing is the only part that differs between runs of one input.
	Timing Timing
	// Synthetic is set if the scheduler made up the session's input.
	Synthetic Synthetic
	// Comparisons holds what a shadow judged by this session. A re-run has none.
	Comparisons []Comparison
	// Recorder names the build that recorded the session, unless that is this
	// one. Another may record the same decisions in other events.
	Recorder string
	// Skipped names what a later release recorded and this one passed over.
	Skipped []string
	// Check is set once a capture has been held against a re-run, which may have
	// added [Event.Derived] parts to it. No log holds it.
	Check *Check
}

// Check says how far a re-run of a capture's input agrees with the capture.
type Check struct {
	// Compared counts the captured steps that the re-run gave as well.
	Compared int `json:"compared"`
	// Departure is the first step on which they disagree, if there is one.
	Departure *Departure `json:"departure,omitempty"`
	// Failure says why the input could not be run.
	Failure string `json:"failure,omitempty"`
}

// Departure is a step that a captured scheduler took otherwise than a re-run.
type Departure struct {
	Event    int    `json:"event"`
	Captured string `json:"captured"`
	Rerun    string `json:"rerun"`
	// Tie is set if both are right: the re-run could not follow a choice among equals.
	Tie bool `json:"tie,omitempty"`
}

// Agrees reports whether the re-run went the whole way with the capture.
func (c *Check) Agrees() bool { return c.Departure == nil && c.Failure == "" }

// Synthetic says why a scheduler ran a session on another input than the cluster as it was.
type Synthetic string

// The synthetic sessions.
const (
	// SyntheticRescue finishes gangs that were left partly bound. Its binds are
	// real, but its input lacks the other waiting jobs.
	SyntheticRescue Synthetic = "rescue"
	// SyntheticEvidence is a shadow's session with Volcano's latest decisions undone.
	SyntheticEvidence Synthetic = "evidence"
)

// Timing says how long a session took.
type Timing struct {
	Total time.Duration
	// These are measured only for a plugin that asks for it.
	Filtering, Scoring, Choosing time.Duration
	// Spans holds the time of each event that [Event.Timed] accepts, in order. A log
	// keeps none for a session that repeats the one before.
	Spans []Span
}

// Span is a stretch of a session's time, counted from its start.
type Span struct{ Start, Length time.Duration }

// Timed reports whether a session times such an event: its opening, that of
// each plugin, each action and its closing.
func (e *Event) Timed() bool { return e.Depth == 0 || e.Kind == KindPlugin }

// Spans returns the times of the events by index, or nil if none were recorded.
func (s *Session) Spans() map[int]Span {
	if len(s.Timing.Spans) == 0 {
		return nil
	}
	spans := make(map[int]Span, len(s.Timing.Spans))
	for i := range s.Events {
		if !s.Events[i].Timed() {
			continue
		}
		if len(spans) == len(s.Timing.Spans) {
			return nil
		}
		spans[i] = s.Timing.Spans[len(spans)]
	}
	if len(spans) < len(s.Timing.Spans) {
		return nil
	}
	return spans
}

// End returns the index after the last descendant of event i.
func (s *Session) End(i int) int {
	end := i + 1
	for end < len(s.Events) && s.Events[end].Depth > s.Events[i].Depth {
		end++
	}
	return end
}

// Parent returns the index of event i's parent, or -1.
func (s *Session) Parent(i int) int {
	if s.Events[i].Depth == 0 {
		return -1
	}
	parent := i - 1
	for parent >= 0 && s.Events[parent].Depth >= s.Events[i].Depth {
		parent--
	}
	return parent
}

// Children yields the indexes and the events directly below event i.
func (s *Session) Children(i int) iter.Seq2[int, *Event] {
	return func(yield func(int, *Event) bool) {
		for child, end := i+1, s.End(i); child < end; child = s.End(child) {
			if !yield(child, &s.Events[child]) {
				return
			}
		}
	}
}

// Decision is a step that stood when its statement ended.
type Decision struct {
	// Kind is KindAllocate for a bind, KindPipeline or KindEvict.
	Kind      Kind
	Pod, Node string
	// Commit is the index of the event that ended the statement.
	Commit int
}

// Decisions yields the session's binds, evictions and promises of room, in
// the order they were settled.
func (s *Session) Decisions() iter.Seq[Decision] {
	return func(yield func(Decision) bool) {
		for i := range s.Events {
			e := &s.Events[i]
			statement, ok := e.Detail.(*Statement)
			if !ok {
				continue
			}
			for _, op := range statement.Operations {
				stands := e.Kind == KindCommit || e.Kind == KindHold && op.Kind == KindPipeline
				if stands && !yield(Decision{Kind: op.Kind, Pod: op.Pod, Node: op.Node, Commit: i}) {
					return
				}
			}
		}
	}
}

// Summary returns what can be said of s alone: Failed, Changed and Repeats are
// left for a [History] to fill in.
func (s *Session) Summary() Summary {
	summary := Summary{
		ID: s.ID, Time: s.Input.Now, Duration: s.Timing.Total, Events: len(s.Events), Abridged: s.Abridged, Synthetic: s.Synthetic,
	}
	for d := range s.Decisions() {
		switch d.Kind {
		case KindAllocate:
			summary.Binds++
		case KindEvict:
			summary.Evictions++
		}
	}
	summary.Compared.Partial = s.Recorder == recorder1 && s.Origin.Kind == cluster.FromShadow
	summary.Compared.count(s.Comparisons)
	summary.Waiting = len(s.Waiting())
	return summary
}

// Waiting returns the set of jobs that end the session short of pods on nodes.
func (s *Session) Waiting() map[string]bool {
	waiting := map[string]bool{}
	for i := range s.Events {
		if e := &s.Events[i]; leavesWaiting(e) {
			waiting[e.Job] = true
		}
	}
	return waiting
}

func leavesWaiting(e *Event) bool {
	switch d := e.Detail.(type) {
	case *Skip:
		return d.Code == CodeQueueMissing && e.Job != ""
	case *JobStatus:
		short := d.Gang.Ready < d.Gang.Minimum && d.Phase != vcscheduling.PodGroupCompleted
		return short || d.Gang.Pending+d.Gang.Pipelined > 0
	}
	return false
}
