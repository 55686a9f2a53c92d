// Package vector holds resources as dense vectors, indexed once per cluster.
package vector

import "slices"

// The dimensions that every space has. The rest follow, sorted by name.
const (
	CPU = iota
	Memory
	Pods
	firstNamed
)

// Vector holds an amount for each dimension of a [Space], in the units that
// Volcano computes in, since its tolerance and its ties depend on them.
type Vector []float64

// Negligible is the amount below which Volcano sees nothing (api/resource_info.go, minResource).
const Negligible = 0.1

// Clone returns a copy of v.
func (v Vector) Clone() Vector { return slices.Clone(v) }

// Add adds other, which may be nil, to v.
func (v Vector) Add(other Vector) {
	for d, amount := range other {
		v[d] += amount
	}
}

// AddTimes adds factor times other to v.
func (v Vector) AddTimes(other Vector, factor float64) {
	for d, amount := range other {
		// The conversion forbids a fused multiply-add, whose last bit differs.
		v[d] += float64(amount * factor)
	}
}

// At returns one dimension of v, which may be nil.
func (v Vector) At(d int) float64 {
	if v == nil {
		return 0
	}
	return v[d]
}

// Sub subtracts other, which may be nil, from v.
func (v Vector) Sub(other Vector) {
	for d, amount := range other {
		v[d] -= amount
	}
}

// Deduct subtracts other from v, stopping at zero.
func (v Vector) Deduct(other Vector) {
	for d, amount := range other {
		v[d] = max(v[d]-amount, 0)
	}
}

// Lower brings v down to bound wherever it is above.
func (v Vector) Lower(bound Vector) {
	for d, amount := range bound {
		v[d] = min(v[d], amount)
	}
}

// Raise brings v up to floor wherever it is below.
func (v Vector) Raise(floor Vector) {
	for d, amount := range floor {
		v[d] = max(v[d], amount)
	}
}

// Empty reports whether v is negligible, its pod count aside.
func (v Vector) Empty() bool {
	for d, amount := range v {
		if d != Pods && amount >= Negligible {
			return false
		}
	}
	return true
}

// DominantShare returns the largest ratio of v to whole, over the dimensions
// in which whole is not negligible.
func (v Vector) DominantShare(whole Vector) float64 {
	share := 0.0
	for d, amount := range whole {
		if amount >= Negligible {
			share = max(share, v[d]/amount)
		}
	}
	return share
}
