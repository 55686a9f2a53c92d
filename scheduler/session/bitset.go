package session

import (
	"iter"
	"math/bits"
)

// Bitset is a set of node IDs. A nil Bitset is empty and cannot grow.
type Bitset []uint64

func newBitset(nodes int) Bitset { return make(Bitset, (nodes+63)/64) }

// Has reports whether the node is in b.
func (b Bitset) Has(id int32) bool { return b != nil && b[id>>6]&(1<<(id&63)) != 0 }

func (b Bitset) set(id int32, member bool) {
	if member {
		b[id>>6] |= 1 << (id & 63)
	} else {
		b[id>>6] &^= 1 << (id & 63)
	}
}

// fill adds the first n nodes.
func (b Bitset) fill(n int) {
	for i := range b {
		b[i] = ^uint64(0) >> max(64*(i+1)-n, 0)
	}
}

func (b Bitset) merge(other Bitset) { b.mergeExcept(other, nil) }

// mergeExcept adds the members of other that but lacks.
func (b Bitset) mergeExcept(other, but Bitset) {
	for i, word := range other {
		if but != nil {
			word &^= but[i]
		}
		b[i] |= word
	}
}

func (b Bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the members in ascending order.
func (b Bitset) all() iter.Seq[int32] { return b.except(nil) }

// except yields the members that other lacks.
func (b Bitset) except(other Bitset) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range b {
			if other != nil {
				word &^= other[i]
			}
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
