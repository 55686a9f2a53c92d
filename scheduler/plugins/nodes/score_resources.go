package nodes

import (
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// The amounts here are whole numbers, so truncating a quotient of floats
// gives what kube-scheduler's integer division does, at less cost.

// occupancy scores the cpu and memory that a node would have left or, if
// most is set, in use. A container that requests none counts a default.
type occupancy struct {
	request index.NonZeroRequested
	most    bool
}

func (o *occupancy) Score(n *session.Node) float64 {
	var sum, resources int
	for d, wanted := range o.request {
		size := n.Declared[d]
		if size == 0 {
			continue
		}
		part := max(size-n.NonZeroRequested[d]-wanted, 0)
		if o.most {
			part = size - part
		}
		sum, resources = sum+int(part*100/size), resources+1
	}
	if resources == 2 {
		sum /= 2
	}
	return float64(sum)
}

func (o *occupancy) Equal(other session.Scorer) bool {
	like, ok := other.(*occupancy)
	return ok && *like == *o
}

// balance scores how evenly a node's resources would be used.
type balance struct {
	dims    []int
	request vector.Vector
}

func (v *view) balanceScore(t *session.Task) session.Scorer {
	b := &balance{dims: []int{vector.CPU, vector.Memory}, request: t.Pod.Newcomer.Request}
	if gpu, ok := v.s.Space.Dim("nvidia.com/gpu"); ok && b.request[gpu] > 0 {
		b.dims = append(b.dims, gpu)
	} else if b.request[vector.CPU] == 0 && b.request[vector.Memory] == 0 && !v.s.Profile.BalancesBestEffort {
		return nil
	}
	if v.s.Profile.ScoresChangeOfBalance {
		return &balanceChange{with: *b, without: balance{b.dims, v.s.Space.Zero()}}
	}
	return b
}

func (b *balance) Equal(other session.Scorer) bool {
	like, ok := other.(*balance)
	return ok && slices.Equal(like.dims, b.dims) && slices.Equal(like.request, b.request)
}

func (b *balance) Score(n *session.Node) float64 {
	var used [3]float64
	count := 0
	for _, d := range b.dims {
		if size := n.Declared[d]; size > 0 {
			used[count] = (n.Present[d] + b.request[d]) / size
			if used[count] > 1 {
				used[count] = 1
			}
			count++
		}
	}
	deviation := 0.0
	switch count {
	case 2:
		deviation = math.Abs(used[0]-used[1]) / 2
	case 3:
		mean := (used[0] + used[1] + used[2]) / 3
		for _, fraction := range used {
			deviation += float64((fraction - mean) * (fraction - mean))
		}
		deviation = math.Sqrt(deviation / 3)
	}
	return float64(int((1 - deviation) * 100))
}

// balanceChange scores how much a pod evens out a node's use, from 50 to 100.
type balanceChange struct{ with, without balance }

func (c *balanceChange) Equal(other session.Scorer) bool {
	like, ok := other.(*balanceChange)
	return ok && c.with.Equal(&like.with)
}

func (c *balanceChange) Score(n *session.Node) float64 {
	return 50 + math.Trunc((50+c.with.Score(n)-c.without.Score(n))/2)
}
