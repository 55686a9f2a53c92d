package live

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

const (
	// maxOwnerDepth bounds a chain such as RayCluster, RayJob, workflow.
	maxOwnerDepth = 5
	// Past maxOwnerGets owners of one kind, one list costs less than a get each.
	maxOwnerGets = 20
)

// Owners returns the metadata of the objects of other kinds, such as a
// Workflow, that own PodGroups or waiting pods, directly or not. An
// owner that cannot be read is left out: the reference to it still names it.
func (c *Client) Owners(ctx context.Context, objects *cluster.Cluster) (owners []cluster.Object) {
	level := slices.Collect(objects.Of(cluster.KindPodGroup).All())
	for pod := range objects.Pods().All() {
		if pod.Waiting() {
			level = append(level, pod)
		}
	}
	seen := map[cluster.Key]bool{}
	for range maxOwnerDepth {
		var held []cluster.Object
		wanted := map[metav1.TypeMeta][]cluster.Key{}
		for _, o := range level {
			for _, reference := range o.GetOwnerReferences() {
				key := cluster.ReferencedKey(o, reference)
				if seen[key] {
					continue
				}
				seen[key] = true
				if owner := objects.Get(key); owner != nil {
					held = append(held, owner)
				} else if _, modelled := key.Kind.Info(); !modelled {
					kind := metav1.TypeMeta{APIVersion: reference.APIVersion, Kind: reference.Kind}
					wanted[kind] = append(wanted[kind], key)
				}
			}
		}
		fetched := c.fetchOwners(ctx, wanted)
		owners, level = append(owners, fetched...), slices.Concat(held, fetched)
	}
	return owners
}

func (c *Client) fetchOwners(ctx context.Context, wanted map[metav1.TypeMeta][]cluster.Key) []cluster.Object {
	kinds, found := slices.Collect(maps.Keys(wanted)), make([][]cluster.Object, len(wanted))
	workqueue.ParallelizeUntil(ctx, parallelRequests, len(kinds), func(i int) { found[i] = c.readOwners(ctx, kinds[i], wanted[kinds[i]]) })
	return slices.Concat(found...)
}

func (c *Client) readOwners(ctx context.Context, kind metav1.TypeMeta, keys []cluster.Key) (found []cluster.Object) {
	info := cluster.KindInfo{
		APIVersion: kind.APIVersion, Resource: c.resourceOf(ctx, kind), Namespaced: true,
		New: func() cluster.Object { return new(cluster.Owner) },
	}
	if info.Resource == "" {
		return nil
	}
	wanted := sets.New(keys...)
	q := Query{foreign: &info, MetadataOnly: true, Keep: func(o cluster.Object) cluster.Object {
		o.(*cluster.Owner).TypeMeta = kind
		if !wanted.Has(cluster.KeyOf(o)) {
			return nil
		}
		return cluster.Trim(o)
	}}
	if len(keys) > maxOwnerGets {
		if listed, err := c.List(ctx, q); err == nil {
			return listed
		}
	}
	refused := map[string]bool{}
	for _, key := range keys {
		if refused[key.Namespace] {
			continue
		}
		q.Namespace = key.Namespace
		o, err := c.Get(ctx, q, key.Name)
		if err == nil && q.Keep(o) != nil {
			found = append(found, cluster.Trim(o))
		}
		refused[key.Namespace] = apierrors.IsForbidden(err)
	}
	return found
}

// resourceOf returns the plural of a namespaced kind, or "". The names come from
// objects that anyone may have written, so they are checked before they enter a URL.
func (c *Client) resourceOf(ctx context.Context, kind metav1.TypeMeta) string {
	// The core group has no owners worth following, and it has Secrets.
	group, version, _ := strings.Cut(kind.APIVersion, "/")
	served, _ := c.resourcesIn(ctx, group, version)
	resource, _ := lists.Find(served, func(r metav1.APIResource) bool { return r.Kind == kind.Kind && r.Namespaced })
	return resource.Name
}

func isAPIName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
