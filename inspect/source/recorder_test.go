package source

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

func TestAnyOneBadAnswerOfASchedulerIsRiddenOut(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	session, err := open(t, piped(onePod)).Session()
	must(t, err)
	must(t, writer.Append(session))
	must(t, writer.Close())
	var feed remote.Feed
	feed.Update(func(s *remote.Status) { s.Log, s.Active = "one", true })
	for name, fault := range map[string]http.HandlerFunc{
		"a gateway fails": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"a body is cut":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
		"it hangs up":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				// On a connection that was used before, Go's transport would ask again by itself.
				w.Header().Set("Connection", "close")
				if requests.Add(1)%2 == 1 {
					fault(w, r)
				} else {
					remote.Handler(os.DirFS(dir), &feed).ServeHTTP(w, r)
				}
			}))
			defer server.Close()
			got, err := open(t, Spec{SchedulerURL: server.URL}).Session()
			if err != nil || len(got.Events) != len(session.Events) {
				t.Errorf("got %v after %d requests", err, requests.Load())
			}
		})
	}
}
