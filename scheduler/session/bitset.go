package session

import (
	"iter"
	"math/bits"
)

// bitset is a set of node IDs.
type bitset []uint64

func newBitset(nodes int) bitset { return make(bitset, (nodes+63)/64) }

func (b bitset) has(id int32) bool { return b[id>>6]&(1<<(id&63)) != 0 }

func (b bitset) set(id int32, member bool) {
	if member {
		b[id>>6] |= 1 << (id & 63)
	} else {
		b[id>>6] &^= 1 << (id & 63)
	}
}

// fill adds the first n nodes.
func (b bitset) fill(n int) {
	for i := range b {
		b[i] = ^uint64(0) >> max(64*(i+1)-n, 0)
	}
}

func (b bitset) merge(other bitset) { b.mergeExcept(other, nil) }

// mergeExcept adds the members of other that but lacks.
func (b bitset) mergeExcept(other, but bitset) {
	for i, word := range other {
		if but != nil {
			word &^= but[i]
		}
		b[i] |= word
	}
}

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the members in ascending order.
func (b bitset) all() iter.Seq[int32] { return b.except(nil) }

// except yields the members that other lacks.
func (b bitset) except(other bitset) iter.Seq[int32] {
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
