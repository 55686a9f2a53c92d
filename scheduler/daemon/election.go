package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// campaign leads once the lease is won. On shutdown the lease is renewed until
// the last bind has ended, and only then handed on.
func (d *daemon) campaign(ctx context.Context) error {
	lock, err := d.leaseLock()
	if err != nil {
		return err
	}
	electing, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	timed := &lease{Interface: lock, term: d.election.renewDeadline, lose: resign}
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: timed, LeaseDuration: d.election.lease, RenewDeadline: d.election.renewDeadline, RetryPeriod: d.election.retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) { won <- held },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("leader election: %w", err)
	}
	var running sync.WaitGroup
	running.Go(func() { elector.Run(electing) })
	if held := d.standBy(ctx, won); held != nil {
		d.starting.Store(true)
		if err = d.lead(ctx, held, timed.fence(d.api)); held.Err() != nil {
			err = errLeaseLost
		}
	}
	resign()
	running.Wait()
	if !errors.Is(err, errLeaseLost) {
		release(context.WithoutCancel(ctx), lock)
	}
	return err
}

// standBy returns the term's context, or nil if ctx ends first. It follows the
// configuration meanwhile, so as to take over under the leader's last good one.
func (d *daemon) standBy(ctx context.Context, won <-chan context.Context) context.Context {
	for {
		select {
		case held := <-won:
			return held
		case <-ctx.Done():
			return nil
		case <-time.After(d.period):
			if d.config.reload() {
				klog.InfoS(d.config.String())
			}
		}
	}
}

func (d *daemon) leaseLock() (*resourcelock.LeaseLock, error) {
	// One hung request must not use up the whole deadline.
	config := rest.CopyConfig(d.api)
	config.Timeout = max(d.election.renewDeadline/2, time.Second)
	// The retry period paces renewals; a rate limit could only make them late.
	config.QPS = -1
	client, err := coordinationv1client.NewForConfig(config)
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: cmp.Or(d.election.oldNamespace, d.election.namespace), Name: d.election.name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: d.feed.Status().Identity},
	}, err
}

// release lets a standby take over at once. The elector's ReleaseOnCancel
// would also try after a failed renewal, while binds were still being sent.
func release(ctx context.Context, lock *resourcelock.LeaseLock) {
	record, _, err := lock.Get(ctx)
	if err == nil && record.HolderIdentity == lock.Identity() {
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		_ = lock.Update(ctx, *record) // If this fails, the lease runs out by itself.
	}
}

var errLeaseLost = errors.New("the lease was lost")

// A lease is a lock that knows by the clock whether it is still held. The
// elector finds out only by failing to renew for a whole deadline, which a
// process that was paused begins to do when another has long been leading.
type lease struct {
	resourcelock.Interface
	// term is how long a renewal counts. Others wait longer before they take over.
	term time.Duration
	// lose is called once the term has run out.
	lose func()

	mu sync.Mutex
	// renewed is when the last renewal that succeeded was sent.
	renewed time.Time
	lost    bool
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(func() error { return l.Interface.Create(ctx, record) })
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(func() error { return l.Interface.Update(ctx, record) })
}

// renew does not revive a lease that has run out: another leader may have come and gone.
func (l *lease) renew(write func() error) error {
	sent := time.Now()
	if err := l.check(); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewed = sent
	return nil
}

func (l *lease) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The monotonic clock stands still while the machine is suspended, and the wall clock can be set back.
	age := max(time.Since(l.renewed), time.Since(l.renewed.Round(0)))
	l.lost = l.lost || !l.renewed.IsZero() && age > l.term
	if l.lost {
		l.lose()
		return errLeaseLost
	}
	return nil
}

// fence returns a copy of config that sends nothing once the lease has run out.
// It guards the socket, because requests also queue inside the client.
func (l *lease) fence(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	dialer := net.Dialer{Timeout: 30 * time.Second}
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return fencedConn{conn, l}, nil
	}
	return config
}

type fencedConn struct {
	net.Conn
	lease *lease
}

func (c fencedConn) Write(p []byte) (int, error) {
	if err := c.lease.check(); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
