package live

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"

	"github.com/vcdebug/vcdebug/cluster"
)

const (
	// maxOwnerDepth bounds a chain such as RayCluster, RayJob, workflow.
	maxOwnerDepth = 5
	// Past maxOwnerGets owners of one kind, one list costs less than a get each.
	maxOwnerGets = 20
)

// Owners returns the metadata of the objects of other kinds, such as a
// PyTorchJob, that own PodGroups or waiting pods in c, directly or not. An
// owner that cannot be read is left out: the reference to it still names it.
func (c *Client) Owners(ctx context.Context, objects *cluster.Cluster) []cluster.Object {
	var level, owners []cluster.Object
	level = slices.AppendSeq(level, objects.Of(cluster.KindPodGroup).All())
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
				key := cluster.Key{Kind: cluster.KindFor(reference.APIVersion, reference.Kind), Namespace: o.GetNamespace(), Name: reference.Name}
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
	client, err := metadata.NewForConfigAndClient(c.config, c.http)
	if err != nil {
		return nil
	}
	var (
		mu     sync.Mutex
		owners []cluster.Object
		group  errgroup.Group
	)
	group.SetLimit(parallelRequests)
	for kind, keys := range wanted {
		group.Go(func() error {
			resource, served := c.resourceOf(ctx, kind)
			if !served {
				return nil
			}
			found := readMetadata(ctx, client.Resource(resource), keys)
			mu.Lock()
			defer mu.Unlock()
			for _, meta := range found {
				owners = append(owners, cluster.Trim(&cluster.Owner{TypeMeta: kind, ObjectMeta: meta}))
			}
			return nil
		})
	}
	_ = group.Wait() // No task fails.
	return owners
}

// resourceOf looks up a namespaced kind. The names come from objects that
// anyone may have written, so they are checked before they enter a URL.
func (c *Client) resourceOf(ctx context.Context, kind metav1.TypeMeta) (schema.GroupVersionResource, bool) {
	version, err := schema.ParseGroupVersion(kind.APIVersion)
	if err != nil || !isAPIName(version.Group) || !isAPIName(version.Version) {
		// The core group has no owners worth following, and it has Secrets.
		return schema.GroupVersionResource{}, false
	}
	var served metav1.APIResourceList
	if decodeJSON(c.rest.Get().AbsPath("/apis", version.Group, version.Version).Do(ctx), &served) != nil {
		return schema.GroupVersionResource{}, false
	}
	for _, resource := range served.APIResources {
		if resource.Kind == kind.Kind && resource.Namespaced && !strings.Contains(resource.Name, "/") {
			return version.WithResource(resource.Name), true
		}
	}
	return schema.GroupVersionResource{}, false
}

func isAPIName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func readMetadata(ctx context.Context, resource metadata.Getter, keys []cluster.Key) []metav1.ObjectMeta {
	if len(keys) > maxOwnerGets {
		if found, err := listMetadata(ctx, resource, keys); err == nil {
			return found
		}
	}
	var found []metav1.ObjectMeta
	refused := map[string]bool{}
	for _, key := range keys {
		if refused[key.Namespace] {
			continue
		}
		o, err := resource.Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err == nil {
			found = append(found, o.ObjectMeta)
		}
		refused[key.Namespace] = apierrors.IsForbidden(err)
	}
	return found
}

func listMetadata(ctx context.Context, resource metadata.Getter, keys []cluster.Key) ([]metav1.ObjectMeta, error) {
	wanted := map[[2]string]bool{}
	for _, key := range keys {
		wanted[[2]string{key.Namespace, key.Name}] = true
	}
	var found []metav1.ObjectMeta
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, options)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if o := item.(*metav1.PartialObjectMetadata); wanted[[2]string{o.Namespace, o.Name}] {
			found = append(found, o.ObjectMeta)
		}
		return nil
	})
	return found, err
}
