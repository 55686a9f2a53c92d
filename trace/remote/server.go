package remote

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"time"

	"github.com/vcdebug/vcdebug/trace"
)

const (
	// streamLifetime ends a live stream, so that a reader whose rights were
	// withdrawn has to show them again.
	streamLifetime = 5 * time.Minute
	// stallLimit drops a follower that has stopped reading.
	stallLimit = 30 * time.Second
)

// Handler serves feed, and the segments in folder, to anyone: wrap it in
// [LoopbackOnly] or [Authorized]. The folder's files must be [io.ReaderAt].
func Handler(folder fs.FS, feed *Feed) http.Handler {
	s := server{folder, feed}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+statusPath, s.status)
	mux.HandleFunc("GET "+segmentsPath, s.list)
	mux.HandleFunc("GET "+segmentsPath+"/{name}", s.segment)
	for _, part := range [...]trace.Part{trace.Heads, trace.Inputs} {
		mux.HandleFunc("GET "+segmentsPath+"/{name}/"+string(part), s.sift(part))
	}
	mux.HandleFunc("GET "+followPath, s.follow)
	return mux
}

type server struct {
	folder fs.FS
	feed   *Feed
}

func (s server) status(w http.ResponseWriter, _ *http.Request) { reply(w, s.feed.Status()) }

func (s server) list(w http.ResponseWriter, _ *http.Request) {
	entries, err := fs.ReadDir(s.folder, ".")
	segments := []trace.SegmentFile{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && isSegment(info) {
			segments = append(segments, trace.SegmentFile{Name: info.Name(), Size: info.Size()})
		}
	}
	switch complaint := s.feed.Status().TraceError; {
	case complaint != "" && len(segments) == 0:
		http.Error(w, "it cannot record its trace: "+complaint, http.StatusServiceUnavailable)
	case err != nil && !errors.Is(err, fs.ErrNotExist): // A replica that never led has no folder yet.
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		reply(w, segments)
	}
}

func isSegment(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && trace.IsSegment(info.Name())
}

// open returns the segment that a request names, or answers it.
func (s server) open(w http.ResponseWriter, r *http.Request) (*io.SectionReader, io.Closer) {
	name := r.PathValue("name")
	info, err := fs.Lstat(s.folder, name)
	if err != nil || info.Name() != name || !isSegment(info) {
		http.Error(w, "no such segment", http.StatusNotFound)
		return nil, nil
	}
	file, err := s.folder.Open(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		http.Error(w, "no such segment", http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		return io.NewSectionReader(file.(io.ReaderAt), 0, info.Size()), file
	}
	return nil, nil
}

func (s server) segment(w http.ResponseWriter, r *http.Request) {
	if content, file := s.open(w, r); file != nil {
		defer file.Close()
		http.ServeContent(w, r, "", time.Time{}, content)
	}
}

func (s server) sift(part trace.Part) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		from, badFrom := strconv.ParseUint(r.FormValue("from"), 10, 63)
		to, badTo := strconv.ParseUint(r.FormValue("to"), 10, 63)
		if badFrom != nil || badTo != nil {
			http.Error(w, "from and to must be offsets", http.StatusBadRequest)
		} else if content, file := s.open(w, r); file != nil {
			defer file.Close()
			_ = trace.Sift(w, content, part, int64(from), int64(to)) // The reader asks for the rest, and meets the failure then.
		}
	}
}

func (s server) follow(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/jsonl")
	stream, lines := http.NewResponseController(w), json.NewEncoder(w)
	for end := time.Now().Add(streamLifetime); time.Now().Before(end); {
		status, changed := s.feed.watch()
		_ = stream.SetWriteDeadline(time.Now().Add(stallLimit)) // Without deadlines a stall only lasts longer.
		if lines.Encode(status) != nil || stream.Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-time.After(heartbeat):
		case <-r.Context().Done():
			return
		}
	}
}

func reply[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // It fails only if the reader has left.
}
