package live

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// ReadWithOperators is [Client.Read] that adds the described kinds. Only those that are served are asked
// for, since a user without the right to a kind is refused it even where it does not exist.
func (c *Client) ReadWithOperators(ctx context.Context, earlier Reading, queries ...Query) (Reading, error) {
	served, others := c.discover(ctx)
	maps.Copy(others, earlier.Reach)
	earlier.Reach = others
	return c.Read(ctx, earlier, slices.Concat(queries, served)...)
}

// discover returns a query for each described kind that is served, and says of the others whether
// they are [NotServed] or [Failing]. It takes one request, and one for each version of their groups that exists.
func (c *Client) discover(ctx context.Context) (served []Query, others map[cluster.Kind]Reach) {
	kinds := cluster.DescribedKinds(c.options.Kinds)
	var all metav1.APIGroupList
	err := c.readDiscovery(ctx, &all)
	var versions []groupVersion
	for _, group := range all.Groups {
		if slices.ContainsFunc(kinds, func(kind cluster.Kind) bool { return kind.GroupKind().Group == group.Name }) {
			for _, version := range group.Versions { // The preferred one is first.
				versions = append(versions, groupVersion{group: group.Name, version: version.Version})
			}
		}
	}
	workqueue.ParallelizeUntil(ctx, parallelRequests, len(versions), func(i int) {
		versions[i].resources, versions[i].listed = c.resourcesIn(ctx, versions[i].group, versions[i].version)
	})
	others = map[cluster.Kind]Reach{}
	for _, kind := range kinds {
		ofGroup := lists.Filter(versions, func(v groupVersion) bool { return v.group == kind.GroupKind().Group })
		switch info := c.bestOf(kind, ofGroup); {
		case info != nil:
			served = append(served, Query{Kind: kind, foreign: info, operator: true, kinds: c.options.Kinds})
		case err != nil || slices.ContainsFunc(ofGroup, func(v groupVersion) bool { return !v.listed }):
			others[kind] = Failing
		default:
			others[kind] = NotServed
		}
	}
	return served, others
}

// readDiscovery asks for JSON, since a scheduler's client prefers protobuf.
func (c *Client) readDiscovery(ctx context.Context, into any, below ...string) error {
	return decodeJSON(c.rest.Get().AbsPath("/apis").Suffix(below...).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx), into)
}

type groupVersion struct {
	group, version string
	resources      []metav1.APIResource
	listed         bool
}

// resourcesIn leaves out subresources.
func (c *Client) resourcesIn(ctx context.Context, group, version string) (_ []metav1.APIResource, listed bool) {
	var served metav1.APIResourceList
	if !isAPIName(group) || !isAPIName(version) {
		return nil, false
	}
	if err := c.readDiscovery(ctx, &served, group, version); err != nil {
		return nil, apierrors.IsNotFound(err) // Its last kind has just gone.
	}
	return lists.Filter(served.APIResources, func(r metav1.APIResource) bool { return !strings.Contains(r.Name, "/") }), true
}

// bestOf returns the first version of a kind that is described, or else the first that is served, or nil.
func (c *Client) bestOf(kind cluster.Kind, versions []groupVersion) (best *cluster.KindInfo) {
	for _, v := range versions {
		resource, found := lists.Find(v.resources, func(r metav1.APIResource) bool { return r.Kind == kind.Name() })
		info := &cluster.KindInfo{
			Kind: kind, APIVersion: v.group + "/" + v.version, Resource: resource.Name, Namespaced: resource.Namespaced, Need: cluster.ForAnswers,
		}
		if found && c.options.Kinds.Of(metav1.TypeMeta{APIVersion: info.APIVersion, Kind: kind.Name()}) != nil {
			return info
		} else if found && best == nil {
			best = info
		}
	}
	return best
}

// WatchOperators follows the built-in described kinds until ctx ends, and looks now and then for
// new ones. Each is unread until it has been listed. The channel is closed once all have been tried.
func (c *Cache) WatchOperators(ctx context.Context, config *rest.Config) (tried <-chan struct{}, err error) {
	client, err := newClient(rest.CopyConfig(config), Options{})
	if err != nil {
		return nil, err
	}
	return c.watchOperators(ctx, client, config, nil), nil
}

// watchOperators keeps to the client's namespace for the kinds whose reach is [OneNamespace].
func (c *Cache) watchOperators(ctx context.Context, client *Client, config *rest.Config, reach map[cluster.Kind]Reach) <-chan struct{} {
	for _, kind := range cluster.DescribedKinds(client.options.Kinds) {
		c.markUnread(kind, Failing)
	}
	w := &operatorWatch{cache: c, client: client, config: config, reach: reach, following: map[cluster.Kind]followed{}}
	tried := make(chan struct{})
	go func() {
		pause := w.refresh(ctx)
		close(tried)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				pause = w.refresh(ctx)
			}
		}
	}()
	return tried
}

// An operatorWatch has a follower for each described kind, in the version that was last discovered.
type operatorWatch struct {
	cache     *Cache
	client    *Client
	config    *rest.Config
	reach     map[cluster.Kind]Reach
	following map[cluster.Kind]followed
}

type followed struct {
	apiVersion string
	// stop returns once the follower has ended.
	stop func()
}

// refresh returns how long what it has discovered will do.
func (w *operatorWatch) refresh(ctx context.Context) time.Duration {
	served, others := w.client.discover(ctx)
	pause := refusedRetry
	for kind, reach := range others {
		if reach == Failing {
			pause = absentRetry
			continue
		}
		w.unfollow(kind)
		w.cache.Replace(kind, nil)
	}
	var unsettled sync.WaitGroup
	for _, q := range served {
		if w.following[q.Kind].apiVersion != q.foreign.APIVersion {
			w.unfollow(q.Kind)
			unsettled.Add(1)
			w.follow(ctx, q, unsettled.Done)
		}
	}
	unsettled.Wait()
	return pause
}

func (w *operatorWatch) unfollow(kind cluster.Kind) {
	if f, found := w.following[kind]; found {
		f.stop()
		delete(w.following, kind)
	}
}

func (w *operatorWatch) follow(ctx context.Context, q Query, settle func()) {
	if w.reach[q.Kind] == OneNamespace {
		q.Namespace = w.client.options.Namespace
	}
	f, err := w.cache.newFollower(w.config, q, cluster.ForAnswers, settle)
	if err != nil {
		klog.ErrorS(err, "Going on without a kind that cannot be read", "kind", q.Kind)
		settle()
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { f.run(ctx) })
	w.following[q.Kind] = followed{q.foreign.APIVersion, func() {
		cancel()
		running.Wait()
	}}
}
