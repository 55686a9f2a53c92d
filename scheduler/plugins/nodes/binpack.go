package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// OpenBinpack opens the plugin binpack, which scores full nodes higher.
func OpenBinpack(s *session.Session, entry *config.Plugin) session.Plugin {
	weightOf := func(key string) float64 {
		if weight := entry.Int(key, 1); weight >= 0 {
			return float64(weight)
		}
		return 1
	}
	weights := s.Space.Zero()
	for _, name := range entry.List("binpack.resources") {
		if d, ok := s.Space.Dim(corev1.ResourceName(name)); ok {
			weights[d] = weightOf("binpack.resources." + name)
		}
	}
	weights[vector.CPU], weights[vector.Memory] = weightOf("binpack.cpu"), weightOf("binpack.memory")
	top := float64(100 * entry.Int("binpack.weight", 1))
	if top == 0 {
		return columnMakers{}
	}
	return columnMakers{{session.Column{Weight: 1}, func(t *session.Task) session.Scorer {
		f := &fullness{top: top}
		for d, amount := range t.Pod.Request {
			if amount >= vector.Negligible && weights[d] > 0 {
				f.parts, f.weights = append(f.parts, packed{d, amount, weights[d]}), f.weights+weights[d]
			}
		}
		if len(f.parts) == 0 {
			return nil
		}
		return f
	}}}
}

// fullness is the weighted mean use of the resources that a pod requests.
type fullness struct {
	parts        []packed
	weights, top float64
}

type packed struct {
	dim             int
	request, weight float64
}

func (f *fullness) Equal(other session.Scorer) bool {
	like, ok := other.(*fullness)
	return ok && like.top == f.top && slices.Equal(like.parts, f.parts)
}

func (f *fullness) Score(n *session.Node) float64 {
	sum := 0.0
	for _, part := range f.parts {
		size := n.Allocatable[part.dim]
		if size == 0 {
			continue
		}
		used := n.Used(part.dim) + part.request
		if used > size {
			return 0
		}
		sum += used * part.weight / size
	}
	return sum / f.weights * f.top
}
