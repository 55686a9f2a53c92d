package remote

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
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
// [LoopbackOnly] or [Authorized].
func Handler(folder fs.FS, feed *Feed) http.Handler {
	s := server{folder, feed}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+statusPath, s.status)
	mux.HandleFunc("GET "+segmentsPath, s.list)
	mux.HandleFunc("GET "+segmentsPath+"/{name}", s.segment)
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

func (s server) segment(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if info, err := fs.Lstat(s.folder, name); err != nil || info.Name() != name || !isSegment(info) {
		http.Error(w, "no such segment", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFileFS(w, r, s.folder, name)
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
