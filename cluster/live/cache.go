package live

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
)

// Cache is a trimmed copy of the cluster, with the changes that a scheduler has
// made and not yet seen come back. It collects changes as they arrive, and folds
// them into an immutable cluster when one is asked for. Its zero value is empty,
// and it is safe for concurrent use.
type Cache struct {
	mu                sync.Mutex
	observed, assumed cluster.Draft
	assumptions       map[cluster.Key]*Assumption
	withdrawn         []*Assumption
	followers         []*follower
	unread            map[cluster.Kind]Reach
	// malformed holds the objects that were left out, as they do not fit their Go type.
	malformed map[cluster.Key]error
}

// Snapshot is the cluster at one moment.
type Snapshot struct {
	// Observed is what the API server has reported. Assumed adds the
	// assumptions, and is what a session must see.
	Observed, Assumed *cluster.Cluster
	// Unread lists the optional kinds that are forbidden or not installed.
	Unread []cluster.Kind
	// Malformed lists the kinds of which an object could not be decoded.
	Malformed []cluster.Kind
	// Stale is set while a required kind cannot be followed.
	Stale bool
}

// lock also makes the zero value usable.
func (c *Cache) lock() (unlock func()) {
	c.mu.Lock()
	if c.assumptions == nil {
		c.assumptions, c.unread, c.malformed = map[cluster.Key]*Assumption{}, map[cluster.Kind]Reach{}, map[cluster.Key]error{}
	}
	return c.mu.Unlock
}

// Snapshot returns the current state. If nothing has changed, its clusters
// are the same pointers as last time.
func (c *Cache) Snapshot() Snapshot {
	defer c.lock()()
	observed := c.observed.Fold()
	if len(c.assumptions) == 0 {
		c.assumed = cluster.Draft{Base: observed}
	}
	return Snapshot{
		Observed: observed, Assumed: c.assumed.Fold(), Unread: slices.Sorted(maps.Keys(c.unread)), Malformed: KindsOf(c.malformed),
		Stale: slices.ContainsFunc(c.followers, func(f *follower) bool { return f.broken.Load() }),
	}
}

// KindsOf returns the kinds of some malformed objects, in order.
func KindsOf(malformed map[cluster.Key]error) []cluster.Kind {
	kinds := sets.New[cluster.Kind]()
	for key := range malformed {
		kinds.Insert(key.Kind)
	}
	return sets.List(kinds)
}

// Get returns the object as last reported, without assumptions, or nil.
func (c *Cache) Get(key cluster.Key) cluster.Object {
	defer c.lock()()
	return c.observed.Get(key)
}

// Replace makes the given trimmed objects the only ones of their kind.
func (c *Cache) Replace(kind cluster.Kind, objects []cluster.Object) {
	defer c.lock()()
	c.replace(kind, listing{objects: objects})
}

func (c *Cache) replace(kind cluster.Kind, found listing) {
	before, listed := c.observed.Fold(), make(map[cluster.Key]bool, len(found.objects))
	for _, o := range found.objects {
		key := cluster.KeyOf(o)
		listed[key] = true
		c.put(key, o)
	}
	for o := range before.Of(kind).All() {
		if key := cluster.KeyOf(o); !listed[key] {
			c.put(key, nil)
		}
	}
	maps.DeleteFunc(c.malformed, func(key cluster.Key, _ error) bool { return key.Kind == kind })
	maps.Copy(c.malformed, found.malformed)
	delete(c.unread, kind)
}

// put takes in a trimmed object or, for nil, its absence, unless that changes nothing that is kept.
func (c *Cache) put(key cluster.Key, o cluster.Object) {
	delete(c.malformed, key)
	old := c.observed.Get(key)
	if old == nil && o == nil || old != nil && o != nil && cluster.Same(old, o) {
		return
	}
	c.observed.Set(key, o)
	c.show(key, o)
}

// markUnread empties a kind that can no longer be followed, and reports
// whether that is news.
func (c *Cache) markUnread(kind cluster.Kind, reach Reach) bool {
	defer c.lock()()
	before := c.unread[kind]
	c.replace(kind, listing{})
	c.unread[kind] = reach
	return before != reach
}
