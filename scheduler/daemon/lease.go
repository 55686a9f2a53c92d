package daemon

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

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
