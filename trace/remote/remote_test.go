package remote_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

type scheduler struct {
	*httptest.Server
	dir    string
	feed   remote.Feed
	writer *trace.Writer
	client *remote.Client
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func serve(t *testing.T) *scheduler {
	s := &scheduler{dir: t.TempDir()}
	s.feed.Update(func(status *remote.Status) { status.Log, status.Active = "first", true })
	s.Server = httptest.NewServer(remote.LoopbackOnly(remote.Handler(os.DirFS(s.dir), &s.feed)))
	s.writer = must[*trace.Writer](t)(trace.NewWriter(s.dir, trace.WriterOptions{SegmentSize: 200}))
	s.client = must[*remote.Client](t)(remote.NewClient(s.URL, nil))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
		if err := s.writer.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func (s *scheduler) record(t *testing.T, sessions int) {
	for range sessions {
		session := &trace.Session{Input: cluster.Input{Now: time.Now(), Seed: s.writer.NextID()}, Events: []trace.Event{{Kind: trace.KindClose}}}
		if err := s.writer.Append(session); err != nil {
			t.Fatal(err)
		}
		s.feed.Update(func(status *remote.Status) { status.Latest = session.ID })
	}
}

func TestFollowerResumesWithoutLoss(t *testing.T) {
	s := serve(t)
	s.record(t, 3)
	log := must[*trace.Log](t)(trace.OpenStore(s.client.Store(t.Context())))
	next, stop := iter.Pull2(s.client.Follow(t.Context()))
	defer stop()
	if status, err, _ := next(); err != nil || status.Latest != 3 {
		t.Fatalf("the stream opens with %+v, %v; want session 3", status, err)
	}

	s.CloseClientConnections()
	s.record(t, 20)
	for {
		_, err, more := next()
		if !more {
			t.Fatal("the stream ended without saying that the scheduler was lost")
		}
		if err != nil {
			break
		}
	}
	for status, err := range s.client.Follow(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if status.Latest == 24 {
			break
		}
		s.record(t, 1)
	}

	must[bool](t)(log.Refresh())
	for id := uint64(1); id <= 24; id++ {
		if session := must[*trace.Session](t)(log.Session(id)); session.Input.Seed != id {
			t.Errorf("session %d has the seed of session %d", id, session.Input.Seed)
		}
	}
}

func TestOnlySegmentsAreServed(t *testing.T) {
	s := serve(t)
	s.record(t, 1)
	if err := os.WriteFile(filepath.Join(s.dir, "notes.txt"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	store := s.client.Store(t.Context())
	files := must[[]trace.SegmentFile](t)(store.Segments())
	if len(files) != 1 {
		t.Fatalf("listed %v, want the one segment", files)
	}
	got := make([]byte, files[0].Size)
	must[int](t)(store.ReadAt(files[0].Name, got, 0))
	if want := must[[]byte](t)(os.ReadFile(filepath.Join(s.dir, files[0].Name))); string(got) != string(want) {
		t.Errorf("read %q, want %q", got, want)
	}
	for _, name := range []string{"notes.txt", "gone" + trace.SegmentSuffix} {
		if _, err := store.ReadAt(name, got, 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %s: %v, want that it does not exist", name, err)
		}
	}
}

func TestOnlySegmentsAreSifted(t *testing.T) {
	s := serve(t)
	s.record(t, 1)
	store := s.client.Store(t.Context())
	segment := must[[]trace.SegmentFile](t)(store.Segments())[0]
	original := filepath.Join(s.dir, segment.Name)
	if err := errors.Join(os.Link(original, filepath.Join(s.dir, "copy")), os.Symlink(original, filepath.Join(s.dir, "link"+trace.SegmentSuffix))); err != nil {
		t.Fatal(err)
	}
	for name, served := range map[string]bool{segment.Name: true, "copy": false, "link" + trace.SegmentSuffix: false} {
		if sifted, err := store.Sift(name, trace.Inputs, 0, segment.Size); err != nil || len(sifted) > 0 != served {
			t.Errorf("%s: %d bytes, %v", name, len(sifted), err)
		}
	}
}

// The first release's scheduler knows neither heads nor inputs.
func TestASchedulerGivesTheSameWhetherOrNotItSifts(t *testing.T) {
	s := &scheduler{dir: t.TempDir()}
	s.writer = must[*trace.Writer](t)(trace.NewWriter(s.dir, trace.WriterOptions{}))
	defer s.writer.Close()
	const sessions = 5
	for id := 1; id <= sessions; id++ {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", id)}}
		if err := s.writer.Append(&trace.Session{Input: cluster.Input{Now: time.Now(), Cluster: cluster.New(node)}}); err != nil {
			t.Fatal(err)
		}
	}
	for _, sifts := range []bool{true, false} {
		var parts, ranges atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				ranges.Add(1)
			}
			if r.URL.Query().Has("from") {
				if parts.Add(1); !sifts {
					http.NotFound(w, r)
					return
				}
			}
			remote.Handler(os.DirFS(s.dir), &s.feed).ServeHTTP(w, r)
		}))
		client := must[*remote.Client](t)(remote.NewClient(server.URL, nil))
		log := must[*trace.Log](t)(trace.OpenTail(client.Store(t.Context())))
		latest := must[*trace.Session](t)(trace.Latest(log))
		server.Close()
		if nodes := latest.Input.Cluster.Nodes(); latest.ID != sessions || nodes.Len() != 1 || nodes.Named("node-5") == nil || log.Damage() != nil {
			t.Errorf("sifting %t: session %d has %d nodes, and the damage is %v", sifts, latest.ID, nodes.Len(), log.Damage())
		}
		// The header, the trailer's place and the events are read by range in any case.
		if parts.Load() != 2 || sifts != (ranges.Load() == 3) {
			t.Errorf("sifting %t: asked for %d parts and %d ranges", sifts, parts.Load(), ranges.Load())
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	s := serve(t)
	s.record(t, 3)
	follower := must[*trace.Log](t)(trace.OpenStore(s.client.Store(t.Context())))
	header := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32([]byte("VCDTRACE"), 9), 3)
	header = binary.LittleEndian.AppendUint32(header, crc32.Checksum(header, crc32.MakeTable(crc32.Castagnoli)))
	if err := os.WriteFile(filepath.Join(s.dir, "0000000099-00000000"+trace.SegmentSuffix), header, 0o600); err != nil {
		t.Fatal(err)
	}
	_, following := follower.Refresh()
	_, opening := trace.OpenStore(s.client.Store(t.Context()))
	for _, err := range []error{following, opening} {
		if err == nil || !strings.Contains(err.Error(), "format version 9") || trace.IsLost(err) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	handler := remote.LoopbackOnly(remote.Handler(os.DirFS(t.TempDir()), new(remote.Feed)))
	for _, c := range []struct {
		method, url string
		want        int
	}{
		{http.MethodGet, "http://localhost:1/v1/segments", http.StatusOK},
		{http.MethodGet, "http://[::1]/v1/segments", http.StatusOK},
		{http.MethodGet, "http://example.com/v1/segments", http.StatusForbidden},
		{http.MethodDelete, "http://localhost/v1/segments/a" + trace.SegmentSuffix, http.StatusMethodNotAllowed},
	} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(c.method, c.url, nil))
		if reply.Code != c.want {
			t.Errorf("%s %s: %d, want %d", c.method, c.url, reply.Code, c.want)
		}
	}
}

