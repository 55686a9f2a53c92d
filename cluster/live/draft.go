package live

import "github.com/vcdebug/vcdebug/cluster"

// A draft is a cluster and the changes that have yet to be folded into it.
type draft struct {
	folded *cluster.Cluster
	// changes holds nil for a removal.
	changes map[cluster.Key]cluster.Object
}

func (d *draft) get(key cluster.Key) cluster.Object {
	if o, changed := d.changes[key]; changed {
		return o
	}
	return d.folded.Get(key)
}

func (d *draft) set(key cluster.Key, o cluster.Object) {
	if d.changes == nil {
		d.changes = map[cluster.Key]cluster.Object{}
	}
	d.changes[key] = o
}

// fold returns the same cluster as last time if nothing has changed.
func (d *draft) fold() *cluster.Cluster {
	if d.folded != nil && len(d.changes) == 0 {
		return d.folded
	}
	var delta cluster.Delta
	for key, o := range d.changes {
		if o == nil {
			delta.Remove = append(delta.Remove, key)
		} else {
			delta.Put = append(delta.Put, o)
		}
	}
	*d = draft{folded: d.folded.Apply(delta)}
	return d.folded
}
