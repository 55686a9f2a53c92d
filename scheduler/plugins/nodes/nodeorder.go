package nodes

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// A columnMaker makes one of a plugin's columns. A nil scorer leaves it out.
type columnMaker struct {
	session.Column
	scorer func(*session.Task) session.Scorer
}

// columnMakers is a NodeOrderer made of columns.
type columnMakers []columnMaker

func (makers columnMakers) Columns(t *session.Task) (columns []session.Column) {
	for _, maker := range makers {
		if maker.Weight == 0 {
			continue
		}
		maker.Scorer = maker.scorer(t)
		if maker.Scorer != nil {
			columns = append(columns, maker.Column)
		}
	}
	return columns
}

// nodeOrder applies kube-scheduler's scorers, each from 0 to 100.
type nodeOrder struct {
	columnMakers
	view *view
}

var _ interface {
	session.NodeOrderer
	session.Shaper
} = nodeOrder{}

// OpenNodeOrder opens the plugin nodeorder.
func OpenNodeOrder(s *session.Session, entry *config.Plugin) session.Plugin {
	v := newView(s)
	// The plugins that Volcano lacks need the nodes as they are.
	if !slices.ContainsFunc([]string{"predicates", "kube-policy", "arbiter"}, func(name string) bool { return s.Config.Plugin(name) != nil }) {
		s.FreezeView()
	}
	early := []string{"imagelocality"}
	if s.Profile.SumsResourceScoresFirst {
		early = append(early, "leastrequested", "mostrequested", "balancedresource", "nodeaffinity")
	}
	column := func(part string, weight int, scorer func(*session.Task) session.Scorer) columnMaker {
		late := !slices.Contains(early, part)
		return columnMaker{session.Column{Part: part, Weight: float64(entry.Int(part+".weight", weight)), Late: late, Subtotalled: !late}, scorer}
	}
	return nodeOrder{view: v, columnMakers: columnMakers{
		column("leastrequested", 1, func(t *session.Task) session.Scorer { return &occupancy{request: t.Pod.Newcomer.NonZero} }),
		column("mostrequested", 0, func(t *session.Task) session.Scorer { return &occupancy{request: t.Pod.Newcomer.NonZero, most: true} }),
		column("balancedresource", 1, v.balanceScore),
		column("nodeaffinity", 2, func(t *session.Task) session.Scorer { return v.nodeAffinityScore(t, 100) }),
		column("tainttoleration", 3, func(t *session.Task) session.Scorer { return v.taintScore(t, 100) }),
		column("podaffinity", 2, func(t *session.Task) session.Scorer { return v.podAffinityScore(t, stretched(100, false)) }),
		column("podtopologyspread", 2, v.spreadScore),
		column("imagelocality", 1, v.imageScore),
	}}
}

func (p nodeOrder) AppendShape(shape []byte, t *session.Task) []byte {
	return p.view.appendSiblings(appendSpread(p.view.appendTerms(shape, t), t), t)
}
