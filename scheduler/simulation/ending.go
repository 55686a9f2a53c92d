package simulation

import "github.com/vcdebug/vcdebug/cluster"

// End takes away pods and PodGroups for good, as when their jobs have run to
// completion: no controller makes them again.
func End(objects ...cluster.Object) Edit {
	return func(c *pass) error {
		for _, o := range objects {
			c.remove(cluster.KeyOf(o))
			switch owner, owned := c.Base.OwnerOf(o); {
			case !owned:
			case owner.Kind == cluster.KindVolcanoJob || owner.Kind == cluster.KindBatchJob:
				c.remove(owner)
			default:
				// Whatever owns a ReplicaSet would only make another.
				c.stalled[owner] = true
			}
		}
		return nil
	}
}
