package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/vcdebug/vcdebug/cluster"
)

const (
	watchPageSize = 500
	maxBackoff    = 5 * time.Second
	backoffReset  = time.Minute
	// refusedRetry is how long a refused kind is left alone if only answers need it.
	refusedRetry = 5 * time.Minute
	// absentRetry is the same for any other kind.
	absentRetry = 10 * time.Second
)

// Watch follows the queries until ctx ends. It returns when each has been read
// once. A kind that is forbidden or not installed is waited for if no session
// runs without it, and is otherwise reported as unread.
func (c *Cache) Watch(ctx context.Context, config *rest.Config, queries ...Query) error {
	return c.watch(ctx, config, queries, func(q Query) cluster.Need { return q.info().Need })
}

func (c *Cache) watch(ctx context.Context, config *rest.Config, queries []Query, needOf func(Query) cluster.Need) error {
	var unsettled sync.WaitGroup
	for _, q := range queries {
		f, err := c.newFollower(config, q, needOf(q), unsettled.Done)
		if err != nil {
			return fmt.Errorf("watching %s: %w", q.Kind, err)
		}
		unlock := c.lock()
		c.followers = append(c.followers, f)
		unlock()
		unsettled.Add(1)
		go f.run(ctx)
	}
	unsettled.Wait()
	return ctx.Err()
}

// A follower lists and watches for a reflector, and is its store, but holds nothing itself.
type follower struct {
	Query
	need   cluster.Need
	cache  *Cache
	settle func()
	lister *Client
	// watcher leaves objects unstructured unless the query is typed.
	watcher *rest.RESTClient
	// listed waits for Replace: the reflector is told of no object.
	listed listing
	// broken is set from when a required kind may have missed a change, until it is listed again.
	broken atomic.Bool
}

// newFollower returns one that calls settle when it has first listed its kind, or has given up.
func (c *Cache) newFollower(config *rest.Config, q Query, need cluster.Need, settle func()) (*follower, error) {
	q.consistent = true
	f := &follower{Query: q, need: need, cache: c, settle: sync.OnceFunc(settle)}
	return f, f.connect(rest.CopyConfig(config))
}

func (f *follower) connect(config *rest.Config) (err error) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return monitor{next, f} })
	if f.lister, err = newClient(config, Options{PageSize: watchPageSize}); err != nil {
		return err
	}
	f.watcher = f.lister.rest
	if !f.typed() {
		f.watcher, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), f.lister.http)
	}
	return err
}

// A monitor tells a follower when one of its requests fails. The client
// hides a broken connection behind an empty watch.
type monitor struct {
	next http.RoundTripper
	*follower
}

func (m monitor) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := m.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		m.interrupt()
	}
	return response, err
}

func (m monitor) WrappedRoundTripper() http.RoundTripper { return m.next }

func (f *follower) list(ctx context.Context, _ metav1.ListOptions) (_ runtime.Object, err error) {
	f.listed, err = f.lister.list(ctx, f.Query)
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: f.listed.resourceVersion}}, err
}

// watch goes on from the last change, unless there has been a gap: a watch that
// resumes does not say when it has caught up, so only a list mends the kind.
func (f *follower) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	changes, err := f.selecting(f.watcher, options).Watch(ctx)
	if err != nil {
		return nil, err
	}
	if f.broken.Load() {
		changes.Stop()
		return nil, errors.New("the watch was interrupted")
	}
	// After some errors in the stream, the reflector only waits and resumes.
	return watch.Filter(changes, func(event watch.Event) (watch.Event, bool) {
		if event.Type == watch.Error {
			f.interrupt()
		}
		return event, true
	}), nil
}

// interrupt makes the cache stale, if sessions need the kind.
func (f *follower) interrupt() { f.broken.Store(f.need == cluster.ForSessions) }

// listFirst keeps a reflector from streaming the first list into a store of its own.
type listFirst struct{ *toolscache.ListWatch }

func (listFirst) IsWatchListSemanticsUnSupported() bool { return true }

func (f *follower) run(ctx context.Context) {
	defer f.settle()
	// At the Helm chart's -v=3, each reflector would narrate its start.
	quieter := klog.FromContext(ctx).V(2)
	ctx = klog.NewContext(ctx, quieter)
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: maxBackoff}
	source := listFirst{&toolscache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}}
	reflector := toolscache.NewReflectorWithOptions(source, nil, f, toolscache.ReflectorOptions{
		Name: string(f.Kind), TypeDescription: f.Kind.Name(), Backoff: new(backoff), Logger: &quieter,
	})
	delay := backoff.DelayWithReset(clock.RealClock{}, backoffReset)
	for ctx.Err() == nil {
		err := reflector.ListAndWatchWithContext(ctx)
		f.interrupt() // A watch that has expired ends without an error, and has missed changes all the same.
		pause := delay()
		if err != nil && ctx.Err() == nil {
			pause = max(pause, f.failed(err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// failed reports an error, and returns the least time to wait after it.
func (f *follower) failed(err error) time.Duration {
	reach, refused := refusal(err)
	if f.operator && !refused {
		reach = Failing // Its conversion webhook may be down for good.
	} else if f.need == cluster.ForSessions || !refused {
		klog.ErrorS(err, "Cannot read from the API server; trying again", "kind", f.Kind)
		return 0
	}
	if f.cache.markUnread(f.Kind, reach) {
		klog.InfoS("Going on without a kind that cannot be read", "kind", f.Kind, "reason", err)
	}
	f.settle()
	if f.need == cluster.ForAnswers && refused {
		return refusedRetry
	}
	return absentRetry
}

func (f *follower) Add(received any) error { return f.Update(received) }

func (f *follower) Update(received any) error {
	var found listing
	found.take(f.Query, received)
	return f.apply(received, found)
}

func (f *follower) Delete(received any) error { return f.apply(received, listing{}) }

// apply puts what was kept of a received object, if anything, in its place.
func (f *follower) apply(received any, found listing) error {
	name, err := toolscache.ObjectToName(received)
	if err != nil {
		return err
	}
	var kept cluster.Object
	if len(found.objects) > 0 {
		kept = found.objects[0]
	}
	defer f.cache.lock()()
	f.cache.put(cluster.Key{Kind: f.Kind, Namespace: name.Namespace, Name: name.Name}, kept)
	maps.Copy(f.cache.malformed, found.malformed)
	return nil
}

func (f *follower) Replace([]any, string) error {
	defer f.settle()
	defer f.cache.lock()()
	f.cache.replace(f.Kind, f.listed)
	f.listed = listing{}
	f.broken.Store(false)
	return nil
}

func (f *follower) Resync() error { return nil }
