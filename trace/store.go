package trace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
