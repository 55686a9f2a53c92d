package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A Store holds a log's segments: a folder, or a scheduler that serves one.
// A [Log] reads it in few, large pieces.
type Store interface {
	// Segments lists the segments by name, which is oldest first.
	Segments() ([]SegmentFile, error)
	// ReadAt is [io.ReaderAt] for a segment. Its error is [fs.ErrNotExist] if that is gone.
	ReadAt(segment string, p []byte, offset int64) (int, error)
}

// SegmentFile is a segment as a [Store] lists it.
type SegmentFile struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// StoreAt returns the store that a folder is, or a single segment of one.
func StoreAt(path string) (Store, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("open the trace: %w", err)
	}
	if info.IsDir() {
		return dirStore(path), nil
	}
	return fileStore{dirStore(filepath.Dir(path)), filepath.Base(path)}, nil
}

// A dirStore is the segments in a folder.
type dirStore string

func (dir dirStore) Segments() ([]SegmentFile, error) {
	entries, err := os.ReadDir(string(dir))
	if err != nil {
		return nil, err
	}
	var files []SegmentFile
	for _, e := range entries {
		if !IsSegment(e.Name()) {
			continue
		}
		// A link's own size would make its segment look cut short.
		switch info, err := os.Stat(filepath.Join(string(dir), e.Name())); {
		case err == nil && info.Mode().IsRegular():
			files = append(files, SegmentFile{e.Name(), info.Size()})
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return files, nil
}

func (dir dirStore) ReadAt(segment string, p []byte, offset int64) (int, error) {
	f, err := os.Open(filepath.Join(string(dir), segment))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(p, offset)
}

// A fileStore is one segment of a folder, under any name.
type fileStore struct {
	dirStore
	name string
}

func (f fileStore) Segments() ([]SegmentFile, error) {
	info, err := os.Stat(filepath.Join(string(f.dirStore), f.name))
	if err != nil {
		return nil, err
	}
	return []SegmentFile{{f.name, info.Size()}}, nil
}

// SegmentSuffix ends the name of every segment of a log.
const SegmentSuffix = ".vctrace"

// IsSegment reports whether a file of this name is read as a segment. Hidden
// files are not: macOS and rsync leave theirs beside a copy.
func IsSegment(name string) bool {
	return strings.HasSuffix(name, SegmentSuffix) && !strings.HasPrefix(name, ".")
}

// A segmentName is what the name SEQUENCE-RANDOM-TRACE.vctrace says.
type segmentName struct {
	sequence int64
	// trace is the same in segments that continue one another.
	trace string
	// linked is false for a name without TRACE. RANDOM then stands in for it,
	// and only the segment's content tells which one it continues.
	linked bool
}

var segmentPattern = regexp.MustCompile(`^(\d{10})-([0-9a-f]{8})(?:-([0-9a-f]{8}))?\.vctrace$`)

// parseSegmentName returns the zero value for a name that no writer gave.
func parseSegmentName(name string) segmentName {
	parts := segmentPattern.FindStringSubmatch(name)
	if parts == nil {
		return segmentName{}
	}
	sequence, _ := strconv.ParseInt(parts[1], 10, 64) // Ten digits always fit.
	return segmentName{sequence, cmp.Or(parts[3], parts[2]), parts[3] != ""}
}

// newSegmentName has a random part, which keeps a reader from taking a new
// segment for one that it knows.
func newSegmentName(sequence int64, trace string) string {
	return fmt.Sprintf("%010d-%s-%s%s", sequence, randomPart(), trace, SegmentSuffix)
}

func randomPart() string { return fmt.Sprintf("%08x", rand.Uint32()) }
