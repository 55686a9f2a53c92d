package cluster

import (
	"iter"
	"maps"
)

// A Draft collects writes to a cluster, so that many cost one [Cluster.Apply].
// Its zero value is an empty cluster's.
type Draft struct {
	// Base is the cluster without the writes.
	Base *Cluster
	// written holds nil for a removal.
	written map[Key]Object
}

// Get returns an object as written so far, or nil.
func (d *Draft) Get(key Key) Object {
	if o, written := d.written[key]; written {
		return o
	}
	return d.Base.Get(key)
}

// Set puts o under its key or, if it is nil, removes what is there.
func (d *Draft) Set(key Key, o Object) {
	if d.written == nil {
		d.written = map[Key]Object{}
	}
	d.written[key] = o
}

// Written yields the keys that were set, in no order.
func (d *Draft) Written() iter.Seq[Key] { return maps.Keys(d.written) }

// Fold moves the writes into Base and returns that, which is the same cluster if there were none.
func (d *Draft) Fold() *Cluster {
	if d.Base != nil && len(d.written) == 0 {
		return d.Base
	}
	var delta Delta
	for key, o := range d.written {
		if o == nil {
			delta.Remove = append(delta.Remove, key)
		} else {
			delta.Put = append(delta.Put, o)
		}
	}
	*d = Draft{Base: d.Base.Apply(delta)}
	return d.Base
}
