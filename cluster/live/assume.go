package live

import "github.com/vcdebug/vcdebug/cluster"

// Assumption is a change that sessions must see before the API server
// reports it. It ends when the object shows the change, is deleted or is
// replaced by another of its name.
type Assumption struct {
	cache *Cache
	key   cluster.Key
	edit  func(cluster.Object) (cluster.Object, bool)
}

// Assume replaces any earlier assumption about o. For each version of o,
// edit returns a changed copy, or false once the change has arrived.
func Assume[T cluster.Object](c *Cache, o T, edit func(T) (T, bool)) *Assumption {
	a := &Assumption{cache: c, key: cluster.KeyOf(o)}
	a.edit = func(observed cluster.Object) (cluster.Object, bool) {
		if observed == nil || observed.GetUID() != o.GetUID() {
			return nil, false
		}
		return edit(observed.(T))
	}
	defer c.lock()()
	c.assumptions[a.key] = a
	c.show(a.key, c.observed.Get(a.key))
	return a
}

// Withdraw marks a change that will not happen, for [Cache.RollBack].
func (a *Assumption) Withdraw() {
	c := a.cache
	defer c.lock()()
	c.withdrawn = append(c.withdrawn, a)
}

// RollBack ends the assumptions that were withdrawn, and reports whether there
// were any. Until then they stand, so the caller decides who sees the room first.
func (c *Cache) RollBack() (changed bool) {
	defer c.lock()()
	for _, a := range c.withdrawn {
		if c.assumptions[a.key] == a {
			delete(c.assumptions, a.key)
			c.show(a.key, c.observed.Get(a.key))
			changed = true
		}
	}
	c.withdrawn = nil
	return changed
}

// show passes an observed object, or its absence, on to the assumed cluster.
func (c *Cache) show(key cluster.Key, o cluster.Object) {
	if a := c.assumptions[key]; a != nil {
		if edited, stands := a.edit(o); stands {
			o = edited
		} else {
			delete(c.assumptions, key)
		}
	}
	c.assumed.Set(key, o)
}
