package record

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vcdebug/vcdebug/trace"
)

// Feed keeps the timeline of a history that may grow, or give way to a new
// leader's. It is safe for concurrent use.
type Feed struct {
	// growing is set if a scheduler may be writing the history.
	growing bool
	current atomic.Pointer[Timeline]

	// mu orders the changes, and guards what they are built from.
	mu       sync.Mutex
	logs     []trace.History
	earlier  []Entry
	notices  []Entry
	news     []string
	lost     string
	complete bool
}

// NewFeed returns the feed of h. It reads nothing before the first change.
func NewFeed(h trace.History, growing bool) *Feed {
	f := &Feed{growing: growing, logs: []trace.History{h}}
	f.current.Store(&Timeline{superseded: make(chan struct{})})
	return f
}

// Timeline returns the sessions known now.
func (f *Feed) Timeline() *Timeline { return f.current.Load() }

// Await returns the first timeline that is ready, or nil if ctx ends first.
func (f *Feed) Await(ctx context.Context, ready func(*Timeline) bool) *Timeline {
	t := f.Timeline()
	for ; !ready(t); t = f.Timeline() {
		select {
		case <-t.superseded:
		case <-ctx.Done():
			return nil
		}
	}
	return t
}

// Refresh lists the history again.
func (f *Feed) Refresh() { f.change(func() {}) }

// Finish is Refresh for a history that will not grow again.
func (f *Feed) Finish() { f.change(func() { f.complete = true }) }

// Update is Refresh with news. A history other than the present one takes
// over from it, a notice enters the timeline, and lost says that the notice
// is why no sessions arrive.
func (f *Feed) Update(h trace.History, notice string, lost bool) {
	f.change(func() {
		switch last := len(f.logs) - 1; {
		case h == nil || h == f.logs[last]:
		case continues(h, f.logs[last]):
			f.logs = append(f.logs[:last:last], h)
		default:
			f.earlier = slices.Clip(f.Timeline().Entries)
			f.logs, f.notices = append(f.logs, h), nil
		}
		// Each failed attempt to reconnect would otherwise add a row.
		if notice != "" && (!lost || f.lost == "") {
			after, _ := f.Timeline().Latest()
			if log := len(f.logs) - 1; after.Log != log {
				after = Ref{Log: log}
			}
			f.notices = append(f.notices, noteAfter(after, notice, lost))
		}
		f.lost = ""
		if lost {
			f.lost = notice
		} else if notice != "" {
			f.news = append(f.news, notice)
		}
	})
}

// continues reports whether next is the old log written on, as it is by a
// scheduler that restarts with its folder.
func continues(next, old trace.History) bool {
	known := old.Summaries()
	if len(known) == 0 {
		return false
	}
	last := known[len(known)-1]
	return slices.ContainsFunc(next.Summaries(), func(s trace.Summary) bool { return s.ID == last.ID && s.Time.Equal(last.Time) })
}

func (f *Feed) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	close(f.current.Swap(f.build()).superseded)
}

func (f *Feed) build() *Timeline {
	t := &Timeline{Lost: f.lost, News: slices.Clip(f.news), Complete: f.complete, logs: slices.Clip(f.logs), superseded: make(chan struct{})}
	last := Ref{Log: len(f.logs) - 1}
	h := f.logs[last.Log]
	summaries := h.Summaries()
	if len(summaries) > 0 {
		last.ID = summaries[len(summaries)-1].ID
	}
	t.Compared = trace.ComparedIn(summaries)
	damage := damageOf(h, last, f.growing)
	if len(damage) > 0 {
		t.Damage = damage[0].Note
	}
	t.Entries = slices.Concat(f.earlier, fold(last.Log, summaries, slices.Concat(f.notices, notesOf(last.Log, h), damage)))
	for at := range t.Entries {
		if t.Entries[at].Note == "" {
			t.runs = append(t.runs, at)
		}
	}
	return t
}
