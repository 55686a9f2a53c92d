package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
)

const (
	defaultSegmentSize = 16 << 20
	leastSegmentSize   = 32 << 10
	leastRetention     = 1 << 10
	// A reader holds every session's summary, so idle sessions, which take
	// next to no bytes, are bounded by their number.
	maxSegmentSessions  = 100_000
	maxRetainedSessions = 1_000_000
	// To read one session is to list all of its segment. So that this costs less than
	// its input does, a segment has a session for each bytesPerSession of its first.
	bytesPerSession      = 8
	leastSegmentSessions = 4000
)

// A folder is a log's segments as their writer sees them: it rotates them and
// keeps them within the retention and the volume.
type folder struct {
	dir string
	WriterOptions
	create func(path string) (file, error)

	// lock is held on the directory that place describes. It is nil while
	// there is none to write in.
	lock  io.Closer
	place fs.FileInfo
	// trace is the last part of the names of the segments that it writes.
	trace string

	old []oldSegment
	// current is nil until there is something to write.
	current  *segmentWriter
	sequence int64
	// last is the highest ID that a session or a gap in the log accounts for.
	last uint64
	// reserved is the ID that the folder's reservation names, if it has one.
	reserved uint64
	// inherited opens the last segment of sessions that an earlier writer left.
	inherited opening

	// written counts all bytes so far, and wanted those of the latest attempt.
	written, wanted int64
	// deleted and reopened are those of [Stats].
	deleted, reopened uint64
	thrift            thrift
	closed            bool
}

type oldSegment struct {
	SegmentFile
	after uint64
}

func (s *segmentWriter) asOld() oldSegment {
	return oldSegment{SegmentFile{filepath.Base(s.path), s.size}, s.after}
}

func openFolder(dir string, options WriterOptions) (*folder, error) {
	if options.Retention != 0 && options.Retention < leastRetention {
		return nil, fmt.Errorf("a retention of %d bytes could not hold a session", options.Retention)
	}
	if options.SegmentSize <= 0 {
		options.SegmentSize = min(defaultSegmentSize, cmp.Or(options.Retention/8, defaultSegmentSize))
	}
	f := &folder{dir: dir, WriterOptions: options, create: createFile, last: options.After}
	return f, f.enter()
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) oldBytes() (bytes int64) {
	for _, s := range f.old {
		bytes += s.Size
	}
	return bytes
}

// segmentLimit lets segments grow with the log, so that a volume that fills
// long before the retention can be freed a part at a time.
func (f *folder) segmentLimit() int64 {
	if f.Retention == 0 {
		return f.SegmentSize
	}
	return min(f.SegmentSize, max(leastSegmentSize, f.oldBytes()/2))
}

// writeSession writes the record that build drafts. It asks for a whole one
// to begin a segment.
func (f *folder) writeSession(id uint64, build func(whole bool) (d draft, objects int, err error)) error {
	if f.current != nil && f.current.full(f.segmentLimit()) {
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
	if f.current != nil && !f.fits(d) {
		if err := f.rotate(); err != nil {
			return err
		}
	}
	if !f.fits(d) {
		return fmt.Errorf("it takes %d bytes, more than the retention of %d", f.need(d), f.Retention)
	}
	if err := f.retain(f.need(d)); err != nil {
		return err
	}
	f.wanted = headerSize + d.size()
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

func (f *folder) begin() (err error) {
	f.forgetDeleted()
	if f.current, err = beginSegment(f.create, f.path(newSegmentName(f.sequence+1, f.trace)), f.last); err == nil {
		f.sequence++
		f.written += headerSize
	}
	return err
}

// rotate closes the current segment, to go on in another.
func (f *folder) rotate() error { return f.seal(endRotation) }

// seal closes the current segment. If the index cannot be written, the
// segment stays current.
func (f *folder) seal(why ending) error {
	s, before := f.current, f.current.size
	f.wanted = int64(len(s.index)) + indexOverhead
	if err := s.seal(why); err != nil {
		return err
	}
	f.written += s.size - before
	f.old, f.current = append(f.old, s.asOld()), nil
	return errors.Join(s.file.Sync(), s.file.Close())
}

// finish marks the end of the log.
func (f *folder) finish() error {
	if f.current == nil {
		return nil
	}
	return f.seal(endClose)
}
