package seek

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Runs is a forward [Search] that joins the sessions in a row which repeat each other, stops included.
func Runs(ctx context.Context, h trace.History, sessions []trace.Summary, breakpoints []Breakpoint) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		var run *Found
		for found := range Search(ctx, h, sessions, step.Forward, breakpoints) {
			if found.Again {
				run.Last = found.Last
				continue
			}
			if run != nil && !yield(*run) {
				return
			}
			run = &found
		}
		if run != nil && ctx.Err() == nil {
			yield(*run)
		}
	}
}

// Hit describes a stop, without its session at hand.
type Hit struct {
	Session uint64 `json:"session"`
	// Step counts from 1, as the commands do.
	Step   int        `json:"step"`
	Kind   trace.Kind `json:"kind"`
	Action string     `json:"action,omitempty"`
	Queue  string     `json:"queue,omitempty"`
	// Job is the top owner of PodGroup.
	Job      string `json:"job,omitempty"`
	PodGroup string `json:"podGroup,omitempty"`
	Pod      string `json:"pod,omitempty"`
	Node     string `json:"node,omitempty"`
	// Why is the step in words, after what a trigger said of it. It is safe to print.
	Why string `json:"why"`
}

// Hit describes a stop of the first of f's sessions.
func (f Found) Hit(stop Stop) Hit {
	e := *f.Scene.Event(stop.Step)
	hit := Hit{Session: f.First, Step: stop.Step + 1, Kind: e.Kind, Action: f.Scene.Action(stop.Step), Queue: e.Queue, PodGroup: e.Job, Pod: e.Pod, Node: e.Node}
	if e.Job != "" {
		e.Job = f.Scene.Owner(e.Job)
	}
	lead, rest := narrate.Parts(f.Scene.Session, stop.Step, e.Job)
	hit.Job, hit.Why = e.Job, lead+rest
	// In a tree the steps above say whose a step is, and in a list it must say so itself.
	for _, subject := range [...]string{e.Pod, e.Job, e.Queue} {
		if subject = text.Safe(subject); subject != "" {
			if !strings.Contains(lead, subject) {
				hit.Why = subject + " › " + hit.Why
			}
			break
		}
	}
	switch {
	case stop.Failure != "":
		hit.Why = "cannot be tested: " + text.Safe(stop.Failure) + "; at " + hit.Why
	case stop.Why != "":
		hit.Why = text.Safe(stop.Why) + "; at " + hit.Why
	}
	return hit
}

// Tally counts the stops of a search, those of repeated sessions included.
type Tally struct {
	Hits int
	// Sessions counts those with a hit, of Searched.
	Sessions, Searched int
	// Untested counts the steps at which a trigger failed, and Unread the sessions that could not be read.
	Untested, Unread int
	// Abridged counts the sessions that may have had more hits than they recorded.
	Abridged int
}

// Add counts f's stops.
func (t *Tally) Add(f Found) {
	if f.Err != nil {
		t.Unread++
		return
	}
	before := t.Hits
	for _, stop := range f.Stops {
		if stop.Failure != "" {
			t.Untested += f.Sessions()
		} else {
			t.Hits += f.Sessions()
		}
	}
	if slices.ContainsFunc(f.breakpoints, f.Scene.hides) {
		t.Abridged += f.Sessions()
	}
	if t.Searched += f.Sessions(); t.Hits > before {
		t.Sessions += f.Sessions()
	}
}

func (t Tally) String() string {
	if t.Hits == 0 {
		return "no hit in " + text.Count(t.Searched, "session")
	}
	return text.Count(t.Hits, "hit") + " in " + text.Number(float64(t.Sessions)) + " of " + text.Count(t.Searched, "session")
}

// Gaps says what the counts leave out, if anything.
func (t Tally) Gaps() string {
	var gaps []string
	if t.Untested > 0 {
		gaps = append(gaps, text.Count(t.Untested, "step")+" could not be tested")
	}
	if t.Unread > 0 {
		gaps = append(gaps, text.Count(t.Unread, "session")+" could not be read")
	}
	if t.Abridged > 0 {
		gaps = append(gaps, text.Count(t.Abridged, "abridged session")+" did not keep the nodes and vetoes of some failed attempts")
	}
	return strings.Join(gaps, ", and ")
}
