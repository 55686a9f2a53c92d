// Package mirror keeps a trimmed copy of the cluster up to date, together
// with the changes that the scheduler has made and not yet seen come back.
package mirror

import (
	"maps"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
)

// Mirror collects changes as they arrive and folds them into an immutable
// cluster when one is asked for. Its zero value is empty, and it is safe for
// concurrent use.
type Mirror struct {
	mu                sync.Mutex
	observed, assumed draft
	assumptions       map[cluster.Key]*Assumption
	withdrawn         []*Assumption
	// broken holds the required kinds whose watch has failed, until it resumes or they are listed again.
	broken map[cluster.Kind]bool
	unread map[cluster.Kind]bool
	// malformed holds the objects that were left out, as they do not fit their Go type.
	malformed map[cluster.Key]bool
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

// Snapshot returns the current state. If nothing has changed, its clusters
// are the same pointers as last time.
func (m *Mirror) Snapshot() Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	observed := m.observed.fold()
	if len(m.assumptions) == 0 {
		m.assumed = draft{folded: observed}
	}
	malformed := map[cluster.Kind]bool{}
	for key := range m.malformed {
		malformed[key.Kind] = true
	}
	return Snapshot{
		Observed: observed, Assumed: m.assumed.fold(), Stale: len(m.broken) > 0,
		Unread: slices.Sorted(maps.Keys(m.unread)), Malformed: slices.Sorted(maps.Keys(malformed)),
	}
}

// Get returns the object as last reported, without assumptions, or nil.
func (m *Mirror) Get(key cluster.Key) cluster.Object {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.observed.get(key)
}

// Put takes in a trimmed object, unless it changes nothing that is kept.
func (m *Mirror) Put(o cluster.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(cluster.KeyOf(o), o)
}

// Remove drops an object.
func (m *Mirror) Remove(key cluster.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(key, nil)
}

func (m *Mirror) put(key cluster.Key, o cluster.Object) {
	delete(m.malformed, key)
	old := m.observed.get(key)
	if old == nil && o == nil || old != nil && o != nil && cluster.Same(old, o) {
		return
	}
	m.observed.set(key, o)
	m.show(key, o)
}

// Replace makes the given trimmed objects the only ones of their kind.
func (m *Mirror) Replace(kind cluster.Kind, objects []cluster.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.malformed, func(key cluster.Key, _ bool) bool { return key.Kind == kind })
	before := m.observed.fold()
	listed := make(map[cluster.Key]bool, len(objects))
	for _, o := range objects {
		key := cluster.KeyOf(o)
		listed[key] = true
		m.put(key, o)
	}
	for o := range before.Of(kind).All() {
		if key := cluster.KeyOf(o); !listed[key] {
			m.put(key, nil)
		}
	}
	delete(m.unread, kind)
}

// leaveOut drops an object that cannot be decoded, and remembers that it exists.
func (m *Mirror) leaveOut(key cluster.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(key, nil)
	if m.malformed == nil {
		m.malformed = map[cluster.Key]bool{}
	}
	m.malformed[key] = true
}

func (m *Mirror) setBroken(kind cluster.Kind, broken bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.broken == nil {
		m.broken = map[cluster.Kind]bool{}
	}
	if broken {
		m.broken[kind] = true
	} else {
		delete(m.broken, kind)
	}
}

// markUnread empties a kind that can no longer be followed, and reports
// whether that is news.
func (m *Mirror) markUnread(kind cluster.Kind) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unread[kind] {
		return false
	}
	for o := range m.observed.fold().Of(kind).All() {
		m.put(cluster.KeyOf(o), nil)
	}
	if m.unread == nil {
		m.unread = map[cluster.Kind]bool{}
	}
	m.unread[kind] = true
	return true
}
