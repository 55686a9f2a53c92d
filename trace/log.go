package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Log is the [History] that a [Writer] wrote, or is writing. It reads the
// segments' indexes at once and a session only when asked. It keeps no file
// open, so it never holds up the writer and needs no closing.
type Log struct {
	fsys fs.FS
	// only is the segment's name if the log is a single file.
	only string

	// refreshing orders the changes to what mu guards. It is held while
	// reading files, so that mu never is.
	refreshing sync.Mutex
	mu         sync.Mutex
	catalogue

	cache cache
}

var _ History = (*Log)(nil)

// A catalogue is what the heads of a log's records say.
type catalogue struct {
	segments []*segment
	// summaries and entries are parallel.
	summaries []Summary
	entries   []entry
	results   map[uint64]results
	// last is the highest ID that a header, a session or a gap accounts for.
	last uint64
}

type segment struct {
	name string
	// size is how much the last pass was given, and end how far it came.
	size, end int64
	flaw      flaw
	closed    bool
	// after and last are the catalogue's last before and after its records.
	after, last uint64
	inputs      []block
	events      block
	notes       []Note
	// damage holds what reading its blocks has found, by offset.
	damage map[int64]Damage
}

// An entry says where a session is.
type entry struct {
	stamp
	segment *segment
	// inputs counts the segment's input blocks that make up the session's input.
	inputs int
	events block
}

type results struct {
	failed int
	places []place
}

type place struct {
	segment *segment
	block
}

// OpenLog opens the log in a folder, or a single segment of one.
func OpenLog(path string) (*Log, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("open the trace: %w", err)
	}
	l := &Log{fsys: os.DirFS(path)}
	if !info.IsDir() {
		l.fsys, l.only = os.DirFS(filepath.Dir(path)), filepath.Base(path)
	}
	if _, err := l.Refresh(); err != nil {
		return nil, err
	}
	return l, nil
}

// OpenFS opens the log at the root of fsys, whose files must implement
// [io.ReaderAt]. It reads in few, large pieces, so fsys may be remote.
func OpenFS(fsys fs.FS) (*Log, error) {
	l := &Log{fsys: fsys}
	if _, err := l.Refresh(); err != nil {
		return nil, err
	}
	return l, nil
}

type segmentFile struct {
	name string
	size int64
}

