package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/bridge"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Session is a session with the indexes that make every key quick. It is
// immutable.
type Session struct {
	Ref Ref
	*step.Tree
	State *state.State
	Scope *query.Scope
	// Source returns the release of Volcano that the steps are traced to.
	Source func() *bridge.Source

	history   trace.History
	inspector *inspect.Inspector
	// unprepared says why there is no inspector.
	unprepared error
	owners     map[string]string
}

// Load reads and indexes a session. One that is near it in time, if given,
// saves indexing what they share.
func (t *Timeline) Load(r Ref, near *Session) (*Session, error) {
	h := t.logs[r.Log]
	session, err := h.Session(r.ID)
	if err != nil {
		return nil, fmt.Errorf("session %d cannot be read: %w", r.ID, err)
	}
	s := &Session{Ref: r, Tree: step.NewTree(session), history: h, owners: map[string]string{}}
	s.inspector, s.unprepared = seek.InspectorOf(session, h, near.index())
	s.State = state.New(session, s.index())
	s.Scope = query.NewScope(session, s.Tree, func() *state.State { return s.State })
	s.Source = sync.OnceValue(func() *bridge.Source { return bridge.For(session) })
	for row := 0; s.inspector != nil && row < s.State.Jobs.Len(); row++ {
		job := s.State.Jobs.Name(row)
		s.owners[job] = seek.OwnerOf(s.inspector, job)
	}
	return s, nil
}

func (s *Session) index() *scheduler.Scheduler {
	if s == nil || s.inspector == nil {
		return nil
	}
	return s.inspector.Scheduler()
}

// Owner returns the name by which a person knows a PodGroup: its top owner's.
func (s *Session) Owner(job string) string { return cmp.Or(s.owners[job], job) }

// History returns the log that the session is of.
func (s *Session) History() trace.History { return s.history }

// Inspector returns what answers questions about the session.
func (s *Session) Inspector() (*inspect.Inspector, error) { return s.inspector, s.unprepared }

// Waiting diagnoses the jobs that wait in a namespace, or with "" in any. The
// blocked ones come first, and among them those that have waited longest.
func (s *Session) Waiting(ctx context.Context, namespace string) ([]*inspect.JobAnswer, error) {
	if s.inspector == nil {
		return nil, s.unprepared
	}
	in := s.inspector.WithContext(ctx)
	answers := in.Diagnose(slices.DeleteFunc(in.Waiting(), func(w *workload.Workload) bool {
		return namespace != "" && w.Owner.Namespace != namespace
	})...)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	unblocked := func(a *inspect.JobAnswer) int { return lists.OneIf(len(a.Causes) == 0) }
	slices.SortStableFunc(answers, func(a, b *inspect.JobAnswer) int { return cmp.Or(unblocked(a)-unblocked(b), inspect.LongestWait(a, b)) })
	return answers, nil
}

// Results returns what the API server has so far made of the session's binds
// and evictions, by pod.
func (s *Session) Results() (map[string]trace.Result, error) {
	results, err := s.history.Results(s.Ref.ID)
	byPod := make(map[string]trace.Result, len(results))
	for _, result := range results {
		byPod[result.Pod] = result
	}
	return byPod, err
}

// Whole returns the session with nothing of one pod's tables and candidates
// abridged, by running its input again.
func (s *Session) Whole(ctx context.Context, pod string) (*trace.Session, error) {
	if s.inspector == nil {
		return nil, s.unprepared
	}
	return s.index().WithContext(ctx).Unabridge(s.Session, pod)
}
