package simulation

import (
	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// End takes away pods and PodGroups for good, as when their jobs have run to
// completion: no controller makes them again.
func End(objects ...cluster.Object) Edit {
	return func(c *pass) error {
		for _, o := range objects {
			c.remove(cluster.KeyOf(o))
			for i, owner := range c.Base.OwnerChain(cluster.KeyOf(o))[1:] {
				switch _, described := c.Base.Get(owner).(*custom.Object); {
				case i == 0 && (owner.Kind == cluster.KindVolcanoJob || owner.Kind == cluster.KindBatchJob):
					c.remove(owner)
				case i == 0 || described:
					// Whatever owns a ReplicaSet would only make another.
					c.stalled[owner] = true
				}
			}
		}
		return nil
	}
}
