package record

import (
	"context"
	"sync"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Hit is the outcome of a search for a breakpoint.
type Hit struct {
	Found bool
	// Session and Step say where it stops.
	Session Ref
	Step    int
	// Unread counts the sessions on the way that could not be read.
	Unread int
}

// Seek finds the first stop in one session and those beyond it. It looks at
// one session of each run, since the others repeat it.
func (t *Timeline) Seek(ctx context.Context, first Ref, d step.Direction, breakpoints []step.Breakpoint) Hit {
	var hit Hit
	known := &owners{of: map[string]string{}}
	for r, ok := first, true; ok && ctx.Err() == nil; r, ok = t.Beyond(r, d) {
		session, err := t.logs[r.Log].Events(r.ID)
		if err != nil {
			hit.Unread++
			continue
		}
		tree := step.NewTree(session)
		hits := step.NewHits(tree, breakpoints, known.in(t.logs[r.Log], r.ID))
		if at := hits.Between(tree.Edge(d), tree.Edge(-d)); at >= 0 {
			return Hit{Found: true, Session: r, Step: at, Unread: hit.Unread}
		}
	}
	return hit
}

// owners remembers the top owners of jobs across the sessions of a search.
type owners struct {
	of    map[string]string
	index *scheduler.Scheduler
}

// in reads a session's input only on meeting a job that is not yet known.
func (o *owners) in(h trace.History, id uint64) step.Owner {
	inspector := sync.OnceValue(func() *inspect.Inspector {
		session, err := h.Session(id)
		if err != nil {
			return nil
		}
		in, err := inspectorOf(session, h, o.index)
		if err == nil {
			o.index = in.Scheduler()
		}
		return in
	})
	return func(job string) string {
		if _, known := o.of[job]; !known && inspector() != nil {
			o.of[job] = ownerOf(inspector(), job)
		}
		return o.of[job]
	}
}
