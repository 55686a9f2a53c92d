// Package dispatch carries out binds and evictions, off the session's path.
//
// Each is assumed in the cache from the moment it is submitted, and is
// withdrawn only when the API server has said that it did not happen. Room is
// therefore never given twice, however long an answer takes.
package dispatch

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	workers = 64
	// attempts is how often a refused request is sent before its room is
	// given up. With firstPause doubling, that takes three seconds.
	attempts       = 5
	firstPause     = 200 * time.Millisecond
	longestPause   = 2 * time.Second
	requestTimeout = time.Minute
	// lateness is how long a request that got no certain answer may still take
	// effect: twice the time after which the API server gives up on one.
	lateness = 2 * time.Minute
)

// Outcome is how a bind or an eviction ended.
type Outcome struct {
	trace.Result
	Subject *cluster.Pod
	// Action is the action behind an eviction, and For describes the pod it serves,
	// by name only within the victim's namespace.
	Action, For string
	// Took runs from the decision to the answer.
	Took time.Duration
}

// Options connect a Dispatcher.
type Options struct {
	Client corev1client.CoreV1Interface
	Cache  *live.Cache
	// Report is called, from any goroutine, once for each decision.
	Report func(Outcome)
	// Stalled is called before that, with the latest error, if the attempts
	// that would end a refused decision have left its fate open.
	Stalled func(Outcome)
}

// Dispatcher works through decisions in the order they were made, so that few
// gangs are half bound at any moment. It is safe for concurrent use.
type Dispatcher struct {
	Options
	queue workqueue.TypedDelayingInterface[*order]

	mu sync.Mutex
	// open counts the unfinished orders of each job.
	open map[string]int
}

// An order is one decision on its way.
type order struct {
	outcome Outcome
	decided time.Time
	// try makes one attempt. Its error is nil, final or unsettled, or the request's.
	try         func(ctx context.Context, last bool) error
	assumptions []*live.Assumption
	// failures counts the attempts that failed, and refusals those that were refused.
	failures, refusals int
	pause              time.Duration
}

// A finalError ends an order without further attempts.
type finalError struct{ error }

func final(message string) error { return finalError{errors.New(message)} }

// errUnsettled asks for another attempt that does not count as one.
var errUnsettled = errors.New("not settled yet")

// New starts a dispatcher that works until ctx ends.
func New(ctx context.Context, options Options) *Dispatcher {
	d := &Dispatcher{Options: options, queue: workqueue.NewTypedDelayingQueue[*order](), open: map[string]int{}}
	context.AfterFunc(ctx, d.queue.ShutDown)
	for range workers {
		go d.work(ctx)
	}
	return d
}

// Submit assumes a session's decisions and returns without waiting for them.
func (d *Dispatcher) Submit(result *scheduler.Result) {
	orders := slices.Concat(lists.Map(result.Evictions, d.evictOrder), lists.Map(result.Binds, d.bindOrder))
	now := time.Now()
	d.mu.Lock()
	for _, o := range orders {
		o.decided, o.pause = now, firstPause
		o.outcome.Session, o.outcome.Pod = result.Session.ID, cluster.NameOf(o.outcome.Subject)
		d.open[o.outcome.Subject.Job()]++
	}
	d.mu.Unlock()
	for _, o := range orders {
		d.queue.Add(o)
	}
}

// Backlogged reports whether decisions are waiting for a free connection.
func (d *Dispatcher) Backlogged() bool { return d.queue.Len() > 0 }

// Unfinished counts the decisions that have no outcome yet.
func (d *Dispatcher) Unfinished() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	total := 0
	for _, orders := range d.open {
		total += orders
	}
	return total
}

// Handling reports whether a decision about a pod of the job has no outcome yet.
func (d *Dispatcher) Handling(job string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.open[job] > 0
}

func (d *Dispatcher) work(ctx context.Context) {
	for {
		o, closed := d.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		d.attempt(ctx, o)
		d.queue.Done(o)
	}
}

func (d *Dispatcher) attempt(ctx context.Context, o *order) {
	last := o.refusals+1 >= attempts
	request, cancel := context.WithTimeout(ctx, requestTimeout)
	err := o.try(request, last)
	cancel()
	switch {
	case err == nil, errors.As(err, new(finalError)), last && refused(err):
		d.finish(o, err)
		return
	case refused(err):
		o.refusals++
	}
	if !errors.Is(err, errUnsettled) {
		o.failures++
		if o.failures == attempts {
			stalled := o.outcome
			stalled.Error = err.Error()
			d.Stalled(stalled)
		}
	}
	d.queue.AddAfter(o, o.pause)
	o.pause = min(2*o.pause, longestPause)
}

// refused reports whether err says that the request is not wanted, and took no
// effect. After a broken connection, a timeout or any server error, it may yet.
func refused(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests
}

func (d *Dispatcher) finish(o *order, err error) {
	o.outcome.Time = time.Now()
	o.outcome.Took = o.outcome.Time.Sub(o.decided)
	if err != nil {
		o.outcome.Error = err.Error()
		for _, assumption := range o.assumptions {
			assumption.Withdraw()
		}
	}
	d.Report(o.outcome)
	job := o.outcome.Subject.Job()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[job]--
	if d.open[job] == 0 {
		delete(d.open, job)
	}
}
