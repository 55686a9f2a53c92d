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
	// edited is kept for as long as base is, so that sessions see one pointer.
	base, edited cluster.Object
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
	m.assumptions[a.key], m.assumed = a, nil
	return a
}

// Withdraw takes back a change that will not happen.
func (a *Assumption) Withdraw() {
	m := a.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.assumptions[a.key] == a {
		delete(m.assumptions, a.key)
		m.assumed, m.withdrawn = nil, m.withdrawn+1
	}
}

// assumedObjects applies the assumptions, and drops those that have ended.
func (m *Mirror) assumedObjects() []cluster.Object {
	objects := make([]cluster.Object, 0, len(m.assumptions))
	for key, a := range m.assumptions {
		if a.applyTo(m.observed.Get(key)) {
			objects = append(objects, a.edited)
		} else {
			delete(m.assumptions, key)
			a.base, a.edited = nil, nil
		}
	}
	return objects
}

func (a *Assumption) applyTo(o cluster.Object) bool {
	if o == nil || o.GetUID() != a.uid {
		return false
	}
	if o == a.base {
		return true
	}
	edited, needed := a.edit(o)
	a.base, a.edited = o, edited
	return needed
}
