package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Log is the [History] that a [Writer] wrote, or is writing. It reads the
// segments' indexes first and a session only when asked. It keeps no file
// open, so it never holds up the writer and needs no closing.
type Log struct {
	store Store

	// refreshing orders the changes to what mu guards. It is held while
	// reading files, so that mu never is.
	refreshing sync.Mutex
	// traces has several entries if segments of different traces were put in
	// one folder. Only Refresh uses it.
	traces []*catalogue

	mu sync.Mutex
	// The catalogue is that of the newest trace, and aside names the others.
	*catalogue
	aside []Damage
	// unread are the segments before the catalogue's, of a log from [OpenTail].
	unread []SegmentFile

	cache cache
}

var _ History = (*Log)(nil)

// OpenLog opens the log in a folder, or a single segment of one.
func OpenLog(path string) (*Log, error) {
	store, err := StoreAt(path)
	if err != nil {
		return nil, err
	}
	return OpenStore(store)
}

// OpenStore opens the log in a store.
func OpenStore(store Store) (*Log, error) {
	l := &Log{store: store, catalogue: newCatalogue()}
	if _, err := l.Refresh(); err != nil {
		return nil, err
	}
	return l, nil
}

// Refresh takes in what was appended since the last call, forgets what
// retention has deleted, and reports whether there was either.
func (l *Log) Refresh() (changed bool, err error) {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	return l.refresh()
}

func (l *Log) refresh() (changed bool, err error) {
	files, err := l.store.Segments()
	if errors.Is(err, fs.ErrNotExist) && len(l.traces) > 0 {
		return false, nil // Its writer is about to make the folder again.
	} else if err != nil {
		return false, fmt.Errorf("list the trace: %w", err)
	}
	return l.update(files)
}

func (l *Log) update(files []SegmentFile) (changed bool, err error) {
	defer l.elect()
	files = l.leaveUnread(files)
	forgot := l.forget(files)
	if changed, err = l.takeIn(files); err == nil {
		err = l.refuseNewer()
	}
	return changed || forgot, err
}

// refuseNewer keeps what came before a segment of a newer format from passing for the latest.
func (l *Log) refuseNewer() error {
	for _, c := range l.traces {
		if err := c.refusal(math.MaxUint64); err != nil {
			return fmt.Errorf("read the trace: %w", err)
		}
	}
	return nil
}

// Small segments are read several at a time, as each takes a few round trips.
const (
	batchSegments = 8
	batchBytes    = 4 << 20
)

// takeIn reads what is new in the files.
func (l *Log) takeIn(files []SegmentFile) (changed bool, err error) {
	known := l.known()
	files = lists.Filter(files, func(file SegmentFile) bool { return known[file.Name] == nil || known[file.Name].Size != file.Size })
	for len(files) > 0 {
		var passes [batchSegments]reading
		var failures [batchSegments]error
		var batch sync.WaitGroup
		n := 0
		for size := int64(0); n < min(len(files), batchSegments) && size < batchBytes; n++ {
			i, from := n, int64(0)
			if s := known[files[i].Name]; s != nil {
				from = s.end
			}
			size += files[i].Size - from
			batch.Go(func() { passes[i], failures[i] = readSegment(l.store, files[i], from) })
		}
		batch.Wait()
		for i, file := range files[:n] {
			if err := l.extend(known[file.Name], file, passes[i], failures[i]); err != nil {
				return changed, fmt.Errorf("read the trace: %w", err)
			}
			changed = true
		}
		files = files[n:]
	}
	return changed, nil
}

func (l *Log) known() map[string]*segment {
	known := map[string]*segment{}
	for _, c := range l.traces {
		for _, s := range c.segments {
			known[s.Name] = s
		}
	}
	return known
}

// forget drops the segments that are gone. Retention takes the oldest and a
// writer adds to the end; after any other change, it drops all.
func (l *Log) forget(files []SegmentFile) (changed bool) {
	sizes, before := map[string]int64{}, len(l.known())
	for _, file := range files {
		sizes[file.Name] = file.Size
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	orderly := !slices.ContainsFunc(l.traces, func(c *catalogue) bool { return !c.forget(sizes) })
	known := l.known()
	if !orderly || slices.ContainsFunc(files[:len(known)], func(file SegmentFile) bool { return known[file.Name] == nil }) {
		l.traces = nil
		return true
	}
	return len(known) < before
}

// extend takes the outcome of a pass over what is new in a file; s is nil if all of it is.
func (l *Log) extend(s *segment, file SegmentFile, pass reading, err error) error {
	isNew := s == nil
	if isNew {
		s = &segment{SegmentFile: file, segmentName: parseSegmentName(file.Name)}
	}
	vanished := errors.Is(err, fs.ErrNotExist) // The next listing will show it.
	if vanished {
		pass = reading{end: s.end, closed: true}
	} else if err != nil {
		return err
	}
	var parting string
	if isNew {
		s.of, parting = l.predecessor(s, pass)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if isNew {
		s.of.segments = append(s.of.segments, s)
	}
	if parting != "" {
		s.of.part(s, pass.firstSession().summary.Time, parting)
	}
	s.of.take(s, file.Size, pass)
	if vanished {
		s.ending = endRotation
	}
	return nil
}

// Summaries implements [History]. It may list a session that turns out to be
// damaged when it is read.
func (l *Log) Summaries() []Summary {
	all, _ := l.Tail(nil) // Whoever opens only a tail, and must know, asks for it.
	return all.Sessions
}

// Notes implements [History].
func (l *Log) Notes() []Note {
	l.mu.Lock()
	defer l.mu.Unlock()
	var notes []Note
	for _, s := range l.segments {
		if err := s.newer(); err != nil {
			notes = append(notes, Note{Kind: NoteSkipped, Text: err.Error(), After: s.after})
		}
		notes = append(notes, s.notes...)
	}
	return notes
}

// Closed reports whether the log's writer closed it. If not, the writer is
// still at work or was killed, or the log is a copy that was cut short.
func (l *Log) Closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, alone := l.store.(fileStore)
	return len(l.segments) > 0 && l.end().closed && (l.end().ending == endClose || alone)
}
