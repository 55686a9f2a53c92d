package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// WriterOptions size a log. The zero value keeps everything.
type WriterOptions struct {
	// Retention bounds the bytes of all segments, and their sessions to about
	// a million. The oldest segments are deleted to stay within it, and when
	// the volume is full.
	Retention int64
	// SegmentSize is the size past which a new segment begins. The default is
	// 16 MiB, or an eighth of Retention if that is less.
	SegmentSize int64
	// After is the number of the session before the first of a new log, which
	// then begins as one does whose earlier segments are gone.
	After uint64
}

// Stats describes a Writer's work.
type Stats struct {
	// Bytes and Segments are what the folder holds.
	Bytes    int64
	Segments int
	// Written counts the bytes since the Writer was made.
	Written int64
	// Deleted counts the sessions that went with files that somebody else
	// deleted or replaced, and Reopened how often that was found.
	Deleted, Reopened uint64
}

// Writer appends to the log in a folder, and is safe for concurrent use.
//
// A call that fails, as on a full disk, leaves the log sound and the Writer
// usable: the next call that succeeds first records a [NoteGap]. So does
// one that finds the folder or the open segment gone, after making them again.
type Writer struct {
	mu     sync.Mutex
	folder *folder
	// previous is the last session written, which the next is compared with.
	previous written
	// The sessions after folder.last and before next are missing.
	next uint64
	loss loss
	// parting is why the next session begins another run, if it does.
	parting string
}

type written struct {
	cluster *cluster.Cluster
	setting string
	events  []byte
}

// A loss is what has failed since the last gap was recorded.
type loss struct {
	cause          error
	results, notes int
}

var (
	errDeleted    = errors.New("the trace's files were deleted or replaced")
	errUnrecorded = errors.New("the previous writer could not write")
)

// NewWriter opens the log in dir, which it creates if need be. Sessions are
// numbered on from those already there. If the previous writer was killed, its
// last, partial record is dropped.
func NewWriter(dir string, options WriterOptions) (*Writer, error) {
	f, err := openFolder(dir, options)
	if err != nil {
		return nil, fmt.Errorf("open the trace in %s: %w", dir, err)
	}
	w := &Writer{folder: f, next: max(f.last, f.reserved) + 1}
	if f.reserved > f.last {
		w.loss.cause = errUnrecorded
	}
	if f.current != nil {
		// A failure is recorded later, as a gap.
		_ = w.AppendNote(Note{Kind: NoteScheduler, Text: "the previous writer stopped without closing the trace"})
	}
	return w, nil
}

// NextID returns the least ID that the next session may have.
func (w *Writer) NextID() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.next
}

// Stats returns the Writer's figures.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.folder
	stats := Stats{Bytes: f.oldBytes(), Segments: len(f.old), Written: f.written, Deleted: f.deleted, Reopened: f.reopened}
	if f.current != nil {
		stats.Bytes, stats.Segments = stats.Bytes+f.current.size, stats.Segments+1
	}
	return stats
}

// Append records s, and sets its ID if that is 0. The IDs that s passes over
// are recorded as a gap.
func (w *Writer) Append(s *Session) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.ID == 0 {
		s.ID = w.next
	}
	if s.ID < w.next {
		return fmt.Errorf("record session %d: the trace has already reached %d", s.ID, w.next-1)
	}
	w.next = s.ID
	err := w.writeSession(s)
	w.next++
	if err != nil {
		w.loss.cause = err
		w.folder.reserve(s.ID)
		return fmt.Errorf("record session %d: %w", s.ID, err)
	}
	return nil
}

func (w *Writer) writeSession(s *Session) error {
	if len(s.Skipped) > 0 { // The copy would pass for whole.
		return errLater
	}
	if s.Check != nil {
		return errors.New("what a re-run added to it would pass for captured")
	}
	if err := s.checkTables(); err != nil {
		return err
	}
	setting, err := settingOf(s)
	if err != nil {
		return err
	}
	coder := eventsCoder(s)
	if err := coder.Finish(); err != nil {
		return err
	}
	events := coder.Message()
	now := written{s.Input.Cluster, setting, events}
	delta := changes(w.previous.cluster, now.cluster)
	h := head{kind: recordSession, summary: s.Summary(), stamp: stampOf(s)}
	h.summary.Changed = len(delta.Put) + len(delta.Remove)
	h.summary.Repeats = bytes.Equal(now.events, w.previous.events)
	if !h.summary.Repeats && len(s.Timing.Spans) > 0 {
		codeSpans(coder, s)
		events = coder.Message()
	}
	if before := w.folder.inherited.signature(dirStore(w.folder.dir)); before != nil {
		w.parting = before.parting(signatureOf(s.Origin, s.Input.Setup, s.Input.Cluster))
	}
	w.folder.inherited = opening{}
	err = w.write(func() error {
		if w.parting != "" {
			if err := w.writeNote(runNote(w.parting)); err != nil {
				return err
			}
			w.parting = ""
		}
		return w.folder.writeSession(s.ID, func(whole bool) (draft, int, error) { return w.draft(h, now, events, delta, whole) })
	})
	if err == nil {
		w.previous = now
	}
	return err
}

