package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/vcdebug/vcdebug/cluster"
)

// Tunnel leads to a pod through the API server, as kubectl port-forward does.
// It opens no local port, which other users of this machine could read.
type Tunnel struct {
	dialer httpstream.Dialer
	direct refusalSpy

	mu         sync.Mutex
	connection httpstream.Connection
	requests   int
	closed     bool
}

// Tunnel returns a tunnel that connects when it is first dialled, and again
// whenever it has been cut.
func (c *Client) Tunnel(namespace, pod string) (*Tunnel, error) {
	address := Query{Kind: cluster.KindPod, Namespace: namespace}.request(c.rest, pod).SubResource("portforward").URL()
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	t := &Tunnel{direct: refusalSpy{RoundTripper: transport}}
	direct := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: &t.direct}, http.MethodPost, address)
	t.dialer = portforward.NewFallbackDialerForStreaming(overWebSocket, direct, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	return t, nil
}

// Forbidden reports whether the last attempt to connect was refused for lack of rights.
func (t *Tunnel) Forbidden() bool { return t.direct.forbidden.Load() }

// refusalSpy notes a refusal, of which client-go's dialer keeps only the text.
type refusalSpy struct {
	http.RoundTripper
	forbidden atomic.Bool
}

func (s *refusalSpy) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	s.forbidden.Store(err == nil && response.StatusCode == http.StatusForbidden)
	return response, err
}

// DialContext connects to the port that address names, inside the pod. It
// suits an [http.Transport], which gives up on a dial when its request ends.
func (t *Tunnel) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	connection, id, err := t.connect()
	if err != nil {
		return nil, err
	}
	var streams [2]httpstream.Stream
	for i, role := range [...]string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, role)
		headers.Set(corev1.PortHeader, port)
		headers.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(id))
		if streams[i], err = connection.CreateStream(headers); err != nil {
			_ = connection.Close()
			return nil, fmt.Errorf("port-forward: %w", err)
		}
	}
	near, far := net.Pipe()
	go relay(far, connection, streams[0], streams[1])
	return near, nil
}

func (t *Tunnel) connect() (connection httpstream.Connection, requestID int, err error) {
	t.mu.Lock()
	connection = t.connection
	t.mu.Unlock()
	if connection == nil || isCut(connection) {
		// Dial takes no context, so Close must not have to wait for it.
		if connection, _, err = t.dialer.Dial(portforward.PortForwardProtocolV1Name); err != nil {
			return nil, 0, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.closed:
		return nil, 0, errors.Join(net.ErrClosed, connection.Close())
	case t.connection == nil || isCut(t.connection):
		t.connection = connection
	case t.connection != connection:
		_ = connection.Close() // Another dial was quicker.
	}
	t.requests++
	return t.connection, t.requests, nil
}

func isCut(connection httpstream.Connection) bool {
	select {
	case <-connection.CloseChan():
		return true
	default:
		return false
	}
}

// relay copies both ways until either end closes.
func relay(local net.Conn, connection httpstream.Connection, failures, data httpstream.Stream) {
	_ = failures.Close() // Nothing is sent on it.
	go func() {
		// The kubelet reports a port that refuses here, and may leave data open.
		if complaint, _ := io.ReadAll(io.LimitReader(failures, 4096)); len(complaint) > 0 {
			_ = local.Close()
		}
	}()
	go func() {
		_, _ = io.Copy(local, data)
		_ = local.Close()
	}()
	_, _ = io.Copy(data, local)
	_, _ = data.Reset(), failures.Reset()
	connection.RemoveStreams(failures, data)
}

// Close cuts the tunnel and every connection through it.
func (t *Tunnel) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	if t.connection != nil {
		_ = t.connection.Close()
	}
}
