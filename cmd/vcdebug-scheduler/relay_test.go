package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// A relay stands between a scheduler and the API server, to stop a gang at an
// exact point. Its flags send a replica through it.
type relay struct {
	*rig
	flags []string
	api   http.Handler
	// cut makes every request fail, as if the network were gone.
	cut atomic.Bool
	// blind makes only the requests for nodes fail.
	blind  atomic.Bool
	server *httptest.Server

	mu sync.Mutex
	// faults holds what happens to the binds of a pod, in place of the usual.
	faults map[string]http.HandlerFunc
}

func (r *rig) newRelay() *relay {
	r.Helper()
	transport, err := rest.TransportFor(r.account.Config)
	r.check(err)
	target, err := url.Parse(r.account.Config.Host)
	r.check(err)
	y := &relay{rig: r, faults: map[string]http.HandlerFunc{}}
	y.api = &httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { hangUp() },
	}
	y.server = httptest.NewServer(y)
	r.Cleanup(y.server.Close)
	y.flags = []string{"--kubeconfig=", "--master=" + y.server.URL}
	return y
}

func hangUp() { panic(http.ErrAbortHandler) }

func (y *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if y.cut.Load() || y.blind.Load() && path.Base(request.URL.Path) == "nodes" {
		hangUp()
	}
	handler := y.api
	if pod, isBind := strings.CutSuffix(request.URL.Path, "/binding"); isBind {
		y.mu.Lock()
		if fault := y.faults[path.Base(pod)]; fault != nil {
			handler = fault
		}
		y.mu.Unlock()
	}
	handler.ServeHTTP(w, request)
}

// onBind sets the fault of some pods; nil ends it.
func (y *relay) onBind(fault http.HandlerFunc, pods ...string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	for _, pod := range pods {
		y.faults[pod] = fault
	}
}

// A hold keeps binds in flight.
type hold struct {
	*relay
	pods    []string
	arrived atomic.Int32
	ended   chan struct{}
	passes  bool
}

func (y *relay) hold(pods ...string) *hold {
	h := &hold{relay: y, pods: slices.Clone(pods), ended: make(chan struct{})}
	y.onBind(func(w http.ResponseWriter, request *http.Request) {
		// Only once the body is read does the context end with the client.
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		h.arrived.Add(1)
		select {
		case <-h.ended:
			if !h.passes {
				hangUp()
			}
			y.api.ServeHTTP(w, request)
		case <-request.Context().Done():
		}
	}, pods...)
	return h
}

func (h *hold) await() {
	h.Helper()
	h.until("the binds are in flight", func() error { return same(int(h.arrived.Load()), len(h.pods)) })
}

// letThrough passes on the binds that are held, and leaves later ones alone.
func (h *hold) letThrough() {
	h.passes = true
	close(h.ended)
}

// release passes on the binds, and any that follow.
func (h *hold) release() {
	h.onBind(nil, h.pods...)
	h.letThrough()
}

// drop loses the binds that are held, and passes on any that follow.
func (h *hold) drop() {
	h.onBind(nil, h.pods...)
	close(h.ended)
}
