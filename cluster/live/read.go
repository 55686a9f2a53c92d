package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// parallelRequests keeps a read quick without crowding the API server.
const parallelRequests = 8

// Reach says how much of a kind could be read.
type Reach int

// The reaches.
const (
	Everywhere   Reach = iota
	OneNamespace       // Only in [Client.Namespace].
	Forbidden
	NotServed // The kind is not installed.
	Failing   // The API server fails to list it, and an answer can do without.
)

// Reading is what the user may read of some kinds.
type Reading struct {
	Objects *cluster.Cluster
	// Reach has an entry for each kind that was asked for.
	Reach map[cluster.Kind]Reach
	// Malformed holds the objects that were left out.
	Malformed map[cluster.Key]error
}

// With returns the kinds that have the given reach, the most needed first. It leaves out the operators'.
func (r Reading) With(reach Reach) []cluster.Kind {
	var kinds []cluster.Kind
	for _, info := range cluster.KnownKinds() {
		if got, asked := r.Reach[info.Kind]; asked && got == reach {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}

// OperatorsWith returns the described kinds that have one of the reaches, sorted.
func (r Reading) OperatorsWith(reaches ...Reach) []cluster.Kind {
	return lists.Filter(slices.Sorted(maps.Keys(r.Reach)), func(kind cluster.Kind) bool {
		_, known := kind.Info()
		return !known && slices.Contains(reaches, r.Reach[kind])
	})
}

// QueryFor asks for what scheduling and its explanations read of a kind.
func QueryFor(kind cluster.Kind) Query {
	if kind != cluster.KindEvent {
		return Query{Kind: kind}
	}
	// A selector has no "or", so this one only spares the network the commonest of the rest.
	const fields = "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started,reason!=Killing," +
		"reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=ScalingReplicaSet,reason!=Completed,reason!=AddedInterface"
	return Query{Kind: kind, Fields: fields, Keep: func(o cluster.Object) cluster.Object {
		// Volcano reports a refusal at enqueue in a Normal event of the PodGroup, and in
		// one of the Job that it has terminated it.
		event := o.(*corev1.Event)
		if event.Type == corev1.EventTypeWarning || event.InvolvedObject.Kind == cluster.KindPodGroup.Name() ||
			event.Reason == string(vcbatch.ExecuteAction) {
			return cluster.Trim(o)
		}
		return nil
	}}
}

// Read lists in parallel, and returns an earlier reading with the objects
// added. A kind that is refused or missing is no error, unless it is PodGroup
// that is missing. Nor are events or an operator's kind that the API server fails to list.
func (c *Client) Read(ctx context.Context, earlier Reading, queries ...Query) (Reading, error) {
	reading := Reading{Reach: map[cluster.Kind]Reach{}, Malformed: map[cluster.Key]error{}}
	maps.Copy(reading.Reach, earlier.Reach)
	maps.Copy(reading.Malformed, earlier.Malformed)
	var objects []cluster.Object
	var mu sync.Mutex
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, q := range queries {
		group.Go(func() error {
			found, reach, err := c.listWidest(running, q)
			if err != nil {
				return c.failureOf("listing "+q.info().Resource+": ", err)
			}
			mu.Lock()
			defer mu.Unlock()
			objects, reading.Reach[q.Kind] = append(objects, found.objects...), reach
			maps.Copy(reading.Malformed, found.malformed)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Reading{}, err
	}
	if reading.Reach[cluster.KindPodGroup] == NotServed {
		return Reading{}, c.noVolcano()
	}
	reading.Objects = earlier.Objects.Apply(cluster.Delta{Put: objects})
	return reading, nil
}

// listWidest lists in all namespaces or, if that is refused, in the user's.
func (c *Client) listWidest(ctx context.Context, q Query) (listing, Reach, error) {
	found, err := c.list(ctx, q)
	reach := Everywhere
	if apierrors.IsForbidden(err) && q.info().Namespaced && c.options.Namespace != "" {
		q.Namespace, reach = c.options.Namespace, OneNamespace
		found, err = c.list(ctx, q)
	}
	if refused, ok := refusal(err); ok {
		return found, refused, nil
	}
	if q.operator && err != nil && ctx.Err() == nil {
		return listing{}, Failing, nil
	}
	// Events are the list that a loaded cluster fails first, and are often kept in an etcd of their own.
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && q.Kind == cluster.KindEvent && failed(int(status.ErrStatus.Code)) {
		return listing{}, Failing, nil
	}
	return found, reach, err
}

// refusal tells an error that says how far a kind can be read from any other.
func refusal(err error) (_ Reach, ok bool) {
	if apierrors.IsNotFound(err) {
		return NotServed, true
	}
	return Forbidden, apierrors.IsForbidden(err)
}

func (c *Client) seesWorkloadsIn(ctx context.Context, namespace string) bool {
	return slices.ContainsFunc([]cluster.Kind{cluster.KindPodGroup, cluster.KindPod}, func(kind cluster.Kind) bool {
		var first listing
		_, err := c.page(ctx, Query{Kind: kind, Namespace: namespace}, metav1.ListOptions{Limit: 1}, &first)
		return err == nil && len(first.objects) > 0
	})
}

// Watch keeps a reading up to date until ctx ends. The objects that current
// returns are the same pointer for as long as none changes.
func (c *Client) Watch(ctx context.Context, first Reading) (current func() Reading, err error) {
	var queries []Query
	for _, kind := range slices.Concat(first.With(Everywhere), first.With(OneNamespace)) {
		q := QueryFor(kind)
		if first.Reach[kind] == OneNamespace {
			q.Namespace = c.options.Namespace
		}
		queries = append(queries, q)
	}
	config, cache := rest.CopyConfig(c.config), new(Cache)
	config.Timeout = 0 // It would cut every watch short.
	widest := maps.Clone(first.Reach)
	for _, kind := range first.OperatorsWith(Forbidden, NotServed, Failing) { // They are tried anew.
		widest[kind] = Everywhere
	}
	tried := cache.watchOperators(ctx, c, config, widest)
	err = cache.watch(ctx, config, queries, func(Query) cluster.Need { return cluster.ForAccuracy })
	<-tried
	return func() Reading {
		defer cache.lock()()
		reach := maps.Clone(widest)
		maps.Copy(reach, cache.unread)
		return Reading{Objects: cache.observed.Fold(), Reach: reach, Malformed: maps.Clone(cache.malformed)}
	}, err
}
