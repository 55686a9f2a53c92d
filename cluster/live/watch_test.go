package live

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestAViewIsStaleUntilItsLastPageHasCome(t *testing.T) {
	const page = `{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "QueueList", "items": [],
		"metadata": {"resourceVersion": "1", "continue": %q}}`
	const expired = `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`
	var m Cache
	var requests atomic.Int32
	stale := make(chan bool, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch requests.Add(1) {
		case 1:
			fmt.Fprintf(w, page, "")
		case 2:
			fmt.Fprint(w, expired)
		case 3:
			fmt.Fprintf(w, page, "more")
		case 4:
			stale <- m.Snapshot().Stale
			fmt.Fprintf(w, page, "")
		case 5:
			stale <- m.Snapshot().Stale
			<-request.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	if err := m.Watch(t.Context(), &rest.Config{Host: server.URL}, Query{Kind: cluster.KindQueue}); err != nil {
		t.Fatal(err)
	}
	if during, after := <-stale, <-stale; !during || after {
		t.Errorf("stale is %t during the second list and %t after it", during, after)
	}
}

func TestAWatchedReadingTellsWhatItCanNoLongerRead(t *testing.T) {
	const (
		empty     = `{"items": [], "metadata": {"resourceVersion": "1"}}`
		malformed = `{"type": "ADDED", "object": {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup",
			"metadata": {"namespace": "lab", "name": "odd", "resourceVersion": "2"}, "spec": "words"}}`
	)
	var revoked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case revoked.Load() && path.Base(request.URL.Path) == "queues":
			w.WriteHeader(http.StatusForbidden)
		case request.URL.Query().Has("watch"):
			fmt.Fprint(w, malformed)
			w.(http.Flusher).Flush()
			<-request.Context().Done()
		default:
			fmt.Fprint(w, empty)
		}
	}))
	t.Cleanup(server.Close)
	client, err := Connect(t.Context(), &rest.Config{Host: server.URL}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	first, err := client.Read(t.Context(), Reading{}, QueryFor(cluster.KindQueue), QueryFor(cluster.KindPodGroup))
	if err != nil || len(first.With(Everywhere)) != 2 {
		t.Fatalf("read %v: %v", first.Reach, err)
	}
	revoked.Store(true)
	current, err := client.Watch(t.Context(), first)
	if err != nil || current().Reach[cluster.KindQueue] != Forbidden {
		t.Fatalf("watched %v: %v", current().Reach, err)
	}
	err = wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) {
		return current().Malformed[cluster.KindPodGroup.Named("lab/odd")] != nil, nil
	})
	if err != nil {
		t.Errorf("the malformed PodGroup was not reported: %v", err)
	}
}

func TestOnlyAWatchWithAGapIsMendedByAList(t *testing.T) {
	const bookmark = `{"type": "BOOKMARK", "object": {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue",
		"metadata": {"resourceVersion": "7"}}}`
	refuse := func(code int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(code)
		}
	}
	fail := func(code int, reason string) func(http.ResponseWriter) {
		const event = `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": %q, "code": %d}}`
		return func(w http.ResponseWriter) { fmt.Fprintf(w, event, reason, code) }
	}
	cut := func(w http.ResponseWriter) {
		fmt.Fprint(w, bookmark, `{"type": "ADD`)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	const resumed, listed = "a watch from 7, stale: false", "a list, stale: true"
	for name, test := range map[string]struct {
		end  func(http.ResponseWriter)
		next string
	}{
		"it times out":            {func(w http.ResponseWriter) { fmt.Fprint(w, bookmark) }, resumed},
		"it is cut":               {cut, resumed},
		"it gets no answer":       {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, listed},
		"it is forbidden":         {refuse(http.StatusForbidden), listed},
		"it is throttled":         {refuse(http.StatusTooManyRequests), listed},
		"it expires":              {fail(http.StatusGone, "Expired"), listed},
		"it is throttled mid-way": {fail(http.StatusTooManyRequests, "TooManyRequests"), listed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var c Cache
			var requests atomic.Int32
			next := make(chan string, 10)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Connection", "close") // Else the transport itself repeats a request that got no answer.
				switch n, query, stale := requests.Add(1), request.URL.Query(), c.Snapshot().Stale; {
				case !query.Has("watch"):
					if n > 1 {
						next <- fmt.Sprint("a list, stale: ", stale)
					}
					fmt.Fprint(w, `{"items": [], "metadata": {"resourceVersion": "1"}}`)
				case n == 2:
					test.end(w)
				default:
					if !stale {
						next <- fmt.Sprint("a watch from ", query.Get("resourceVersion"), ", stale: ", stale)
					}
					// What was missed meanwhile has yet to be sent.
					w.(http.Flusher).Flush()
					<-request.Context().Done()
				}
			}))
			t.Cleanup(server.Close)
			if err := c.Watch(t.Context(), &rest.Config{Host: server.URL}, Query{Kind: cluster.KindQueue}); err != nil {
				t.Fatal(err)
			}
			if got := <-next; got != test.next {
				t.Errorf("next came %s, want %s", got, test.next)
			}
		})
	}
}

func TestAClusterIsNamedWithoutCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	host := strings.Replace(server.URL, "://", "://ann:hunter2@", 1) + "/clusters/prod"
	client, err := Connect(t.Context(), &rest.Config{Host: host}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if want := server.URL + "/clusters/prod"; client.Server() != want || client.String() != "the cluster at "+want {
		t.Errorf("the server is %s, and %s", client.Server(), client)
	}
}
