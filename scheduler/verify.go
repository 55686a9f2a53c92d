package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// The sessions that [Verify] does not run.
var (
	// ErrNotRepeatable is for a capture of stock Volcano, whose events are what
	// a debugger saw rather than what a session recorded.
	ErrNotRepeatable = errors.New("a capture of another program cannot be run again event for event")
	// ErrSkipped is for a session of which the trace's reader passed over a part.
	ErrSkipped = errors.New("a later release recorded more of the session than this one reads")
)

// MismatchError reports the first event in which a re-run departs from a record.
type MismatchError struct {
	// Event and RerunEvent index the events of each, or are the length of one that ends early.
	Event, RerunEvent int
	Recorded, Rerun   *trace.Session
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("the re-run departs from the record at event %d", e.Event)
}

// Verify runs a recorded session's input again. It returns a [*MismatchError]
// unless that gives the same events or, if another release recorded it, the
// same binds, evictions, promises of room and changes of phase.
func Verify(recorded *trace.Session) error {
	if err := Repeatable(recorded); err != nil {
		return err
	}
	s, err := Prepare(recorded.Input)
	if err != nil {
		return err
	}
	return s.Verify(recorded)
}

// Repeatable says why a session cannot be held against a re-run, or returns nil.
func Repeatable(recorded *trace.Session) error {
	switch {
	case len(recorded.Skipped) > 0:
		return ErrSkipped
	case slices.ContainsFunc(recorded.Events, marksUnreadable):
		return ErrNotRepeatable
	}
	return nil
}

func marksUnreadable(e trace.Event) bool {
	warning, ok := e.Detail.(*trace.Warning)
	return ok && warning.Code == trace.CodeUnreadable
}

// Verify is the function [Verify] for a scheduler prepared, or forked, from
// the input of a session that is [Repeatable].
func (s *Scheduler) Verify(recorded *trace.Session) error {
	rerun := s.Run(ReplayOptions(recorded)).Session
	if recorded.Recorder != "" {
		return CompareDecisions(recorded, rerun)
	}
	if at := trace.FirstDifference(recorded, rerun); at >= 0 {
		return &MismatchError{at, at, recorded, rerun}
	}
	return nil
}

// An effect is something that a session did to the cluster: a pod's step to or
// from a node, or a job's to a phase. Every release records these alike.
type effect struct {
	kind        trace.Kind
	subject, to string
	event       int
}

// CompareDecisions returns a [*MismatchError] unless two sessions have the same
// binds, evictions, promises of room and changes of phase.
func CompareDecisions(recorded, rerun *trace.Session) error {
	theirs := effectsOf(rerun)
	for i, ours := range effectsOf(recorded) {
		if again := theirs[i]; ours.kind != again.kind || ours.subject != again.subject || ours.to != again.to {
			return &MismatchError{ours.event, again.event, recorded, rerun}
		}
	}
	return nil
}

// effectsOf ends with the end of the session, so that lists of unequal length
// differ before either runs out.
func effectsOf(s *trace.Session) []effect {
	var steps, phases []effect
	for d := range s.Decisions() {
		steps = append(steps, effect{d.Kind, d.Pod, d.Node, d.Commit})
	}
	for i, e := range s.Events {
		if status, ok := e.Detail.(*trace.JobStatus); ok && status.Was != status.Phase {
			phases = append(phases, effect{e.Kind, e.Job, string(status.Phase), i})
		}
	}
	slices.SortFunc(phases, func(a, b effect) int { return cmp.Compare(a.subject, b.subject) })
	return append(slices.Concat(steps, phases), effect{kind: trace.KindClose, event: len(s.Events)})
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

// Unabridge returns a recorded session with whole tables for one pod, given as
// "namespace/name", by running its input again. Its events keep their indexes.
// It costs least if s was prepared from an input like the session's.
func (s *Scheduler) Unabridge(recorded *trace.Session, pod string) (*trace.Session, error) {
	if !recorded.Abridged {
		return recorded, nil
	}
	fork, err := s.Fork(recorded.Input)
	if err != nil {
		return nil, err
	}
	options := ReplayOptions(recorded)
	options.WholeFor = pod
	whole := fork.Run(options).Session
	if !slices.EqualFunc(recorded.Events, whole.Events, sameStep) {
		return nil, fmt.Errorf("the tables of %s cannot be computed again: "+
			"this release decides otherwise than the one that recorded the session, or records other events", pod)
	}
	unabridged := *recorded
	unabridged.Events, unabridged.Nodes, unabridged.Refusals = whole.Events, whole.Nodes, whole.Refusals
	unabridged.Abridged, unabridged.RowLimit = whole.Abridged, whole.RowLimit
	return &unabridged, nil
}

func sameStep(a, b trace.Event) bool {
	if ours, ok := a.Detail.(*trace.Choice); ok {
		if theirs, ok := b.Detail.(*trace.Choice); !ok || ours.Score != theirs.Score || ours.Ties != theirs.Ties || ours.Unscored != theirs.Unscored {
			return false
		}
	}
	return a.Kind == b.Kind && a.Outcome == b.Outcome && a.Job == b.Job && a.Pod == b.Pod && a.Node == b.Node
}
