package nodes

import (
	"strconv"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// A score is computed millions of times and written out for one node, so each
// scorer has a Formula beside its Score. TestAFormulaGivesTheRecordedScore holds them equal.

// amount is a figure in the units of dimension d.
func amount(space *vector.Space, d int, label string, value float64) formula.Expr {
	return formula.Shown(value, label+" "+text.Amount(space.Name(d), space.Public(d, value)))
}

func size(label string, bytes int64) formula.Expr {
	return formula.Shown(float64(bytes), label+" "+text.Amount("memory", float64(bytes)))
}

func (f *fullness) Formula(n *session.Node, space *vector.Space) formula.Expr {
	var parts []formula.Expr
	for _, part := range f.parts {
		d, name := part.dim, string(space.Name(part.dim))
		if n.Allocatable[d] == 0 {
			continue
		}
		used := amount(space, d, "used", n.Used(d)).Plus(amount(space, d, "pod", part.request))
		if used.Value > n.Allocatable[d] {
			return formula.Because(0, "the pod would overfill its "+name)
		}
		parts = append(parts, used.Times(formula.Figure("weight", part.weight)).Over(amount(space, d, "allocatable", n.Allocatable[d])).Named(name))
	}
	top := formula.Const(100).Times(formula.Figure("binpack.weight", f.top/100))
	return formula.Sum(parts...).Over(formula.Figure("weights", f.weights)).Times(top)
}

func (o *occupancy) Formula(n *session.Node, space *vector.Space) formula.Expr {
	var parts []formula.Expr
	for d, wanted := range o.request {
		if n.Declared[d] == 0 {
			continue
		}
		whole, used, pod := amount(space, d, "allocatable", n.Declared[d]), amount(space, d, "used", n.NonZeroRequested[d]), amount(space, d, "pod", wanted)
		part := whole.Minus(used).Minus(pod).AtLeast(formula.Const(0))
		if o.most {
			part = used.Plus(pod).AtMost(whole)
		}
		parts = append(parts, formula.Int(part.Times(formula.Const(100)).Over(whole)).Named(string(space.Name(d))))
	}
	if len(parts) < 2 {
		return formula.Sum(parts...)
	}
	return formula.Int(formula.Sum(parts...).Over(formula.Const(2)))
}

func (b *balance) Formula(n *session.Node, space *vector.Space) formula.Expr {
	var used []formula.Expr
	one := formula.Const(1)
	for _, d := range b.dims {
		if n.Declared[d] > 0 {
			taken := amount(space, d, "used", n.Present[d]).Plus(amount(space, d, "pod", b.request[d]))
			used = append(used, taken.Over(amount(space, d, "allocatable", n.Declared[d])).AtMost(one).Named(string(space.Name(d))))
		}
	}
	var deviation formula.Expr
	switch three := formula.Const(3); len(used) {
	case 2:
		deviation = formula.Abs(used[0].Minus(used[1])).Over(formula.Const(2))
	case 3:
		mean := formula.Sum(used...).Over(three).Named("mean")
		for i := range used {
			used[i] = formula.Square(used[i].Minus(mean))
		}
		deviation = formula.Sqrt(formula.Sum(used...).Over(three)).Named("deviation")
	default:
		return formula.Because(100, "the node has no two resources to balance")
	}
	return formula.Int(one.Minus(deviation).Times(formula.Const(100)))
}

func (c *balanceChange) Formula(n *session.Node, space *vector.Space) formula.Expr {
	half, with := formula.Const(50), c.with.Formula(n, space).Named("balance with the pod")
	return half.Plus(formula.Int(half.Plus(with).Minus(formula.Figure("without", c.without.Score(n))).Over(formula.Const(2))))
}

func (s *imageScorer) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	var parts []formula.Expr
	for _, each := range s.images {
		if each.sizes[n.ID] > 0 {
			spread := formula.Figure("seen on", float64(each.seenOn[n.ID])).Over(formula.Figure("nodes", s.nodes))
			parts = append(parts, formula.Int(size("image", each.sizes[n.ID]).Times(spread)))
		}
	}
	if len(parts) == 0 {
		return formula.Because(0, "the node has none of the pod's images")
	}
	least, most := size("least", smallImages), size("most", s.large)
	return portion(100, formula.Sum(parts...).AtLeast(least).AtMost(most).Minus(least), most.Minus(least))
}

// portion is the formula of [partOf].
func portion(top int64, part, whole formula.Expr) formula.Expr {
	if whole.Value == 0 {
		return formula.Because(0, whole.Text)
	}
	return formula.Int(formula.Const(float64(top)).Times(part).Over(whole))
}

func (c constant) Formula(*session.Node, *vector.Space) formula.Expr {
	return formula.Because(c.score, c.why)
}

func (f nodeScorer) Formula(n *session.Node, space *vector.Space) formula.Expr {
	return f.formula(n, space)
}

func (r *relative) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	return r.scaled(formula.Figure(r.measure, float64(r.raw(n))))
}

func (r *relative) scaled(raw formula.Expr) formula.Expr {
	return r.scale.formula(raw, formula.Figure("lowest", float64(r.low)), formula.Figure("highest", float64(r.high)))
}

func (s *spreadScorer) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	if !s.labelled(n) {
		return formula.Because(0, "the node lacks a label to spread over")
	}
	var parts []formula.Expr
	for i := range s.parts {
		if part := &s.parts[i]; part.keyed.has(n) {
			weight := formula.Shown(part.weight, "ln(domains "+strconv.Itoa(part.domainsOf(s.scored))+" + 2)")
			skew := formula.Figure("maxSkew", float64(part.maxSkew)).Minus(formula.Const(1))
			parts = append(parts, formula.Figure("peers", float64(part.near(n))).Times(weight).Plus(skew).Named(part.key))
		}
	}
	return s.scaled(formula.Round(formula.Sum(parts...)).Named("crowding"))
}

func (s *selectorSpread) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	emptiness := func(name string, count, most int64) formula.Expr {
		if most == 0 {
			return formula.Because(classicTop, "no sibling is on any").Named(name)
		}
		highest := formula.Figure("highest", float64(most))
		return formula.Const(classicTop).Times(highest.Minus(formula.Figure("siblings", float64(count))).Over(highest)).Named(name)
	}
	score := emptiness("node", s.raw(n), s.high)
	if s.zones.has(n) {
		zone := emptiness("zone", s.inZone[s.zones.domainOf[n.ID]], s.mostInZone)
		score = score.Plus(formula.Const(2).Times(zone)).Over(formula.Const(3))
	}
	return formula.Int(score)
}

func (u *usage) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	percent := u.percent[n.ID]
	if percent == nil {
		return formula.Because(0, "the node has no fresh metrics")
	}
	var parts []formula.Expr
	for i, name := range loadResources {
		idle := formula.Const(100).Minus(formula.Shown(percent[i], "load "+formula.Number(percent[i])+"%"))
		parts = append(parts, idle.Times(formula.Figure(string(name)+".weight", u.weights[i])).Named(string(name)))
	}
	return formula.Sum(parts...).Over(formula.Figure("weights", u.weights[0]+u.weights[1]))
}