// listSegments returns the segments in fsys, oldest first.
func listSegments(fsys fs.FS) ([]segmentFile, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, err
	}
	var files []segmentFile
	for _, e := range entries {
		if e.IsDir() || !strings.HasSuffix(e.Name(), SegmentSuffix) {
			continue
		}
		switch info, err := e.Info(); {
		case err == nil:
			files = append(files, segmentFile{e.Name(), info.Size()})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return files, nil
}

func (l *Log) list() ([]segmentFile, error) {
	if l.only == "" {
		return listSegments(l.fsys)
	}
	info, err := fs.Stat(l.fsys, l.only)
	if err != nil {
		return nil, err
	}
	return []segmentFile{{l.only, info.Size()}}, nil
}

// Refresh takes in what was appended since the last call, forgets what
// retention has deleted, and reports whether there was either.
func (l *Log) Refresh() (changed bool, err error) {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	files, err := l.list()
	if err != nil {
		return false, fmt.Errorf("list the trace: %w", err)
	}
	l.mu.Lock()
	changed = l.forget(files)
	l.mu.Unlock()
	for i, file := range files {
		s := &segment{name: file.name}
		if i < len(l.segments) {
			if s = l.segments[i]; s.size == file.size {
				continue
			}
		}
		if err := l.extend(s, file.size, i == len(l.segments)); err != nil {
			return changed, fmt.Errorf("read the trace: %w", err)
		}
		changed = true
	}
	return changed, nil
}

// forget drops the segments that are gone. Retention takes the oldest and a
// writer extends the newest; after any other change, it drops all.
func (c *catalogue) forget(files []segmentFile) (changed bool) {
	gone := slices.IndexFunc(c.segments, func(s *segment) bool { return len(files) > 0 && s.name == files[0].name })
	if gone < 0 || !continues(c.segments[gone:], files) {
		changed = len(c.segments) > 0
		*c = catalogue{results: map[uint64]results{}}
		return changed
	}
	if gone == 0 {
		return false
	}
	expired := c.segments[gone-1].last
	kept, _ := slices.BinarySearchFunc(c.summaries, expired+1, byID)
	c.segments, c.entries = slices.Delete(c.segments, 0, gone), slices.Delete(c.entries, 0, kept)
	c.summaries = c.summaries[kept:]
	maps.DeleteFunc(c.results, func(id uint64, _ results) bool { return id <= expired })
	return true
}

func continues(known []*segment, files []segmentFile) bool {
	if len(files) < len(known) {
		return false
	}
	for i, s := range known {
		growing := i == len(known)-1 && files[i].size >= s.end
		if files[i].name != s.name || files[i].size != s.size && !growing {
			return false
		}
	}
	return true
}

func (l *Log) extend(s *segment, size int64, isNew bool) error {
	var pass reading
	r, err := openSegment(l.fsys, s.name, size)
	if err == nil {
		pass, err = r.read(s.end)
		r.close()
	}
	if errors.Is(err, fs.ErrNotExist) { // Retention came first; the next listing will show it.
		pass, err = reading{end: s.end, closed: true}, nil
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if isNew {
		l.segments = append(l.segments, s)
	}
	l.take(s, size, pass)
	return nil
}

func (c *catalogue) take(s *segment, size int64, pass reading) {
	if s.end == 0 {
		s.after, c.last = pass.after, max(c.last, pass.after)
	}
	s.size, s.end, s.flaw, s.closed = size, pass.end, pass.flaw, pass.closed
	shared := true
	for _, r := range pass.records {
		if f := c.admit(s, r); f != "" {
			s.end, s.flaw, s.closed = r.offset, f, false
			break
		}
		if r.kind != recordResults || r.summary.Failed == 0 {
			continue
		}
		if at, found := slices.BinarySearchFunc(c.summaries, r.summary.ID, byID); found {
			if shared { // Callers may be reading the list.
				c.summaries, shared = slices.Clone(c.summaries), false
			}
			c.summaries[at].Failed += r.summary.Failed
		}
	}
	s.last = c.last
}

func (c *catalogue) admit(s *segment, r *record) flaw {
	switch r.kind {
	case recordSession:
		return c.admitSession(s, r)
	case recordResults:
		known := c.results[r.summary.ID]
		c.results[r.summary.ID] = results{known.failed + r.summary.Failed, append(known.places, place{s, r.content})}
	case recordNote:
		s.notes = append(s.notes, r.note)
		c.last = max(c.last, r.note.After+r.note.Missing)
	}
	return ""
}

func (c *catalogue) admitSession(s *segment, r *record) flaw {
	if r.summary.ID <= c.last {
		return flaw(fmt.Sprintf("session %d follows session %d, so the folder mixes two traces", r.summary.ID, c.last))
	}
	if len(s.inputs) == 0 && (r.input.size == 0 || r.content.size == 0) {
		return "its first session is not whole"
	}
	if r.input.size > 0 {
		s.inputs = append(s.inputs, r.input)
	}
	if r.content.size > 0 {
		s.events = r.content
	}
	r.summary.Failed = c.results[r.summary.ID].failed
	c.summaries = append(c.summaries, r.summary)
	c.entries = append(c.entries, entry{r.stamp, s, len(s.inputs), s.events})
	c.last = r.summary.ID
	return ""
}

// Summaries implements [History]. It may list a session that turns out to be
// damaged when it is read.
func (l *Log) Summaries() []Summary {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.summaries)
}

// Notes implements [History].
func (l *Log) Notes() []Note {
	l.mu.Lock()
	defer l.mu.Unlock()
	var notes []Note
	for _, s := range l.segments {
		notes = append(notes, s.notes...)
	}
	return notes
}

// Closed reports whether the log's writer closed it. If not, the writer is
// still at work or was killed, or the log is a copy that was cut short.
func (l *Log) Closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.segments) > 0 && l.segments[len(l.segments)-1].closed
}
