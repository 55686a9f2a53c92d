package trace

import (
	"iter"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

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
