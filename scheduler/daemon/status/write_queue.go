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
	// maxWrites bounds a queue while the API server is away.
	maxWrites = 200_000
)

// A write brings one object up to date. It reads the object afresh, because
// the cache holds only part of it.
type write struct {
	do func(context.Context) error
	// since is when it, or the write that it replaced, began to wait.
	since time.Time
}

// A writeQueue holds the latest write for each object, and gives way to binds.
type writeQueue struct {
	queue workqueue.TypedRateLimitingInterface[cluster.Key]
	// maxDelay is the longest that a write waits while busy is true.
	maxDelay time.Duration
	busy     func() bool

	mu     sync.Mutex
	writes map[cluster.Key]*write
}

func newWriteQueue(ctx context.Context, workers int, maxDelay time.Duration, busy func() bool) *writeQueue {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cluster.Key](100*time.Millisecond, 10*time.Second)
	q := &writeQueue{queue: workqueue.NewTypedRateLimitingQueue(backoff), maxDelay: maxDelay, busy: busy, writes: map[cluster.Key]*write{}}
	context.AfterFunc(ctx, q.queue.ShutDown)
	for range workers {
		go q.work(ctx)
	}
	return q
}

// set replaces the write that waits for key, which keeps its place in line, and
// returns how long that has waited.
func (q *writeQueue) set(key cluster.Key, do func(context.Context) error) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := &write{do, time.Now()}
	switch old := q.writes[key]; {
	case old != nil:
		w.since = old.since
	case len(q.writes) < maxWrites:
		q.queue.Add(key)
	default:
		return 0
	}
	q.writes[key] = w
	return time.Since(w.since)
}

func (q *writeQueue) cancel(key cluster.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.writes, key)
}

func (q *writeQueue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.writes)
}

func (q *writeQueue) work(ctx context.Context) {
	for {
		key, closed := q.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		q.giveWay()
		q.attempt(ctx, key)
		q.queue.Done(key)
	}
}

func (q *writeQueue) giveWay() {
	const interval = 50 * time.Millisecond
	for waited := time.Duration(0); waited < q.maxDelay && q.busy(); waited += interval {
		time.Sleep(interval)
	}
}

func (q *writeQueue) attempt(ctx context.Context, key cluster.Key) {
	q.mu.Lock()
	w := q.writes[key]
	q.mu.Unlock()
	if w == nil {
		q.queue.Forget(key)
		return
	}
	request, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := w.do(request); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		if q.queue.NumRequeues(key) < maxRetries {
			q.queue.AddRateLimited(key)
			return
		}
		klog.ErrorS(err, "Cannot write to the API server", "object", key)
	}
	q.queue.Forget(key)
	q.mu.Lock()
	defer q.mu.Unlock()
	switch q.writes[key] {
	case w, nil:
		delete(q.writes, key)
	default:
		q.queue.Add(key)
	}
}
