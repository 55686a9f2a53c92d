package session

import (
	"cmp"
	"iter"
	"math/bits"
)

// A contender is the best entry of part of a ranking, and how many tie for it.
type contender struct {
	total float64
	ties  int32
	// class puts nodes with idle room above those with room later, whatever
	// their scores, and both above refused nodes, whose class is 0.
	class int8
}

func (a contender) compare(b contender) int {
	if a.class != b.class {
		return int(a.class - b.class)
	}
	return cmp.Compare(a.total, b.total)
}

// ranking is a tournament over the nodes, so that the winner after one node
// changed costs a walk up the tree. Entry i plays 2i against 2i+1; the second
// half of the slice holds the nodes.
type ranking []contender

func newRanking(nodes int) ranking { return make(ranking, 2<<bits.Len(uint(max(nodes, 1)-1))) }

func (r ranking) leaf(id int32) *contender { return &r[len(r)/2+int(id)] }

func (r ranking) play(i int) {
	left, right := &r[2*i], &r[2*i+1]
	switch {
	case left.class > right.class || left.class == right.class && left.total > right.total:
		r[i] = *left
	case left.class < right.class || left.total < right.total:
		r[i] = *right
	default:
		r[i] = contender{left.total, left.ties + right.ties, left.class}
	}
}

// settle replays the matches above the changed nodes.
func (r ranking) settle(changed bitset) {
	if changed.count()*bits.Len(uint(len(r))) > len(r)/2 {
		for i := len(r)/2 - 1; i > 0; i-- {
			r.play(i)
		}
		return
	}
	for id := range changed.all() {
		for i := (len(r)/2 + int(id)) / 2; i > 0; i /= 2 {
			r.play(i)
		}
	}
}

func (r ranking) best() contender { return r[1] }

// winner returns the k-th, by name, of the nodes that tie for first place.
func (r ranking) winner(k int) int32 {
	i := 1
	for i < len(r)/2 {
		i *= 2
		if r[i].compare(r[1]) != 0 {
			i++
		} else if k >= int(r[i].ties) {
			k -= int(r[i].ties)
			i++
		}
	}
	return int32(i - len(r)/2)
}

// turn returns a node's place among ties, which begin at first and wrap around.
func (r ranking) turn(id, first int32) int { return int(id-first) & (len(r)/2 - 1) }

// precedes reports whether descending yields a before b.
func (r ranking) precedes(a, b, first int32) bool {
	order := r.leaf(a).compare(*r.leaf(b))
	return order > 0 || order == 0 && r.turn(a, first) < r.turn(b, first)
}

// descending yields the nodes that are not refused, best first, and ties in
// turn from the node first on. It pays only for the nodes that are taken.
func (r ranking) descending(first int32) iter.Seq[int32] {
	height := bits.Len(uint(len(r) / 2))
	turn := func(i int) int { return r.turn(int32(i<<(height-bits.Len(uint(i)))-len(r)/2), first) }
	return func(yield func(int32) bool) {
		beaten := NewPriorityQueue(nil, func(a, b int) int { return cmp.Or(r[b].compare(r[a]), turn(a)-turn(b)) })
		// The tree is cut at first, so that the nodes of each part are in turn.
		part := len(r)/2 + int(first)
		part >>= bits.TrailingZeros(uint(part))
		for beaten.Push(part); part > 1; part /= 2 {
			beaten.Push(part ^ 1)
		}
		for beaten.Len() > 0 && r[beaten.peek()].class > 0 {
			i := beaten.Pop()
			for i < len(r)/2 {
				i *= 2
				if r[i].compare(r[i+1]) < 0 {
					i++
				}
				beaten.Push(i ^ 1)
			}
			if !yield(int32(i - len(r)/2)) {
				return
			}
		}
	}
}
