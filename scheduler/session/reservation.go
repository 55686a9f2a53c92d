package session

import (
	"fmt"
	"hash/fnv"
)

// Reservation is what a placement takes besides room on its node. It stands and
// falls with the placement, and must be carried out before the pod is bound. Its
// fields hold plain values, never pointers.
type Reservation struct {
	Volumes []VolumeBinding
}

// VolumeBinding settles a claim, in the pod's namespace, that waited for its first consumer.
type VolumeBinding struct {
	Claim string
	// Volume is empty if one is to be provisioned for the node.
	Volume string
}

func (r *Reservation) empty() bool { return len(r.Volumes) == 0 }

// hash is equal for equal reservations.
func (r *Reservation) hash() uint64 {
	if r.empty() {
		return 0
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%#v", *r)
	return hash.Sum64()
}
