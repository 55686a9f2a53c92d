package live

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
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
	dial       func() (httpstream.Connection, error)
	direct     refusalSpy
	connection atomic.Pointer[httpstream.Connection]
	requests   atomic.Int64
}

// Tunnel returns a tunnel that connects when it is first dialled, and again
// whenever it has been cut. It closes, with every connection through it, when ctx ends.
func (c *Client) Tunnel(ctx context.Context, namespace, pod string) (*Tunnel, error) {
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
	dialer := portforward.NewFallbackDialerForStreaming(overWebSocket, direct, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	t.dial = func() (httpstream.Connection, error) {
		connection, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = connection.Close() })
			t.connection.Store(&connection)
		}
		return connection, err
	}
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
	connection, err := t.connect()
	if err != nil {
		return nil, err
	}
	var streams [2]httpstream.Stream
	id := strconv.FormatInt(t.requests.Add(1), 10)
	for i, role := range [...]string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, role)
		headers.Set(corev1.PortHeader, port)
		headers.Set(corev1.PortForwardRequestIDHeader, id)
		if streams[i], err = connection.CreateStream(headers); err != nil {
			_ = connection.Close()
			return nil, fmt.Errorf("port-forward: %w", err)
		}
	}
	near, far := net.Pipe()
	go relay(far, connection, streams[0], streams[1])
	return near, nil
}

// connect takes no lock: a dial cannot be cancelled, and one that hangs must not hold up the next.
func (t *Tunnel) connect() (httpstream.Connection, error) {
	last := t.connection.Load()
	if last == nil {
		return t.dial()
	}
	select {
	case <-(*last).CloseChan():
		return t.dial()
	default:
		return *last, nil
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
