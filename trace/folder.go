package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultSegmentSize = 16 << 20
	leastRetention     = 1 << 10
	// A reader holds every session's summary, so idle sessions, which take
	// next to no bytes, are bounded by their number.
	maxSegmentSessions  = 100_000
	maxRetainedSessions = 1_000_000
)

// A folder is a log's segments as their writer sees them: it rotates them and
// keeps them within the retention.
type folder struct {
	dir string
	WriterOptions
	lock   io.Closer
	create func(path string) (file, error)

	old []oldSegment
	// current is nil until there is something to write.
	current  *segmentWriter
	sequence int
	// last is the highest ID that a session or a gap in the log accounts for.
	last    uint64
	written int64
	closed  bool
}

type oldSegment struct {
	segmentFile
	after uint64
}

func openFolder(dir string, options WriterOptions) (*folder, error) {
	if options.Retention != 0 && options.Retention < leastRetention {
		return nil, fmt.Errorf("a retention of %d bytes could not hold a session", options.Retention)
	}
	if options.SegmentSize <= 0 {
		options.SegmentSize = min(defaultSegmentSize, cmp.Or(options.Retention/8, defaultSegmentSize))
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, WriterOptions: options, lock: lock, create: createFile}
	if err := f.survey(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return f, nil
}

// survey takes over what earlier writers left.
func (f *folder) survey() error {
	files, err := listSegments(os.DirFS(f.dir))
	if err != nil {
		return err
	}
	for _, file := range files {
		number, _, _ := strings.Cut(file.name, "-")
		sequence, err := strconv.Atoi(number)
		if err != nil {
			return fmt.Errorf("%s was renamed, so its place in the trace is unknown: move it elsewhere", file.name)
		}
		f.sequence = max(f.sequence, sequence)
	}
	if newest := len(files) - 1; newest >= 0 && files[newest].size < headerSize {
		if err := os.Remove(f.path(files[newest].name)); err != nil {
			return err
		}
		files = files[:newest]
	}
	for i, file := range files {
		if err := f.takeOver(file, i == len(files)-1); err != nil {
			return err
		}
	}
	return nil
}

// leastRecord is fewer bytes than any session's record takes.
const leastRecord = 20

func (f *folder) takeOver(file segmentFile, newest bool) error {
	r, err := openSegment(os.DirFS(f.dir), file.name, file.size)
	if err != nil {
		return err
	}
	defer r.close()
	pass, err := r.read(0)
	if err != nil {
		return err
	}
	f.last = max(f.last, pass.after)
	for _, each := range pass.records {
		if f.last = max(f.last, each.note.After+each.note.Missing); each.kind == recordSession {
			f.last = max(f.last, each.summary.ID)
		}
	}
	switch torn := pass.flaw == errCut || pass.flaw == "" && !pass.closed; {
	case newest && torn:
		f.current, err = resumeSegment(f.path(file.name), pass)
		return err
	case newest && !pass.closed:
		// Sessions may lie behind the damage, and no ID is ever used twice.
		f.last += uint64(file.size-pass.end) / leastRecord
	}
	f.old = append(f.old, oldSegment{file, pass.after})
	return nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) usage() (bytes int64, segments int) {
	for _, s := range f.old {
		bytes += s.size
	}
	if f.current == nil {
		return bytes, len(f.old)
	}
	return bytes + f.current.size, len(f.old) + 1
}

// writeSession writes the record that build drafts. It asks for a whole one
// to begin a segment.
func (f *folder) writeSession(id uint64, build func(whole bool) (d draft, objects int, err error)) error {
	if f.current != nil && f.current.full(f.SegmentSize) {
		if err := f.rotate(); err != nil {
			return err
		}
	}
	whole := f.current == nil || f.current.sessions == 0
	d, objects, err := build(whole)
	if err == nil && !whole && !f.fits(d) {
		if err = f.rotate(); err == nil {
			d, objects, err = build(true)
		}
	}
	if err == nil {
		err = f.write(d)
	}
	if err == nil {
		f.last = id
		f.current.count(objects)
	}
	return err
}

func (f *folder) writeOther(h head, content []byte) error {
	d, err := newDraft(h, nil, content)
	if err != nil {
		return err
	}
	return f.write(d)
}

// need returns the size at which the current segment would close after d.
func (f *folder) need(d draft) int64 {
	need := d.size() + int64(len(d.framed)) + indexOverhead
	if f.current == nil {
		return need + headerSize
	}
	return need + f.current.size + int64(len(f.current.index))
}

func (f *folder) fits(d draft) bool { return f.Retention == 0 || f.need(d) <= f.Retention }

func (f *folder) write(d draft) error {
	if f.closed {
		return fs.ErrClosed
	}
	if f.current != nil && !f.fits(d) {
		if err := f.rotate(); err != nil {
			return err
		}
	}
	if !f.fits(d) {
		return fmt.Errorf("it takes %d bytes, more than the retention of %d", f.need(d), f.Retention)
	}
	if err := f.makeRoom(f.need(d)); err != nil {
		return err
	}
	if f.current == nil {
		if err := f.begin(); err != nil {
			return err
		}
	}
	err := f.current.append(d)
	if err == nil {
		f.written += d.size()
	}
	return err
}

// makeRoom deletes the oldest segments until need more bytes may be kept.
func (f *folder) makeRoom(need int64) error {
	for _, s := range f.old {
		need += s.size
	}
	for f.Retention > 0 && len(f.old) > 0 {
		tooMany := len(f.old) > 1 && f.last-f.old[1].after >= maxRetainedSessions
		if need <= f.Retention && !tooMany {
			break
		}
		if err := os.Remove(f.path(f.old[0].name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		need -= f.old[0].size
		f.old = slices.Delete(f.old, 0, 1)
	}
	return nil
}

func (f *folder) begin() (err error) {
	// The random part keeps a reader from taking a new log for the one it knows.
	name := fmt.Sprintf("%010d-%08x%s", f.sequence+1, rand.Uint32(), SegmentSuffix)
	if f.current, err = beginSegment(f.create, f.path(name), f.last); err == nil {
		f.sequence++
		f.written += headerSize
	}
	return err
}

// rotate closes the current segment. If the index cannot be written, the
// segment stays current.
func (f *folder) rotate() error {
	s, before := f.current, f.current.size
	if err := s.seal(); err != nil {
		return err
	}
	f.written += s.size - before
	f.old, f.current = append(f.old, oldSegment{segmentFile{filepath.Base(s.path), s.size}, s.after}), nil
	return errors.Join(s.file.Sync(), s.file.Close())
}

func (f *folder) close() (err error) {
	if f.current != nil {
		err = f.rotate()
	}
	if f.current != nil {
		err, f.current = errors.Join(err, f.current.file.Close()), nil
	}
	f.closed = true
	return errors.Join(err, f.lock.Close())
}
