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
