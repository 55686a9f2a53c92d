package record

import (
	"context"
	"iter"
	"sort"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
)

// Scene returns the session for breakpoints to be tested on.
func (s *Session) Scene() *seek.Scene {
	scene := seek.NewScene(s.history, s.Tree)
	scene.Owner = s.Owner
	scene.Inspector = s.Inspector
	scene.State = func() (*state.State, error) { return s.State, nil }
	return scene
}

// Hit is the outcome of a search for a breakpoint.
type Hit struct {
	Found bool
	// Session and Step say where it stops.
	Session Ref
	Step    int
	// Unread counts the sessions on the way that could not be read.
	Unread int
}

// Seek finds the first stop beyond a session. If that one was searched for the
// same breakpoints, those that only repeat it are passed over.
func (t *Timeline) Seek(ctx context.Context, from Ref, searched bool, d step.Direction, breakpoints []seek.Breakpoint) Hit {
	var hit Hit
	for log := from.Log; log >= 0 && log < len(t.logs); log += int(d) {
		for found := range t.beyond(ctx, log, from, searched, d, breakpoints) {
			switch {
			case found.Err != nil:
				hit.Unread++
			case len(found.Stops) > 0 && d == step.Forward:
				return Hit{true, Ref{log, found.First}, found.Stops[0].Step, hit.Unread}
			case len(found.Stops) > 0:
				return Hit{true, Ref{log, found.Last}, found.Stops[len(found.Stops)-1].Step, hit.Unread}
			}
		}
	}
	return hit
}

func (t *Timeline) beyond(ctx context.Context, log int, from Ref, searched bool, d step.Direction, breakpoints []seek.Breakpoint) iter.Seq[seek.Found] {
	sessions := t.sessionsOf(log)
	before := sort.Search(len(sessions), func(i int) bool { return Ref{log, sessions[i].ID}.Compare(from) >= 0 })
	after := sort.Search(len(sessions), func(i int) bool { return Ref{log, sessions[i].ID}.Compare(from) > 0 })
	switch {
	case searched && before < after:
		return seek.Beyond(ctx, t.logs[log], sessions, before, d, breakpoints)
	case d == step.Forward:
		return seek.Search(ctx, t.logs[log], sessions[after:], d, breakpoints)
	}
	return seek.Search(ctx, t.logs[log], sessions[:before], d, breakpoints)
}

// sessionsOf leaves out what a log has gained since the timeline was made.
func (t *Timeline) sessionsOf(log int) []trace.Summary {
	sessions := t.logs[log].Summaries()
	last, _ := t.Beyond(Ref{Log: log + 1}, step.Backward)
	return sessions[:sort.Search(len(sessions), func(i int) bool { return Ref{log, sessions[i].ID}.Compare(last) > 0 })]
}
