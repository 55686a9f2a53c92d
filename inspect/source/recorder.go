package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

const (
	// statusTimeout is how long a scheduler may take to say what it is.
	statusTimeout = 15 * time.Second
	// maxIdle is the age past which a session no longer stands for the present.
	maxIdle = 2 * time.Minute
)

// A recorder is a connection to one vcdebug-scheduler.
type recorder struct {
	client *remote.Client
	status remote.Status
	// lag says why its latest session did not stand for the present when it was reached.
	lag   error
	close func()
}

func greet(ctx context.Context, address string, via http.RoundTripper, options live.Options, now func() time.Time) (r *recorder, err error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	// A token would be added to a redirected request too.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	connect := func(most int64) (*remote.Client, error) {
		return remote.NewClient(address, &http.Client{Transport: options.Patient(via, most), CheckRedirect: noRedirects})
	}
	// Until it has answered, it may be any server, and send without end.
	stranger, err := connect(remote.MaxReply)
	if err != nil {
		return nil, err
	}
	r = &recorder{close: func() {}}
	if r.status, err = stranger.Status(ctx); err == nil {
		r.client, err = connect(math.MaxInt64)
	}
	switch idle := now().Sub(r.status.LastSessionAt); {
	case err != nil:
		return nil, err
	case !r.status.Active:
		r.lag = errors.New("this replica does not hold the lease")
	case r.status.TraceError != "":
		r.lag = fmt.Errorf("it lags behind the sessions (%s)", r.status.TraceError)
	case !r.status.LastSessionAt.IsZero() && idle > maxIdle:
		r.lag = fmt.Errorf("the scheduler has run no session for %s", text.Age(idle))
	}
	return r, nil
}

// doubtLag marks the last session of a recorder that is behind. A later one
// would show that it has caught up.
func (r *recorder) doubtLag() amendment {
	last, lag := r.status.Latest, r.lag
	return func(session *trace.Session, log trace.History) {
		if lag != nil && session.ID <= last && trace.IsLatest(log, session) {
			markOutOfDate(&session.Origin, "The trace may be out of date: %v.", lag)
		}
	}
}

// activeReplica asks every running pod, since a standby knows that it is one. The connection lasts for lifetime.
func activeReplica(ctx, lifetime context.Context, client *live.Client, d *deployment) (*recorder, error) {
	port := strconv.Itoa(remote.DefaultPort)
	if address := d.TraceAddress; address != "" {
		var err error
		if _, port, err = net.SplitHostPort(address); err != nil || !remote.IsLoopback(address) {
			return nil, fmt.Errorf("it is served at %s, beyond the pod's loopback; read it with --scheduler-url and --token", address)
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(d.selector)
	if err != nil {
		return nil, err
	}
	pods, err := client.List(ctx, live.Query{
		Kind: cluster.KindPod, Namespace: d.Namespace, Labels: selector.String(), Fields: "status.phase=" + string(corev1.PodRunning),
	})
	if apierrors.IsForbidden(err) {
		return nil, mayNotForward(d.Namespace)
	} else if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		return nil, errors.New("none of its pods is running")
	}
	ctx, found := context.WithCancel(ctx)
	defer found()
	var active atomic.Pointer[recorder]
	var group sync.WaitGroup
	failures := make([]error, len(pods))
	for i, pod := range pods {
		group.Go(func() {
			lifetime, hangUp := context.WithCancel(lifetime)
			r, err := throughTunnel(ctx, lifetime, client, pod, net.JoinHostPort("localhost", port))
			if err == nil && r.status.Active && active.CompareAndSwap(nil, r) {
				r.close = hangUp
				found()
				return
			}
			failures[i] = err
			hangUp()
		})
	}
	group.Wait()
	if r := active.Load(); r != nil {
		return r, nil
	}
	return nil, cmp.Or(cmp.Or(failures...), errors.New("none of its pods holds the lease"))
}

func throughTunnel(ctx, lifetime context.Context, client *live.Client, pod cluster.Object, address string) (*recorder, error) {
	tunnel, err := client.Tunnel(lifetime, pod.GetNamespace(), pod.GetName())
	if err != nil {
		return nil, err
	}
	r, err := greet(ctx, address, &http.Transport{DialContext: tunnel.DialContext}, client.Options(), client.Now)
	switch {
	case err == nil:
		return r, nil
	case tunnel.Forbidden():
		return nil, mayNotForward(pod.GetNamespace())
	}
	return nil, fmt.Errorf("port-forward to %s: %w", pod.GetName(), err)
}

func mayNotForward(namespace string) error {
	return fmt.Errorf("you may not port-forward to pods in %s; ask for the Role vcdebug-trace-reader (deploy/reader.yaml)", namespace)
}
