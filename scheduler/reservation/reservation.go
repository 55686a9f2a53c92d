// Package reservation holds what a placement takes besides room on its node.
package reservation

import (
	"fmt"
	"hash/fnv"
)

// Reservation stands and falls with its placement, and must be carried out
// before the pod is bound. Its fields hold plain values, never pointers.
type Reservation struct {
	Volumes []Volume
}

// Volume settles a claim, in the pod's namespace, that waited for its first consumer.
type Volume struct {
	Claim string
	// Volume is empty if one is to be provisioned for the node.
	Volume string
}

// Empty reports whether nothing is reserved.
func (r *Reservation) Empty() bool { return len(r.Volumes) == 0 }

// Hash is equal for equal reservations.
func (r *Reservation) Hash() uint64 {
	if r.Empty() {
		return 0
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%#v", *r)
	return hash.Sum64()
}
