package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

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
