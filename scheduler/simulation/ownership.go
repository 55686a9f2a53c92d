package simulation

import "github.com/vcdebug/vcdebug/cluster"

// Ownership says who owns what in one cluster. It reads a namespace once, when
// first asked about it, and is not safe for concurrent use.
type Ownership struct {
	cluster *cluster.Cluster
	owned   map[cluster.Key][]cluster.Object
	indexed map[string]bool
}

// OwnershipIn returns the ownership of c.
func OwnershipIn(c *cluster.Cluster) *Ownership {
	return &Ownership{cluster: c, owned: map[cluster.Key][]cluster.Object{}, indexed: map[string]bool{"": true}}
}

// Owned returns what an object owns directly, or through objects that were not read. The result must not be changed.
func (o *Ownership) Owned(owner cluster.Key) []cluster.Object {
	if !o.indexed[owner.Namespace] {
		o.indexed[owner.Namespace] = true
		for _, kind := range o.cluster.Kinds() {
			for object := range o.cluster.Of(kind).In(owner.Namespace).All() {
				if key, ok := cluster.NamedOwner(object); ok && key.Namespace != "" {
					key = o.nearestRead(key)
					o.owned[key] = append(o.owned[key], object)
				}
			}
		}
	}
	return o.owned[owner]
}

// nearestRead returns key or, if the cluster lacks it, the first of its owners that it holds.
func (o *Ownership) nearestRead(key cluster.Key) cluster.Key {
	if o.cluster.Get(key) == nil {
		for _, owner := range o.cluster.OwnerChain(key) {
			if o.cluster.Get(owner) != nil {
				return owner
			}
		}
	}
	return key
}

// Dependents returns what the garbage collector removes with the given
// objects: all that they own, directly or not, each object before its owner.
func (o *Ownership) Dependents(owners ...cluster.Key) []cluster.Object {
	seen := map[cluster.Key]bool{}
	for _, owner := range owners {
		seen[owner] = true
	}
	var dependents []cluster.Object
	var visit func(owner cluster.Key)
	visit = func(owner cluster.Key) {
		for _, object := range o.Owned(owner) {
			if key := cluster.KeyOf(object); !seen[key] {
				seen[key] = true
				visit(key)
				dependents = append(dependents, object)
			}
		}
	}
	for _, owner := range owners {
		visit(owner)
	}
	return dependents
}
