package scheduler

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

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
		if theirs, ok := b.Detail.(*trace.Choice); !ok || *ours != *theirs {
			return false
		}
	}
	return a.Kind == b.Kind && a.Outcome == b.Outcome && a.Job == b.Job && a.Pod == b.Pod && a.Node == b.Node
}
