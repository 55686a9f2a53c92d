// Package seek finds where breakpoints stop: in one session, or across a history.
package seek

import (
	"context"
	"iter"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Found is the outcome for sessions in a row that have the same events and stops.
type Found struct {
	First, Last uint64
	// Scene is that of the session which was read for them all.
	Scene *Scene
	Stops Stops
	// Again is set if they also repeat, stops included, those found just before.
	Again bool
	// Err is set in place of Scene for a session that cannot be read.
	Err error

	breakpoints []Breakpoint
}

// Of narrows f to the breakpoint at a position in the list that was searched for.
func (f Found) Of(at int) Found {
	f.Stops, f.breakpoints = lists.Filter(f.Stops, func(s Stop) bool { return s.Breakpoint == at }), f.breakpoints[at:at+1]
	return f
}

// Sessions counts the sessions that f stands for.
func (f Found) Sessions() int { return int(f.Last-f.First) + 1 }

// Search goes through consecutive sessions of h in direction d, until ctx ends.
// It yields every one, with stops or without, but reads only those whose stops
// can differ from their neighbour's. It holds two sessions at most.
func Search(ctx context.Context, h trace.History, sessions []trace.Summary, d step.Direction, breakpoints []Breakpoint) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		r, reads := newReader(h), ReadBy(breakpoints)
		var previous Found
		at := 0
		if d == step.Backward {
			at = len(sessions) - 1
		}
		for ; at >= 0 && at < len(sessions); at += int(d) {
			start, id := at, sessions[at].ID
			found := Found{First: id, Last: id, breakpoints: breakpoints}
			if found.Scene, found.Err = r.scene(id); found.Err == nil {
				at = lastAlike(sessions, at, d, reads)
				found.First, found.Last = min(id, sessions[at].ID), max(id, sessions[at].ID)
				found.Stops, _ = found.Scene.Stops(ctx, breakpoints)
				found.Again = previous.Scene != nil && alike(sessions, max(start, start-int(d)), Events) && slices.Equal(found.Stops, previous.Stops)
			}
			if ctx.Err() != nil || !yield(found) {
				return
			}
			previous = found
		}
	}
}

// Beyond is Search from the session at a position on, without that session and
// those that only repeat it: it goes on from where a person has already looked.
func Beyond(ctx context.Context, h trace.History, sessions []trace.Summary, at int, d step.Direction, breakpoints []Breakpoint) iter.Seq[Found] {
	reads := ReadBy(breakpoints)
	at = lastAlike(sessions, at, d, reads)
	// The session is read again only if the next may turn out to repeat its stops.
	looked := alike(sessions, max(at, at+int(d)), Events)
	if !looked {
		at += int(d)
	}
	if d == step.Forward {
		sessions = sessions[at:]
	} else {
		sessions = sessions[:at+1]
	}
	return func(yield func(Found) bool) {
		skipping, first := looked, true
		for found := range Search(ctx, h, sessions, d, breakpoints) {
			skipping, first = skipping && (first || found.Again), false
			if !skipping && !yield(found) {
				return
			}
		}
	}
}

func lastAlike(sessions []trace.Summary, at int, d step.Direction, reads Reads) int {
	for alike(sessions, max(at, at+int(d)), reads) {
		at += int(d)
	}
	return at
}

// alike reports whether the session at a position must have the stops of the one before.
func alike(sessions []trace.Summary, at int, reads Reads) bool {
	if at < 1 || at >= len(sessions) || !sessions[at].Continues(sessions[at-1]) {
		return false
	}
	unchanged := func(s trace.Summary) bool { return s.Repeats && s.Changed == 0 }
	// A change between two sessions is a stop of the later one, so that one too must follow its like.
	return reads == Events || reads == Objects && unchanged(sessions[at]) && unchanged(sessions[at-1])
}
