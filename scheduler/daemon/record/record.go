// Package record writes the trace from a goroutine of its own. When the disk
// is full or slow, the trace gets a gap and scheduling goes on.
package record

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

const (
	// Sessions wait in memory, and a large one takes tens of megabytes.
	maxSessions = 8
	maxResults  = 200_000
	maxNotes    = 10_000
	// gathering lets the results of a burst share records.
	gathering = 100 * time.Millisecond
)

// Log is where a Recorder writes: a [trace.Writer].
type Log interface {
	NextID() uint64
	Append(*trace.Session) error
	AppendResults(...trace.Result) error
	AppendNote(trace.Note) error
	Stats() trace.Stats
	Close() error
}

// Stats describes the recording so far.
type Stats struct {
	trace.Stats
	Recorded, Lost uint64
	Failing        bool
}

// Recorder is safe for concurrent use. Only New and Close wait for the disk.
type Recorder struct {
	open func() (Log, error)
	feed *remote.Feed
	// wake says that something waits, and hurry that it is a session.
	wake, hurry chan struct{}
	done        chan struct{}

	mu      sync.Mutex
	waiting batch
	nextID  uint64
	stats   Stats
	closing bool

	// The rest belongs to the writing goroutine.
	log Log
	// firstID is the least ID that means the same here and in the log.
	firstID uint64
	// unopened is why the log could not be opened, while it cannot.
	unopened error
}

type batch struct {
	// entries holds sessions and notes in order.
	entries         []entry
	sessions, notes int
	results         []trace.Result
	// dropped counts the results and notes for which there was no room.
	dropped int
}

type entry struct {
	session *trace.Session
	note    trace.Note
}

// New starts a recorder. It calls open now and, for as long as that fails,
// before each write. It tells feed whenever the log has grown.
func New(open func() (Log, error), feed *remote.Feed) *Recorder {
	r := &Recorder{open: open, feed: feed, nextID: 1}
	r.wake, r.hurry, r.done = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
	r.conclude(0, r.ensureLog())
	go r.run()
	return r
}

// Session gives s the next ID and records it. It must not change afterwards.
func (r *Recorder) Session(s *trace.Session) {
	r.add(func(b *batch) {
		s.ID, r.nextID = r.nextID, r.nextID+1
		if b.sessions >= maxSessions {
			r.stats.Lost++
			return
		}
		b.entries, b.sessions = append(b.entries, entry{session: s}), b.sessions+1
	})
	signal(r.hurry)
}

// Result records how a bind or an eviction ended.
func (r *Recorder) Result(result trace.Result) {
	r.add(func(b *batch) {
		if len(b.results) >= maxResults {
			b.dropped++
			return
		}
		b.results = append(b.results, result)
	})
}

// Note records something that happened between sessions.
func (r *Recorder) Note(kind trace.NoteKind, subject, text string) {
	r.add(func(b *batch) {
		if b.notes >= maxNotes {
			b.dropped++
			return
		}
		note := trace.Note{Kind: kind, Time: time.Now(), Subject: subject, Text: text}
		b.entries, b.notes = append(b.entries, entry{note: note}), b.notes+1
	})
}

func (r *Recorder) add(edit func(*batch)) {
	r.mu.Lock()
	edit(&r.waiting)
	r.mu.Unlock()
	signal(r.wake)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Stats returns the figures as of the last write.
func (r *Recorder) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

// Close writes what waits and closes the log, unless ctx ends first.
func (r *Recorder) Close(ctx context.Context) {
	r.add(func(*batch) { r.closing = true })
	select {
	case <-r.done:
	case <-ctx.Done():
	}
}

func (r *Recorder) run() {
	defer close(r.done)
	for range r.wake {
		r.mu.Lock()
		b, closing := r.waiting, r.closing
		r.waiting = batch{}
		r.mu.Unlock()
		if len(b.entries)+len(b.results)+b.dropped > 0 {
			r.conclude(r.write(b))
		}
		if closing {
			break
		}
		if len(b.results) > 0 {
			select {
			case <-time.After(gathering):
			case <-r.hurry:
			}
		}
	}
	if r.log != nil {
		if err := r.log.Close(); err != nil {
			klog.ErrorS(err, "Cannot close the trace")
		}
	}
}

func (r *Recorder) ensureLog() error {
	if r.log != nil {
		return nil
	}
	log, err := r.open()
	if err != nil {
		r.unopened = err
		return err
	}
	r.log, r.firstID = log, log.NextID()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.nextID = max(r.nextID, r.firstID)
	return nil
}

// write returns the last session that it recorded, and the last failure.
func (r *Recorder) write(b batch) (latest uint64, failure error) {
	recorded := 0
	defer func() {
		if fault := recover(); fault != nil {
			failure = fmt.Errorf("internal error: %v", fault)
			klog.ErrorS(failure, "Cannot encode the trace", "stack", string(debug.Stack()))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stats.Recorded += uint64(recorded)
		r.stats.Lost += uint64(b.sessions - recorded)
	}()
	if err := r.ensureLog(); err != nil {
		return 0, err
	}
	succeeded := func(err error) bool {
		if err != nil {
			failure = err
		}
		return err == nil
	}
	for _, e := range b.entries {
		switch {
		case e.session == nil:
			succeeded(r.log.AppendNote(e.note))
		case e.session.ID < r.firstID: // It was numbered before the log could be read.
		case succeeded(r.explainLateStart(e.session.ID)) && succeeded(r.log.Append(e.session)):
			latest, recorded = e.session.ID, recorded+1
		}
	}
	succeeded(r.log.AppendResults(slices.DeleteFunc(b.results, func(result trace.Result) bool { return result.Session < r.firstID })...))
	if b.dropped > 0 {
		words := "recording fell behind; " + text.Count(b.dropped, "record") + " of results or notes lost"
		succeeded(r.log.AppendNote(trace.Note{Kind: trace.NoteGap, Text: words}))
	}
	return latest, failure
}

// explainLateStart says why the sessions before id are missing, if it is
// because the log could not be opened.
func (r *Recorder) explainLateStart(id uint64) error {
	if r.unopened == nil {
		return nil
	}
	gap := trace.Note{Kind: trace.NoteGap, Text: r.unopened.Error(), Missing: id - r.log.NextID()}
	r.unopened = nil
	return r.log.AppendNote(gap)
}

// conclude publishes the state after a write. Only a recorded session ends a
// failure: a short note may fit where a session does not.
func (r *Recorder) conclude(latest uint64, failure error) {
	var folder trace.Stats
	if r.log != nil {
		folder = r.log.Stats()
	}
	r.mu.Lock()
	before := r.stats
	deleted, failing := folder.Deleted-before.Deleted, failure != nil || before.Failing && latest == 0
	r.stats.Stats, r.stats.Lost, r.stats.Failing = folder, before.Lost+deleted, failing
	r.mu.Unlock()
	if folder.Reopened > before.Reopened {
		klog.ErrorS(nil, "The trace's files were deleted or replaced; recording goes on in new ones", "sessionsLost", deleted)
	}
	switch {
	case failing && !before.Failing:
		klog.ErrorS(failure, "Cannot record the trace; scheduling goes on")
	case before.Failing && !failing:
		klog.InfoS("Recording the trace again")
	}
	r.feed.Update(func(status *remote.Status) {
		status.Latest = max(status.Latest, latest)
		if failure != nil {
			status.TraceError = failure.Error()
		} else if !failing {
			status.TraceError = ""
		}
	})
}
