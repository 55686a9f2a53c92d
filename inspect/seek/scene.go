package seek

import (
	"cmp"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Scene is one session as breakpoints see it. What costs more than its events
// is read when first asked for. It is safe for concurrent use.
type Scene struct {
	// Tree's session may lack its objects, which Whole has.
	*step.Tree
	Whole     func() (*trace.Session, error)
	Inspector func() (*inspect.Inspector, error)
	State     func() (*state.State, error)
	// Owner returns the name by which a person knows a PodGroup: its top owner's.
	Owner func(job string) string

	reader *reader
}

// NewScene returns the scene of a session of h that has been read whole. A
// caller that has more of it may replace the functions before the first use.
func NewScene(h trace.History, whole *step.Tree) *Scene {
	return newReader(h).sceneOf(whole, func() (*trace.Session, error) { return whole.Session, nil })
}

// History returns the history that the session is part of.
func (s *Scene) History() trace.History { return s.reader.history }

// Before returns the latest earlier session of the same run that shows the
// cluster as it was, or nil if there is none.
func (s *Scene) Before() (*Scene, error) {
	all := s.History().Summaries()
	at, found := position(all, s.Session.ID)
	for _, earlier := range slices.Backward(all[:at]) {
		if found && earlier.Run == all[at].Run && earlier.Synthetic == "" {
			return s.reader.scene(earlier.ID)
		}
	}
	return nil, nil
}

func position(sessions []trace.Summary, id uint64) (at int, found bool) {
	return slices.BinarySearchFunc(sessions, id, func(s trace.Summary, id uint64) int { return cmp.Compare(s.ID, id) })
}

// A reader keeps what one session of a history saves in reading the next.
type reader struct {
	history trace.History

	mu     sync.Mutex
	owners map[string]string
	index  *scheduler.Scheduler
	recent []*Scene
}

func newReader(h trace.History) *reader { return &reader{history: h, owners: map[string]string{}} }

func (r *reader) scene(id uint64) (*Scene, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s, ok := lists.Find(r.recent, func(s *Scene) bool { return s.Session.ID == id }); ok {
		return s, nil
	}
	events, err := r.history.Events(id)
	if err != nil {
		return nil, err
	}
	s := r.sceneOf(step.NewTree(events), sync.OnceValues(func() (*trace.Session, error) { return r.history.Session(id) }))
	// In either direction, a session and the one before it are the last two asked for.
	r.recent = append([]*Scene{s}, lists.First(r.recent, 1)...)
	return s, nil
}

func (r *reader) sceneOf(tree *step.Tree, whole func() (*trace.Session, error)) *Scene {
	s := &Scene{Tree: tree, Whole: whole, reader: r}
	s.Inspector = sync.OnceValues(func() (*inspect.Inspector, error) {
		session, err := whole()
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		in, err := InspectorOf(session, r.history, r.index)
		if err == nil {
			r.index = in.Scheduler()
		}
		return in, err
	})
	s.State = sync.OnceValues(func() (*state.State, error) {
		session, err := whole()
		if err != nil {
			return nil, err
		}
		if in, err := s.Inspector(); err == nil {
			return state.New(session, in.Scheduler()), nil
		}
		return state.New(session, nil), nil
	})
	s.Owner = func(job string) string { return r.owner(s, job) }
	return s
}

// owner reads a session's input only on meeting a job that is not yet known.
func (r *reader) owner(s *Scene, job string) string {
	r.mu.Lock()
	owner, known := r.owners[job]
	r.mu.Unlock()
	if known {
		return owner
	}
	in, err := s.Inspector()
	if err != nil {
		return job
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owners[job] = OwnerOf(in, job)
	return r.owners[job]
}

// InspectorOf returns an inspector of a session of h. The scheduler of one that
// is near it in time, if given, saves indexing what they share.
func InspectorOf(session *trace.Session, h trace.History, near *scheduler.Scheduler) (*inspect.Inspector, error) {
	var options inspect.Options
	// Simulated sessions are a forecast, not a history.
	if session.Origin.Kind.Recorded() {
		options.Log = h
	}
	if near != nil {
		var err error
		if options.Scheduler, err = near.Fork(session.Input); err != nil {
			return nil, err
		}
	}
	return inspect.New(session, options)
}

// OwnerOf names a PodGroup's top owner.
func OwnerOf(in *inspect.Inspector, job string) string {
	return in.Ref(cluster.KindPodGroup.Named(job)).Top().String()
}
