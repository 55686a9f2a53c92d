package shares

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// unlisted stands for a device that a list does not name, which older
// releases take to be less than none. Every list has cpu and memory.
const unlisted = -1

// listed converts a list, with [unlisted] for the devices that it lacks.
func listed(space *vector.Space, list corev1.ResourceList) vector.Vector {
	v := slices.Repeat(vector.Vector{unlisted}, space.Len())
	v[vector.CPU], v[vector.Memory] = 0, 0
	space.Overlay(v, list)
	return v
}

func addListed(sum, more vector.Vector) {
	for d, amount := range more {
		if amount != unlisted {
			sum[d] = max(sum[d], 0) + amount
		}
	}
}

// listedTotal returns the cluster's total. A node can name a device and have none of it.
func listedTotal(s *session.Session) vector.Vector {
	total := s.Index.Total.Clone()
	for d := vector.Memory + 1; d < len(total); d++ {
		names := func(n *session.Node) bool {
			_, named := n.Object.Status.Allocatable[s.Space.Name(d)]
			return named
		}
		if total[d] == 0 && !slices.ContainsFunc(s.Nodes, names) {
			total[d] = unlisted
		}
	}
	return total
}

// firstAbove returns the first dimension in which v is above bound, or -1.
func firstAbove(v, bound vector.Vector) int {
	for d, amount := range v {
		if amount > bound[d] {
			return d
		}
	}
	return -1
}

func replaceUnlisted(v vector.Vector, with float64) vector.Vector {
	v = v.Clone()
	for d, amount := range v {
		if amount == unlisted {
			v[d] = with
		}
	}
	return v
}
