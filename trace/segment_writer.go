package trace

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
)

const (
	// indexOverhead is more than closing a segment adds to the heads.
	indexOverhead = 256
	// leastReplay is how many changed objects a segment may always take.
	leastReplay = 50_000
)

// file is what a segment needs of an *os.File.
type file interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
	Stat() (fs.FileInfo, error)
}

func createFile(path string) (file, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
}

// A segmentWriter appends records to one segment.
type segmentWriter struct {
	path   string
	file   file
	format uint32
	after  uint64
	size   int64
	// index holds the heads so far.
	index []byte
	// torn is set while the file may hold part of a record beyond size.
	torn bool
	// resumed marks an earlier writer's segment, whose last input is unknown.
	resumed bool

	sessions int
	// The first session's record ends at baseSize and holds baseObjects.
	baseSize             int64
	baseObjects, objects int
}

func beginSegment(create func(string) (file, error), path string, after uint64) (*segmentWriter, error) {
	f, err := create(path)
	if err != nil {
		return nil, err
	}
	s := &segmentWriter{path: path, file: f, format: formatVersion, after: after}
	if err := s.write(header(after)); err != nil {
		_, _ = f.Close(), os.Remove(path) // An empty segment that stays does no harm.
		return nil, err
	}
	return s, nil
}

// resumeSegment reopens a segment that was not closed, so that it can be.
func resumeSegment(path string, pass reading) (*segmentWriter, error) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	s := &segmentWriter{path: path, file: f, format: pass.format, after: pass.after, size: pass.end, torn: true, resumed: true}
	for _, r := range pass.records {
		s.index = append(s.index, r.framed...)
		if r.kind == recordSession {
			s.sessions, s.baseSize = s.sessions+1, cmp.Or(s.baseSize, r.end)
		}
	}
	return s, nil
}

// intact reports whether the segment's name still leads to what was written.
func (s *segmentWriter) intact() bool {
	named, err := os.Stat(s.path)
	if err != nil {
		return false
	}
	open, err := s.file.Stat()
	return err == nil && os.SameFile(named, open) && (open.Size() == s.size || s.torn && open.Size() > s.size)
}

// full reports whether the next session should begin a segment. The whole
// input is not repeated until the changes have cost as much, and no session
// lies behind many more changes than the cluster has objects.
func (s *segmentWriter) full(limit int64) bool {
	sessions := min(max(s.baseSize/bytesPerSession, leastSegmentSessions), maxSegmentSessions)
	return s.resumed || s.size >= max(limit, 2*s.baseSize) ||
		int64(s.sessions) >= sessions || s.objects > s.baseObjects+max(s.baseObjects, leastReplay)
}

func (s *segmentWriter) count(objects int) {
	if s.sessions == 0 {
		s.baseSize, s.baseObjects = s.size, objects
	}
	s.sessions++
	s.objects += objects
}

func (s *segmentWriter) append(d draft) error {
	err := s.write(d.bytesAt(s.size))
	if err == nil {
		s.index = append(s.index, d.framed...)
	}
	return err
}

// seal writes the index, which says why the segment ends: a reader could
// otherwise take the moment before the next segment for the end of the log.
func (s *segmentWriter) seal(why ending) error {
	if s.format == format1 {
		return s.sealFormat1(why)
	}
	return s.writeIndex(why)
}

func (s *segmentWriter) writeIndex(why ending) error {
	d, err := newDraft(head{kind: recordIndex, ending: why}, nil, s.index)
	if err != nil {
		return err
	}
	return s.write(append(d.bytesAt(s.size), trailer(s.size)...))
}

// write appends all of data or nothing.
func (s *segmentWriter) write(data []byte) error {
	if err := s.mend(); err != nil {
		return err
	}
	if _, err := s.file.WriteAt(data, s.size); err != nil {
		s.torn = true
		return errors.Join(err, s.mend())
	}
	s.size += int64(len(data))
	return nil
}

func (s *segmentWriter) mend() (err error) {
	if s.torn {
		err = s.file.Truncate(s.size)
		s.torn = err != nil
	}
	return err
}
