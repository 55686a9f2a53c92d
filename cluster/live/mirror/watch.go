package mirror

import (
	"context"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
)

const (
	maxBackoff = 5 * time.Second
	// refusedRetry is how long an optional kind that was refused is left alone.
	refusedRetry = 5 * time.Minute
	// absentRetry is the same for a kind that is wanted.
	absentRetry = 10 * time.Second
)

// Need says what happens while a kind is forbidden or not installed.
type Need int

// The needs.
const (
	// Required kinds are waited for: without them, decisions would be wrong.
	Required Need = iota
	// Wanted kinds are reported as unread, and soon asked for again.
	Wanted
	// Optional kinds only make explanations better.
	Optional
)

// Subject is a kind to follow.
type Subject struct {
	Kind cluster.Kind
	Need Need
	// Namespace, Fields and Keep narrow it, if set.
	Namespace, Fields string
	Keep              func(cluster.Object) bool
	// Trim takes the place of [cluster.Trim], if set.
	Trim func(cluster.Object) cluster.Object
}

// Watch follows the subjects until ctx ends. It returns when each has been
// read once, or found unreadable if it is not required.
func (m *Mirror) Watch(ctx context.Context, config *rest.Config, subjects ...Subject) error {
	var unsettled sync.WaitGroup
	for _, subject := range subjects {
		source, err := newSource(m.monitored(config, subject), subject)
		if err != nil {
			return err
		}
		unsettled.Add(1)
		f := &follower{mirror: m, source: source, settle: sync.OnceFunc(unsettled.Done)}
		go f.run(ctx)
	}
	unsettled.Wait()
	return ctx.Err()
}

// monitored has a required subject's requests tell the mirror how they went.
// The client hides a broken connection behind an empty watch.
func (m *Mirror) monitored(config *rest.Config, subject Subject) *rest.Config {
	if subject.Need == Required {
		config = rest.CopyConfig(config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return monitor{next, m, subject.Kind} })
	}
	return config
}

type monitor struct {
	next   http.RoundTripper
	mirror *Mirror
	kind   cluster.Kind
}

func (t monitor) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	// A list is good only once its last page has come.
	if failed := err != nil || response.StatusCode != http.StatusOK; failed || request.URL.Query().Has("watch") {
		t.mirror.setBroken(t.kind, failed)
	}
	return response, err
}

func (t monitor) WrappedRoundTripper() http.RoundTripper { return t.next }

// A follower is a reflector's store that holds nothing itself.
type follower struct {
	mirror *Mirror
	source *source
	settle func()
}

func (f *follower) run(ctx context.Context) {
	defer f.settle()
	// At the Helm chart's -v=3, each reflector would narrate its start.
	quieter := klog.FromContext(ctx).V(2)
	ctx = klog.NewContext(ctx, quieter)
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: maxBackoff}
	reflector := cache.NewReflectorWithOptions(f.source, nil, f, cache.ReflectorOptions{
		Name: string(f.source.Kind), TypeDescription: f.source.Kind.Name(), Backoff: new(backoff), Logger: &quieter,
	})
	delays := backoff
	for ctx.Err() == nil {
		began := time.Now()
		err := reflector.ListAndWatchWithContext(ctx)
		// A watch that has expired ends without an error, and has missed changes all the same.
		f.mirror.setBroken(f.source.Kind, f.source.Need == Required)
		if time.Since(began) > maxBackoff {
			delays = backoff
		}
		pause := delays.Step()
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
	kind := f.source.Kind
	if f.source.Need == Required || !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		klog.ErrorS(err, "Cannot read from the API server; trying again", "kind", kind)
		return 0
	}
	if f.mirror.markUnread(kind) {
		klog.InfoS("Going on without a kind that cannot be read", "kind", kind, "reason", err)
	}
	f.settle()
	if f.source.Need == Wanted {
		return absentRetry
	}
	return refusedRetry
}

func (f *follower) Add(received any) error { return f.Update(received) }

func (f *follower) Update(received any) error {
	var found listing
	switch f.source.take(received, &found); {
	case len(found.objects) > 0:
		f.mirror.Put(found.objects[0])
	case len(found.malformed) > 0:
		f.mirror.leaveOut(found.malformed[0])
	default:
		return f.Delete(received)
	}
	return nil
}

func (f *follower) Delete(received any) error {
	name, err := cache.ObjectToName(received)
	if err != nil {
		return err
	}
	f.mirror.Remove(cluster.Key{Kind: f.source.Kind, Namespace: name.Namespace, Name: name.Name})
	return nil
}

// Replace takes the objects from the source, which has trimmed them page by
// page and told the reflector of none.
func (f *follower) Replace([]any, string) error {
	listed := f.source.takeListed()
	f.mirror.Replace(f.source.Kind, listed.objects)
	for _, key := range listed.malformed {
		f.mirror.leaveOut(key)
	}
	f.mirror.setBroken(f.source.Kind, false)
	f.settle()
	return nil
}

func (f *follower) Resync() error { return nil }
