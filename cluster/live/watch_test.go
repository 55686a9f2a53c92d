package live

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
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

func TestAWatchThatResumesDoesNotPassForUpToDate(t *testing.T) {
	var c Cache
	var requests atomic.Int32
	staleAtNextList := make(chan bool, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch n := requests.Add(1); {
		case !request.URL.Query().Has("watch"):
			if n > 1 {
				staleAtNextList <- c.Snapshot().Stale
			}
			fmt.Fprint(w, `{"items": [], "metadata": {"resourceVersion": "1"}}`)
		case n == 2:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			// What was missed meanwhile has yet to be sent.
			w.(http.Flusher).Flush()
			<-request.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	if err := c.Watch(t.Context(), &rest.Config{Host: server.URL}, Query{Kind: cluster.KindQueue}); err != nil {
		t.Fatal(err)
	}
	if !<-staleAtNextList {
		t.Error("the cache passed for up to date before it was listed again")
	}
}
