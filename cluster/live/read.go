package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vcdebug/vcdebug/cluster"
)

// parallelRequests keeps a read quick without crowding the API server.
const parallelRequests = 8

// Reach says how much of a kind could be read.
type Reach int

// The reaches.
const (
	Everywhere Reach = iota
	// OneNamespace means only [Options.Namespace].
	OneNamespace
	Forbidden
	// NotServed kinds are not installed.
	NotServed
)

// Reading is what was read of some kinds.
type Reading struct {
	Objects []cluster.Object
	Reach   map[cluster.Kind]Reach
	// Malformed has a sentence for each object that was left out.
	Malformed []string
	// damaged holds the kinds of those objects.
	damaged []cluster.Kind
}

// Read lists kinds in parallel. A kind that is refused or missing is no error.
func (c *Client) Read(ctx context.Context, kinds ...cluster.Kind) (Reading, error) {
	queries := make([]query, len(kinds))
	for i, kind := range kinds {
		queries[i] = queryFor(kind)
	}
	return c.read(ctx, queries)
}

func (c *Client) read(ctx context.Context, queries []query) (Reading, error) {
	reading := Reading{Reach: map[cluster.Kind]Reach{}}
	var mu sync.Mutex
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, q := range queries {
		group.Go(func() error {
			found, reach, err := c.listWidest(running, q)
			if err != nil {
				return fmt.Errorf("listing %s: %w", q.Resource, err)
			}
			mu.Lock()
			defer mu.Unlock()
			reading.add(Reading{Objects: found.objects, Reach: map[cluster.Kind]Reach{q.Kind: reach}, Malformed: found.malformed})
			if len(found.malformed) > 0 {
				reading.damaged = append(reading.damaged, q.Kind)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Reading{}, c.failure(err)
	}
	slices.Sort(reading.Malformed)
	slices.Sort(reading.damaged)
	return reading, nil
}

// listWidest lists in all namespaces or, if that is refused, in the user's.
func (c *Client) listWidest(ctx context.Context, q query) (listing, Reach, error) {
	found, err := c.list(ctx, q)
	reach := Everywhere
	if apierrors.IsForbidden(err) && q.Namespaced && c.options.Namespace != "" {
		found, err = c.list(ctx, q.in(c.options.Namespace))
		reach = OneNamespace
	}
	switch {
	case apierrors.IsForbidden(err):
		return found, Forbidden, nil
	case apierrors.IsNotFound(err):
		return found, NotServed, nil
	}
	return found, reach, err
}

func (c *Client) seesWorkloadsIn(ctx context.Context, namespace string) bool {
	return slices.ContainsFunc([]cluster.Kind{cluster.KindPodGroup, cluster.KindPod}, func(kind cluster.Kind) bool {
		var first listing
		_, err := c.page(ctx, queryFor(kind).in(namespace), "", 1, &first)
		return err == nil && len(first.objects) > 0
	})
}

func (r *Reading) add(more Reading) {
	r.Objects = append(r.Objects, more.Objects...)
	r.Malformed = append(r.Malformed, more.Malformed...)
	r.damaged = append(r.damaged, more.damaged...)
	maps.Copy(r.Reach, more.Reach)
}

// With returns the kinds that have one of the given reaches, the most needed first.
func (r Reading) With(reaches ...Reach) []cluster.Kind {
	var kinds []cluster.Kind
	for _, info := range cluster.KnownKinds() {
		if reach, asked := r.Reach[info.Kind]; asked && slices.Contains(reaches, reach) {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}
