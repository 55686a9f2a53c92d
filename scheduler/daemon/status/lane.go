package status

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
)

const (
	writeTimeout = 30 * time.Second
	maxRetries   = 8
	// maxWrites bounds a lane while the API server is away.
	maxWrites = 200_000
)

// A write brings one object up to date. It reads the object afresh, because
// the mirror holds only part of it.
type write struct {
	do func(context.Context) error
	// since is when it, or the write that it replaced, began to wait.
	since time.Time
}

// A lane holds the latest write for each object, and gives way to binds.
type lane struct {
	queue workqueue.TypedRateLimitingInterface[cluster.Key]
	// patience is the longest that a write waits while busy is true.
	patience time.Duration
	busy     func() bool

	mu     sync.Mutex
	writes map[cluster.Key]*write
}

func newLane(ctx context.Context, workers int, patience time.Duration, busy func() bool) *lane {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cluster.Key](100*time.Millisecond, 10*time.Second)
	l := &lane{queue: workqueue.NewTypedRateLimitingQueue(backoff), patience: patience, busy: busy, writes: map[cluster.Key]*write{}}
	context.AfterFunc(ctx, l.queue.ShutDown)
	for range workers {
		go l.work(ctx)
	}
	return l
}

// set replaces the write that waits for key, which keeps its place in line, and
// returns how long that has waited.
func (l *lane) set(key cluster.Key, do func(context.Context) error) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &write{do, time.Now()}
	switch old := l.writes[key]; {
	case old != nil:
		w.since = old.since
	case len(l.writes) < maxWrites:
		l.queue.Add(key)
	default:
		return 0
	}
	l.writes[key] = w
	return time.Since(w.since)
}

func (l *lane) cancel(key cluster.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.writes, key)
}

func (l *lane) len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.writes)
}

func (l *lane) work(ctx context.Context) {
	for {
		key, closed := l.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		l.giveWay()
		l.attempt(ctx, key)
		l.queue.Done(key)
	}
}

func (l *lane) giveWay() {
	const glance = 50 * time.Millisecond
	for waited := time.Duration(0); waited < l.patience && l.busy(); waited += glance {
		time.Sleep(glance)
	}
}

func (l *lane) attempt(ctx context.Context, key cluster.Key) {
	l.mu.Lock()
	w := l.writes[key]
	l.mu.Unlock()
	if w == nil {
		l.queue.Forget(key)
		return
	}
	request, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := w.do(request); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		if l.queue.NumRequeues(key) < maxRetries {
			l.queue.AddRateLimited(key)
			return
		}
		klog.ErrorS(err, "Cannot write to the API server", "object", key)
	}
	l.queue.Forget(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch l.writes[key] {
	case w, nil:
		delete(l.writes, key)
	default:
		l.queue.Add(key)
	}
}
