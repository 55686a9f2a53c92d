package nodes

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// classicTop is the highest score of a classic priority.
const classicTop = 10

// classicOccupancy scores the mean over cpu and memory of a part of the node.
func classicOccupancy(part func(used, size float64) float64) func(*session.Task) session.Scorer {
	return func(t *session.Task) session.Scorer {
		return nodeScorer(func(n *session.Node) float64 {
			sum := 0
			for d, wanted := range t.Pod.NonZeroRequested {
				if used, size := n.NonZeroRequested[d]+wanted, n.Declared[d]; size > 0 && used <= size {
					sum += int(part(used, size) * classicTop / size)
				}
			}
			return float64(sum / 2)
		})
	}
}

func classicBalance(t *session.Task) session.Scorer {
	return nodeScorer(func(n *session.Node) float64 {
		var used [2]float64
		for d, wanted := range t.Pod.NonZeroRequested {
			if n.NonZeroRequested[d]+wanted >= n.Declared[d] {
				return 0
			}
			used[d] = (n.NonZeroRequested[d] + wanted) / n.Declared[d]
		}
		return math.Trunc((1 - math.Abs(used[vector.CPU]-used[vector.Memory])) * classicTop)
	})
}

func (v *view) classicImageScore(t *session.Task) session.Scorer {
	images := v.cachedImages(t.Pod.Spec.Containers)
	return nodeScorer(func(n *session.Node) float64 {
		var sum int64
		for _, each := range images {
			sum += each.sizes[n.ID]
		}
		if sum < smallImages {
			return 0
		}
		return float64(min(partOf(classicTop, min(sum, largeImage)-smallImages, largeImage-smallImages)+1, classicTop))
	})
}

// selectorSpread favours the nodes, and twice as much the zones, that hold
// the fewest of a pod's siblings.
type selectorSpread struct {
	counted
	zones *topology
	// inZone sums the siblings on the scored nodes.
	inZone     []int64
	mostInZone int64
}

func (v *view) selectorSpreadScore(t *session.Task) session.Scorer {
	selector := v.siblings(t.Pod)
	if selector == nil {
		return constant(classicTop)
	}
	s, onNode := &selectorSpread{zones: v.topology(corev1.LabelTopologyZone)}, v.countPeers(v.eachNode(), t.Pod.Namespace, selector, nil)
	if len(s.zones.members) == 0 {
		s.zones = v.topology(corev1.LabelFailureDomainBetaZone)
	}
	s.counters, s.inZone = []*counter{onNode}, make([]int64, len(s.zones.members))
	s.raw = func(n *session.Node) int64 { return int64(onNode.near(n)) }
	s.prepare = func(nodes []*session.Node) {
		clear(s.inZone)
		s.mostInZone = 0
		for _, n := range nodes {
			if zone := s.zones.domainOf[n.ID]; zone != unlabelled {
				s.inZone[zone] += s.raw(n)
				s.mostInZone = max(s.mostInZone, s.inZone[zone])
			}
		}
	}
	return s
}

func (s *selectorSpread) Score(n *session.Node) float64 {
	emptiness := func(count, most int64) float64 {
		return classicTop * (float64(cmp.Or(most, 1)-count) / float64(cmp.Or(most, 1)))
	}
	score := emptiness(s.raw(n), s.high)
	if s.zones.has(n) {
		score = (score + 2*emptiness(s.inZone[s.zones.domainOf[n.ID]], s.mostInZone)) / 3
	}
	return math.Trunc(score)
}
