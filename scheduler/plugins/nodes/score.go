package nodes

import (
	"math"
	"slices"

	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// nodeScorer is a scorer that reads nothing but the node it is asked about.
type nodeScorer struct {
	score   func(*session.Node) float64
	formula func(*session.Node, *vector.Space) formula.Expr
}

func (f nodeScorer) Score(n *session.Node) float64 { return f.score(n) }

type constant struct {
	score float64
	why   string
}

func (c constant) Score(*session.Node) float64 { return c.score }

func (c constant) Equal(other session.Scorer) bool { return other == session.Scorer(c) }

// relative scores a node by where its raw value lies among the scored nodes'.
type relative struct {
	// measure names the raw value.
	measure   string
	raw       func(*session.Node) int64
	scale     scale
	low, high int64
}

// A scale turns a raw value into a score.
type scale struct {
	score   func(raw, low, high int64) int64
	formula func(raw, low, high formula.Expr) formula.Expr
}

func (r *relative) Score(n *session.Node) float64 {
	return float64(r.scale.score(r.raw(n), r.low, r.high))
}

func (r *relative) Normalize(scored session.ScoredNodes) bool {
	return scored.Changed && r.span(scored.Nodes)
}

// span finds the lowest and highest raw values, and reports whether they moved.
func (r *relative) span(nodes []*session.Node) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, n := range nodes {
		raw := r.raw(n)
		low, high = min(low, raw), max(high, raw)
	}
	if len(nodes) == 0 {
		low, high = 0, 0
	}
	moved := low != r.low || high != r.high
	r.low, r.high = low, high
	return moved
}

// fixed returns a relative scorer whose raw values no placement changes.
func (v *view) fixed(measure string, raw func(*session.Node) int64, scale scale) session.Scorer {
	values := make([]int64, len(v.s.Nodes))
	for _, n := range v.s.Nodes {
		values[n.ID] = raw(n)
	}
	return &relative{measure: measure, raw: func(n *session.Node) int64 { return values[n.ID] }, scale: scale}
}

// counted is a relative scorer whose raw values come from counters.
type counted struct {
	relative
	counters []*counter
	// prepare, if set, sees the scored nodes before any raw value is read.
	prepare func(nodes []*session.Node)
	moved   bool
}

func (c *counted) Follow(change session.Change) bool {
	for _, each := range c.counters {
		c.moved = each.follow(change) != 0 || c.moved
	}
	return c.moved
}

func (c *counted) Normalize(scored session.ScoredNodes) bool {
	if !c.moved && !scored.Changed {
		return false
	}
	c.moved = false
	if c.prepare != nil {
		c.prepare(scored.Nodes)
	}
	c.span(scored.Nodes)
	return true
}

// partOf returns top times part over whole, rounded down, or 0 if whole is 0.
func partOf(top, part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	return top * part / whole
}

func (v *view) nodeAffinityScore(t *session.Task, top int64) session.Scorer {
	affinity := t.Pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || len(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) == 0 {
		return nil
	}
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	if err != nil {
		return nil // The API server accepts no such pod.
	}
	by := scale{
		func(raw, _, high int64) int64 { return partOf(top, raw, high) },
		func(raw, _, high formula.Expr) formula.Expr { return portion(top, raw, high) },
	}
	if v.s.Profile.RawNodeAffinity && !v.classic {
		by = scale{func(raw, _, _ int64) int64 { return raw }, func(raw, _, _ formula.Expr) formula.Expr { return raw }}
	}
	return v.fixed("preferred terms' weights", func(n *session.Node) int64 { return terms.Score(n.Object) }, by)
}

func (v *view) taintScore(t *session.Task, top int64) session.Scorer {
	if !v.anySoftTaint {
		return constant{float64(top), "no node has a PreferNoSchedule taint"}
	}
	return v.fixed("untolerated taints", func(n *session.Node) int64 { return untolerated(t.Pod, n.SoftTaints) }, scale{
		func(raw, _, high int64) int64 { return top - partOf(top, raw, high) },
		func(raw, _, high formula.Expr) formula.Expr {
			return formula.Const(float64(top)).Minus(portion(top, raw, high))
		},
	})
}

// podAffinityScore sums the preferred terms of the pod and of those near a
// node. In the classic view, others' required affinity weighs 1 too.
func (v *view) podAffinityScore(t *session.Task, scale scale) session.Scorer {
	var counters []*counter
	var weights []int64
	for _, own := range v.termsOf(t.Pod).byKind[preferring] {
		counters, weights = append(counters, v.countMatches(own)), append(weights, int64(own.weight))
	}
	var listed func(*index.Pod) bool
	if len(counters) == 0 {
		listed = func(pod *index.Pod) bool { return pod.Affine }
	}
	others := v.opinionOf(t.Pod)
	bundles := others.byKind[preferring]
	if v.classic {
		bundles = slices.Concat(bundles, others.byKind[attracting])
	}
	for _, bundle := range bundles {
		counters, weights = append(counters, v.countHolders(bundle, listed)), append(weights, 1)
	}
	if len(counters) == 0 {
		return nil
	}
	return &counted{counters: counters, relative: relative{measure: "affinity terms' weights", scale: scale, raw: func(n *session.Node) (sum int64) {
		for i, c := range counters {
			sum += weights[i] * int64(c.near(n))
		}
		return sum
	}}}
}

// stretched maps the range from low to high onto 0 to top. The classic one always has 0 in that range.
func stretched(top float64, classic bool) scale {
	return scale{
		func(raw, low, high int64) int64 {
			if classic {
				low, high = min(low, 0), max(high, 0)
			}
			if high <= low {
				return 0
			}
			return int64(top * (float64(raw-low) / float64(high-low)))
		},
		func(raw, low, high formula.Expr) formula.Expr {
			if classic {
				low, high = low.AtMost(formula.Const(0)), high.AtLeast(formula.Const(0))
			}
			if high.Value <= low.Value {
				return formula.Because(0, raw.Text+", as on every node")
			}
			return formula.Int(formula.Const(top).Times(raw.Minus(low).Over(high.Minus(low))))
		},
	}
}
