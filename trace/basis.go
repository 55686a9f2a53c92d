package trace

import "math"

// BasisOf names what sets a queue's limit, which is the lesser of its capability
// and of what other queues' guarantees leave of the whole. A capability that is
// not stated is +Inf. wholeIs is the basis of the whole.
func BasisOf(capability, left, whole float64, wholeIs Basis) Basis {
	switch {
	case capability <= left && !math.IsInf(capability, 1):
		return BasisCapability
	case left < whole:
		return BasisGuarantees
	}
	return wholeIs
}

// QueueLimit is the most that a queue may hold of one resource, and why.
type QueueLimit struct {
	Bound float64
	Basis Basis
	// Ancestor is the nearest queue above it that is held to a capability of its own, if any.
	Ancestor string
	// Guarantees holds those of other queues that it may not use, the largest first.
	Guarantees []QueueAmount
}

// QueueAmount is a queue's guarantee or share of one resource.
type QueueAmount struct {
	Queue string  `json:"queue"`
	Value float64 `json:"value"`
}
