package scheduler

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/vcdebug/vcdebug/trace"
)

// ErrNotRepeatable is [Verify]'s answer for a capture of stock Volcano, whose
// events are what a debugger saw rather than what a session recorded.
var ErrNotRepeatable = errors.New("a capture of another program cannot be run again event for event")

// MismatchError reports the first event in which a re-run departs from a record.
type MismatchError struct {
	// Event indexes the events of both. It is the length of one that ends early.
	Event           int
	Recorded, Rerun *trace.Session
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("the re-run departs from the record at event %d", e.Event)
}

// Verify runs a recorded session's input again. It returns a [*MismatchError]
// unless that gives the same events.
func Verify(recorded *trace.Session) error {
	if slices.ContainsFunc(recorded.Events, marksUnreadable) {
		return ErrNotRepeatable
	}
	s, err := Prepare(recorded.Input)
	if err != nil {
		return err
	}
	return s.Verify(recorded)
}

// Verify is the function [Verify] for a scheduler prepared, or forked, from
// the recorded input.
func (s *Scheduler) Verify(recorded *trace.Session) error {
	rerun := s.Run(ReplayOptions(recorded)).Session
	if samePrefix(recorded, rerun, max(len(recorded.Events), len(rerun.Events))) {
		return nil
	}
	shorter := min(len(recorded.Events), len(rerun.Events))
	first := sort.Search(shorter, func(i int) bool { return !samePrefix(recorded, rerun, i+1) })
	return &MismatchError{Event: first, Recorded: recorded, Rerun: rerun}
}

func marksUnreadable(e trace.Event) bool {
	warning, ok := e.Detail.(*trace.Warning)
	return ok && warning.Code == trace.CodeUnreadable
}

func samePrefix(a, b *trace.Session, events int) bool {
	encode := func(s *trace.Session) []byte {
		return trace.EncodeEvents(&trace.Session{Events: s.Events[:min(events, len(s.Events))], Nodes: s.Nodes, Refusals: s.Refusals})
	}
	return bytes.Equal(encode(a), encode(b))
}

// ReplayOptions returns the options under which a recorded session's input
// gives that session again.
func ReplayOptions(recorded *trace.Session) Options {
	options := Options{Replay: true, RowLimit: -1}
	if recorded.Abridged {
		options.RowLimit = recorded.RowLimit
	}
	return options
}
