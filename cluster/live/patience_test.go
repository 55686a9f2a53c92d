package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
)

type fault func(http.ResponseWriter, *http.Request)

func answers(status int) fault {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func cutsBody(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "100")
	fmt.Fprint(w, "{")
}

func stalls(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stallsInBody(w http.ResponseWriter, r *http.Request) {
	cutsBody(w, r)
	w.(http.Flusher).Flush()
	stalls(w, r)
}

func hangsUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// readWith reads two pages of queues, and events, from a server that fails so many requests that contain a text.
func readWith(t *testing.T, f fault, of string, times int32, timeout time.Duration) (_ Reading, waits []string, _ error) {
	usual := tries
	t.Cleanup(func() { tries = usual })
	tries = [...]try{{0, 500 * time.Millisecond}, {0, time.Second}, {0, time.Second}}
	var failed atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.Contains(r.URL.String(), of) && failed.Add(1) <= times:
			f(w, r)
		case strings.HasSuffix(r.URL.Path, "/events"):
			fmt.Fprint(w, `{"apiVersion": "v1", "kind": "EventList"}`)
		case r.FormValue("continue") == "":
			fmt.Fprint(w, `{"metadata": {"continue": "more"}, "items": [{"metadata": {"name": "a"}}]}`)
		default:
			fmt.Fprint(w, `{"items": [{"metadata": {"name": "b"}}]}`)
		}
	}))
	defer server.Close()
	options := Options{Waiting: func(request string, _ time.Duration) { waits = append(waits, request) }}
	c, err := Connect(t.Context(), &rest.Config{Host: server.URL, Timeout: timeout}, options)
	if err != nil {
		return Reading{}, nil, err
	}
	reading, err := c.Read(t.Context(), Reading{}, QueryFor(cluster.KindQueue), QueryFor(cluster.KindEvent))
	return reading, waits, err
}

func TestOneBadAnswerIsRiddenOut(t *testing.T) {
	for name, f := range map[string]fault{
		"429": answers(429), "500": answers(500), "502": answers(502), "503": answers(503), "504": answers(504),
		"a cut body": cutsBody, "a hang-up": hangsUp, "silence": stalls, "silence in the body": stallsInBody,
	} {
		for _, of := range []string{"/apis/", "continue=more"} {
			t.Run(name+" at "+of, func(t *testing.T) {
				reading, waits, err := readWith(t, f, of, 1, 0)
				if err != nil || reading.Objects.Queues().Len() != 2 || strings.HasPrefix(name, "silence") && len(waits) == 0 {
					t.Errorf("got %v and %d queues, after waiting for %q", err, reading.Objects.Queues().Len(), waits)
				}
			})
		}
	}
}

func TestALastingFailureNamesItsList(t *testing.T) {
	for want, c := range map[string]struct {
		fault   fault
		timeout time.Duration
	}{
		"listing queues: the server is currently unable":                   {fault: answers(503)},
		"listing queues: the answer broke off":                             {fault: cutsBody},
		"listing queues: no answer in 1s; --request-timeout allows more":   {fault: stalls},
		"listing queues: no answer in 1.2s; --request-timeout allows more": {stallsInBody, 1200 * time.Millisecond},
	} {
		if _, _, err := readWith(t, c.fault, "continue=more", 100, c.timeout); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAReadGoesOnWithoutEvents(t *testing.T) {
	reading, _, err := readWith(t, answers(504), "/events", 100, 0)
	if err != nil || reading.Objects.Queues().Len() != 2 || reading.Reach[cluster.KindEvent] != Failing {
		t.Errorf("got %+v, %v", reading, err)
	}
}
