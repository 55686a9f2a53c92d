// Package cluster holds a session's input: the objects as scheduling sees
// them, the scheduler's setup, and the reading of both from files.
package cluster

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Cluster is an immutable set of objects, safe for concurrent use. Versions
// of a cluster share the objects they have in common, so an object must never
// be changed once a cluster holds it: put a changed copy instead.
// A nil *Cluster is empty.
type Cluster struct {
	// Each list is sorted by namespace and name, and is never empty.
	objects map[Kind][]Object
	// listed says of a kind of class whether all are there, if [Cluster.ReadFrom] could tell.
	listed map[Kind]bool
}

// Delta is the difference between two clusters. Removals apply first.
type Delta struct {
	Put    []Object
	Remove []Key
}

// Empty reports whether d changes nothing.
func (d Delta) Empty() bool { return len(d.Put) == 0 && len(d.Remove) == 0 }

// New returns the cluster of the given objects. Of two with one key, the
// later stays.
func New(objects ...Object) *Cluster {
	return (*Cluster)(nil).Apply(Delta{Put: objects})
}

// Kinds returns the kinds that c holds, sorted.
func (c *Cluster) Kinds() []Kind {
	if c == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(c.objects))
}

// Of returns the objects of one kind.
func (c *Cluster) Of(kind Kind) Set[Object] { return Set[Object]{c.list(kind)} }

// All yields every object, by kind, namespace and name.
func (c *Cluster) All() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, kind := range c.Kinds() {
			for _, o := range c.objects[kind] {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// Get returns the object with the given key, or nil.
func (c *Cluster) Get(key Key) Object { return c.Of(key.Kind).Get(key.Namespace, key.Name) }

func (c *Cluster) list(kind Kind) []Object {
	if c == nil {
		return nil
	}
	return c.objects[kind]
}

// Apply returns the cluster that d makes of c. It panics on an object of a
// type that [KindOf] does not know, such as an unconverted *corev1.Pod.
func (c *Cluster) Apply(d Delta) *Cluster {
	edits, counts := map[Kind][]edit{}, map[Kind]int{}
	for _, o := range d.Put {
		counts[KindOf(o)]++
	}
	for kind, count := range counts {
		edits[kind] = make([]edit, 0, count)
	}
	for _, key := range d.Remove {
		edits[key.Kind] = append(edits[key.Kind], edit{key.Namespace, key.Name, nil, len(edits[key.Kind])})
	}
	for _, o := range d.Put {
		kind := KindOf(o)
		if kind == "" {
			panic(fmt.Sprintf("cluster: cannot hold a %T", o))
		}
		edits[kind] = append(edits[kind], edit{o.GetNamespace(), o.GetName(), o, len(edits[kind])})
	}
	next := &Cluster{objects: map[Kind][]Object{}}
	if c != nil {
		maps.Copy(next.objects, c.objects)
		next.listed = c.listed
	}
	for kind, ofKind := range edits {
		next.objects[kind] = merge(next.objects[kind], ofKind)
		if len(next.objects[kind]) == 0 {
			delete(next.objects, kind)
		}
	}
	return next
}

// An edit puts an object or, without one, removes it.
type edit struct {
	namespace, name string
	object          Object
	// order settles ties, for less than a stable sort takes.
	order int
}

// merge lets the last edit of each object count.
func merge(old []Object, edits []edit) []Object {
	slices.SortFunc(edits, func(a, b edit) int {
		if a.namespace != b.namespace {
			return strings.Compare(a.namespace, b.namespace)
		}
		return cmp.Or(strings.Compare(a.name, b.name), a.order-b.order)
	})
	merged := make([]Object, 0, len(old)+len(edits))
	for i, e := range edits {
		if i+1 < len(edits) && edits[i+1].name == e.name && edits[i+1].namespace == e.namespace {
			continue
		}
		at, found := search(old, e.namespace, e.name)
		merged = append(merged, old[:at]...)
		if found {
			at++
		}
		old = old[at:]
		if e.object != nil {
			merged = append(merged, e.object)
		}
	}
	return append(merged, old...)
}

func search(sorted []Object, namespace, name string) (int, bool) {
	return slices.BinarySearchFunc(sorted, name, func(o Object, name string) int {
		return compareTo(o, namespace, name)
	})
}

func compareTo(o Object, namespace, name string) int {
	if order := strings.Compare(o.GetNamespace(), namespace); order != 0 {
		return order
	}
	return strings.Compare(o.GetName(), name)
}

// Diff returns the delta that makes next of c. It compares objects by
// identity, which is quick between versions of one cluster; an equal copy
// counts as a change.
func (c *Cluster) Diff(next *Cluster) Delta {
	var d Delta
	kinds := append(c.Kinds(), next.Kinds()...)
	slices.Sort(kinds)
	for _, kind := range slices.Compact(kinds) {
		d.compare(c.list(kind), next.list(kind))
	}
	return d
}

func (d *Delta) compare(before, after []Object) {
	if len(before) == len(after) && &before[0] == &after[0] {
		return
	}
	for len(before) > 0 && len(after) > 0 {
		if before[0] == after[0] {
			before, after = before[1:], after[1:]
			continue
		}
		order := compareTo(before[0], after[0].GetNamespace(), after[0].GetName())
		if order < 0 {
			d.Remove = append(d.Remove, KeyOf(before[0]))
		}
		if order <= 0 {
			before = before[1:]
		}
		if order >= 0 {
			d.Put, after = append(d.Put, after[0]), after[1:]
		}
	}
	for _, o := range before {
		d.Remove = append(d.Remove, KeyOf(o))
	}
	d.Put = append(d.Put, after...)
}
