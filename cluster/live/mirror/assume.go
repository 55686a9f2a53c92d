package mirror

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/cluster"
)

// Assumption is a change that sessions must see before the API server
// reports it. It ends when the object shows the change, is deleted or is
// replaced by another of its name.
type Assumption struct {
	mirror *Mirror
	key    cluster.Key
	uid    types.UID
	edit   func(cluster.Object) (cluster.Object, bool)
}

// Assume replaces any earlier assumption about o. For each version of o,
// edit returns a changed copy, or false once the change has arrived.
func Assume[T cluster.Object](m *Mirror, o T, edit func(T) (T, bool)) *Assumption {
	a := &Assumption{mirror: m, key: cluster.KeyOf(o), uid: o.GetUID()}
	a.edit = func(o cluster.Object) (cluster.Object, bool) { return edit(o.(T)) }
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.assumptions == nil {
		m.assumptions = map[cluster.Key]*Assumption{}
	}
	m.assumptions[a.key] = a
	m.show(a.key, m.observed.get(a.key))
	return a
}

// Withdraw marks a change that will not happen, for [Mirror.RollBack].
func (a *Assumption) Withdraw() {
	m := a.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	m.withdrawn = append(m.withdrawn, a)
}

// RollBack ends the assumptions that were withdrawn, and reports whether there
// were any. Until then they stand, so the caller decides who sees the room first.
func (m *Mirror) RollBack() (changed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, a := range m.withdrawn {
		if m.assumptions[a.key] == a {
			delete(m.assumptions, a.key)
			m.show(a.key, m.observed.get(a.key))
			changed = true
		}
	}
	m.withdrawn = nil
	return changed
}

// show passes an observed object, or its absence, on to the assumed cluster.
func (m *Mirror) show(key cluster.Key, o cluster.Object) {
	if a := m.assumptions[key]; a != nil {
		if edited, stands := a.applyTo(o); stands {
			o = edited
		} else {
			delete(m.assumptions, key)
		}
	}
	m.assumed.set(key, o)
}

func (a *Assumption) applyTo(o cluster.Object) (cluster.Object, bool) {
	if o == nil || o.GetUID() != a.uid {
		return nil, false
	}
	return a.edit(o)
}