// write calls record, more than once if room has to be made, when the folder
// is in order and accounts for all that came before.
func (w *Writer) write(record func() error) error {
	if w.folder.closed {
		return fs.ErrClosed
	}
	if !w.folder.intact() {
		if err := w.folder.reenter(); err != nil {
			return err
		}
		w.loss.cause = errDeleted
	}
	return w.folder.withRoom(func() error {
		if err := w.markGap(); err != nil {
			return err
		}
		return record()
	})
}

// draft returns a session's record, whole or as it differs from the previous
// one, and counts the objects in it.
func (w *Writer) draft(h head, now written, events []byte, delta cluster.Delta, whole bool) (d draft, objects int, err error) {
	change := &inputChange{setting: now.setting, Delta: delta}
	if whole {
		change.Delta = cluster.Delta{Put: slices.Collect(now.cluster.All())}
	} else {
		if now.setting == w.previous.setting {
			change.setting = ""
		}
		if h.summary.Repeats {
			events = nil
		}
	}
	var input []byte
	if !change.empty() {
		if input, err = inputMessage(change); err != nil {
			return d, 0, err
		}
	}
	d, err = newDraft(h, input, events)
	return d, len(change.Put), err
}

// AppendResults records what became of binds and evictions.
func (w *Writer) AppendResults(results ...Result) error {
	bySession := map[uint64][]Result{}
	for _, r := range results {
		bySession[r.Session] = append(bySession[r.Session], r)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	left := len(results)
	for _, id := range slices.Sorted(maps.Keys(bySession)) {
		if err := w.writeResults(id, bySession[id]); err != nil {
			w.loss.cause, w.loss.results = err, w.loss.results+left
			return fmt.Errorf("record the results of session %d: %w", id, err)
		}
		left -= len(bySession[id])
	}
	return nil
}

func (w *Writer) writeResults(id uint64, results []Result) error {
	h := head{kind: recordResults, summary: Summary{ID: id}}
	for _, r := range results {
		if r.Error != "" {
			h.summary.Failed++
		}
	}
	var c wire.Coder
	codeResults(&c, &results)
	message := c.Message()
	return w.write(func() error { return w.folder.writeOther(h, message) })
}

// AppendNote records n after the sessions so far; without a Time, as of now.
// A note's Missing uses up that many IDs. Text beyond 16 KiB is cut off.
func (w *Writer) AppendNote(n Note) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.write(func() error { return w.writeNote(n) })
	w.next += n.Missing
	if err != nil {
		w.loss.cause = err
		w.loss.notes++
		return fmt.Errorf("record a note: %w", err)
	}
	return nil
}

func (w *Writer) writeNote(n Note) error {
	if n.Time.IsZero() {
		n.Time = time.Now()
	}
	n.After = w.folder.last
	n.Kind, n.Subject, n.Text = NoteKind(clip(string(n.Kind))), clip(n.Subject), clip(n.Text)
	if err := w.folder.writeOther(head{kind: recordNote, note: n}, nil); err != nil {
		return err
	}
	w.folder.last += n.Missing
	return nil
}

func clip(s string) string {
	if len(s) <= maxNoteField {
		return s
	}
	return strings.ToValidUTF8(s[:maxNoteField], "")
}

// markGap records what was lost since the last record, if anything was.
func (w *Writer) markGap() error {
	missing := w.next - 1 - w.folder.last
	if missing == 0 && w.loss == (loss{}) {
		return nil
	}
	if err := w.writeNote(Note{Kind: NoteGap, Missing: missing, Text: w.loss.String()}); err != nil {
		return err
	}
	w.loss = loss{}
	w.folder.release()
	return nil
}

func (l loss) String() string {
	why := cmp.Or(l.cause, errors.New("recording fell behind"))
	if path, ok := errors.AsType[*fs.PathError](why); ok {
		why = path.Err
	}
	words := why.Error()
	if l.results > 0 {
		words += "; " + text.Count(l.results, "result") + " lost"
	}
	if l.notes > 0 {
		words += "; " + text.Count(l.notes, "note") + " lost"
	}
	return words
}

// Close writes the index, flushes the log to disk and releases the folder.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.folder.closed {
		return nil
	}
	w.previous = written{}
	err := errDeleted
	if w.folder.intact() {
		err = w.write(w.folder.finish)
	}
	w.folder.closed = true
	if err := errors.Join(err, w.folder.leave()); err != nil {
		return fmt.Errorf("close the trace: %w", err)
	}
	return nil
}