func TestBrokenTransferIsNotTheEndOfASegment(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "short")
	}))
	defer server.Close()
	client := must[*remote.Client](t)(remote.NewClient(server.URL, nil))
	_, err := client.Store(t.Context()).ReadAt("a", make([]byte, 100), 0)
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want an error other than the end of the file", err)
	}
}

func TestAnotherServerIsNamedAsSuch(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"not found":  http.NotFound,
		"text":       func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") },
		"other JSON": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") },
	} {
		server := httptest.NewServer(handler)
		client := must[*remote.Client](t)(remote.NewClient(server.Listener.Addr().String(), nil))
		if _, err := client.Status(t.Context()); err == nil || !strings.Contains(err.Error(), "does not serve a vcdebug trace") {
			t.Errorf("%s: %v", name, err)
		}
		server.Close()
	}
}

func TestWhatWasReadOutlastsItsScheduler(t *testing.T) {
	s := serve(t)
	for id := range 12 {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", id+1)}}
		session := &trace.Session{Input: cluster.Input{Cluster: cluster.New(node)}, Events: []trace.Event{{Kind: trace.KindClose, Node: node.Name}}}
		if err := s.writer.Append(session); err != nil {
			t.Fatal(err)
		}
	}
	log := must[*trace.Log](t)(trace.OpenStore(s.client.Store(t.Context())))
	for _, when := range []string{"while it runs", "once it has gone"} {
		for _, id := range []uint64{2, 12, 7} {
			want := fmt.Sprint("node-", id)
			if got, err := log.Session(id); err != nil || got.Events[0].Node != want || got.Input.Cluster.Nodes().Get("", want) == nil {
				t.Errorf("session %d, %s: got %+v, %v", id, when, got, err)
			}
		}
		s.CloseClientConnections()
		s.Close()
	}
	if _, err := log.Session(4); err == nil {
		t.Error("a session that was never fetched was read")
	}
}
