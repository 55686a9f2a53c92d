package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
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
	close  func()
}

// A finder connects to the scheduler that is active now.
type finder func(ctx context.Context) (*recorder, error)

func greet(ctx context.Context, address string, client *http.Client, closer func()) (*recorder, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	r := &recorder{close: closer}
	var err error
	if r.client, err = remote.NewClient(address, client); err == nil {
		r.status, err = r.client.Status(ctx)
	}
	if err != nil {
		closer()
		return nil, err
	}
	return r, nil
}

func openURL(ctx context.Context, spec Spec) (*Source, error) {
	if spec.Credentials.BearerToken != "" && !strings.HasPrefix(spec.SchedulerURL, "https://") {
		return nil, errors.New("--token is sent only to an https:// --scheduler-url")
	}
	roundTripper, err := transport.New(&spec.Credentials)
	if err != nil {
		return nil, err
	}
	// The token would be added to a redirected request too.
	client := &http.Client{Transport: roundTripper, CheckRedirect: noRedirects}
	find := func(ctx context.Context) (*recorder, error) { return greet(ctx, spec.SchedulerURL, client, func() {}) }
	r, err := find(ctx)
	if err != nil {
		return nil, err
	}
	return (&link{lifetime: ctx, find: find, amend: doubtLag}).open(r, spec)
}

// doubtLag marks the last session of a recorder that is behind. A later one
// would show that it has caught up.
func doubtLag(r *recorder) amendment {
	last, lag := r.status.Latest, lagOf(r.status, time.Now())
	if !r.status.Active {
		lag = errors.New("this replica does not hold the lease")
	}
	return func(session *trace.Session, log trace.History) {
		if lag != nil && session.ID <= last && trace.IsLatest(log, session) {
			markOutOfDate(&session.Origin, fmt.Sprintf("The trace may be out of date: %v.", lag))
		}
	}
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// openRecorder reads the trace of a scheduler in the cluster.
func openRecorder(ctx context.Context, client *live.Client, installation *installation, spec Spec) (*Source, error) {
	d := installation.recorder()
	find := func(ctx context.Context) (*recorder, error) { return activeReplica(ctx, client, d) }
	r, err := find(ctx)
	if err != nil {
		return nil, err
	}
	if err := lagOf(r.status, client.Now()); err != nil && spec.Session == 0 {
		r.close()
		return nil, err
	}
	reading, err := client.Read(ctx, live.Reading{}, lists.Map(explanatoryKinds, live.QueryFor)...)
	if err != nil {
		r.close()
		return nil, err
	}
	added := &additions{client: client}
	added.reading.Store(&reading)
	amend := func(session *trace.Session, log trace.History) {
		added.to(ctx, session)
		if !d.Shadow {
			return
		}
		session.Origin.Doubts = slices.Concat(session.Origin.Doubts, installation.shadowDoubts())
		// A shadow places what it can whether or not the real scheduler runs.
		if trace.IsLatest(log, session) {
			session.Origin.SchedulerDown = installation.scheduler.down(added.reading.Load().Objects)
		}
	}
	return (&link{lifetime: ctx, find: find, added: added, amend: func(*recorder) amendment { return amend }}).open(r, spec)
}

// lagOf says why a scheduler's latest recorded session is not the present.
func lagOf(status remote.Status, now time.Time) error {
	switch idle := now.Sub(status.LastSessionAt); {
	case status.TraceError != "":
		return fmt.Errorf("it lags behind the sessions (%s)", status.TraceError)
	case !status.LastSessionAt.IsZero() && idle > maxIdle:
		return fmt.Errorf("the scheduler has run no session for %s", text.Age(idle))
	}
	return nil
}

// activeReplica asks every running pod, since a standby knows that it is one.
func activeReplica(ctx context.Context, client *live.Client, d *deployment) (*recorder, error) {
	host, port := "localhost", strconv.Itoa(remote.DefaultPort)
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
	replicas, failures := make([]*recorder, len(pods)), make([]error, len(pods))
	ctx, found := context.WithCancel(ctx)
	defer found()
	var group sync.WaitGroup
	for i, pod := range pods {
		group.Go(func() {
			replicas[i], failures[i] = throughTunnel(ctx, client, d.Namespace, pod.GetName(), net.JoinHostPort(host, port))
			if failures[i] == nil && replicas[i].status.Active {
				found()
			}
		})
	}
	group.Wait()
	var active *recorder
	for _, r := range replicas {
		if r != nil && r.status.Active && active == nil {
			active = r
		} else if r != nil {
			r.close()
		}
	}
	switch {
	case active != nil:
		return active, nil
	case len(pods) == 0:
		return nil, errors.New("none of its pods is running")
	}
	return nil, cmp.Or(cmp.Or(failures...), errors.New("none of its pods holds the lease"))
}

func throughTunnel(ctx context.Context, client *live.Client, namespace, pod, address string) (*recorder, error) {
	tunnel, err := client.Tunnel(namespace, pod)
	if err != nil {
		return nil, err
	}
	connection := &http.Client{Transport: &http.Transport{DialContext: tunnel.DialContext}, CheckRedirect: noRedirects}
	r, err := greet(ctx, address, connection, tunnel.Close)
	switch {
	case err == nil:
		return r, nil
	case tunnel.Forbidden():
		return nil, mayNotForward(namespace)
	}
	return nil, fmt.Errorf("port-forward to %s: %w", pod, err)
}

func mayNotForward(namespace string) error {
	return fmt.Errorf("you may not port-forward to pods in %s; ask for the Role vcdebug-trace-reader (deploy/reader.yaml)", namespace)
}

// open makes a recorder's trace the source.
func (l *link) open(r *recorder, spec Spec) (*Source, error) {
	if err := l.take(r); err != nil {
		return nil, err
	}
	s, err := recorded(l.history, spec)
	if err != nil {
		r.close()
		return nil, err
	}
	s.Follow = following(l.follow)
	return s, nil
}
