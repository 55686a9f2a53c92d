package nodes

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// classicTop is the highest score of a classic priority.
const classicTop = 10

// classicOccupancy scores the mean over cpu and memory of what the node would have left or, if most is set, in use.
func classicOccupancy(most bool) func(*session.Task) session.Scorer {
	return func(t *session.Task) session.Scorer {
		return nodeScorer{func(n *session.Node) float64 {
			sum := 0
			for d, wanted := range t.Pod.Resident.NonZero {
				if part, size := n.NonZeroRequested[d]+wanted, n.Declared[d]; size > 0 && part <= size {
					if !most {
						part = size - part
					}
					sum += int(part * classicTop / size)
				}
			}
			return float64(sum / 2)
		}, func(n *session.Node, space *vector.Space) formula.Expr {
			var parts []formula.Expr
			for d := range t.Pod.Resident.NonZero {
				if part, size := classicUse(t, n, space, d); size.Value > 0 && part.Value <= size.Value {
					if !most {
						part = size.Minus(part)
					}
					parts = append(parts, portion(classicTop, part, size).Named(string(space.Name(d))))
				}
			}
			return formula.Int(formula.Sum(parts...).Over(formula.Const(2)))
		}}
	}
}

func classicUse(t *session.Task, n *session.Node, space *vector.Space, d int) (used, size formula.Expr) {
	used = amount(space, d, "used", n.NonZeroRequested[d]).Plus(amount(space, d, "pod", t.Pod.Resident.NonZero[d]))
	return used, amount(space, d, "allocatable", n.Declared[d])
}

func classicBalance(t *session.Task) session.Scorer {
	return nodeScorer{func(n *session.Node) float64 {
		var used [2]float64
		for d, wanted := range t.Pod.Resident.NonZero {
			if n.NonZeroRequested[d]+wanted >= n.Declared[d] {
				return 0
			}
			used[d] = (n.NonZeroRequested[d] + wanted) / n.Declared[d]
		}
		return math.Trunc((1 - math.Abs(used[vector.CPU]-used[vector.Memory])) * classicTop)
	}, func(n *session.Node, space *vector.Space) formula.Expr {
		var parts [2]formula.Expr
		for d := range parts {
			used, size := classicUse(t, n, space, d)
			if used.Value >= size.Value {
				return formula.Because(0, "the pod would fill its "+string(space.Name(d)))
			}
			parts[d] = used.Over(size).Named(string(space.Name(d)))
		}
		return formula.Int(formula.Const(1).Minus(formula.Abs(parts[vector.CPU].Minus(parts[vector.Memory]))).Times(formula.Const(classicTop)))
	}}
}

func (v *view) classicImageScore(t *session.Task) session.Scorer {
	images := v.cachedImages(t.Pod.Spec.Containers)
	cached := func(n *session.Node) (sum int64) {
		for _, each := range images {
			sum += each.sizes[n.ID]
		}
		return sum
	}
	return nodeScorer{func(n *session.Node) float64 {
		sum := cached(n)
		if sum < smallImages {
			return 0
		}
		return float64(min(partOf(classicTop, min(sum, largeImage)-smallImages, largeImage-smallImages)+1, classicTop))
	}, func(n *session.Node, _ *vector.Space) formula.Expr {
		sum, least, most := size("images", cached(n)), size("least", smallImages), size("most", largeImage)
		if sum.Value < least.Value {
			return formula.Because(0, sum.Text+" is below the "+least.Text)
		}
		return portion(classicTop, sum.AtMost(most).Minus(least), most.Minus(least)).Plus(formula.Const(1)).AtMost(formula.Const(classicTop))
	}}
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
		return constant{classicTop, "no Service or controller gives the pod siblings"}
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
