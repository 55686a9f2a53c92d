package tui

import (
	"context"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

// openTable shows the candidates of the current eviction, the nodes of the current
// placement, or else the line that the step's queue, job or pod was taken from.
func (m *model) openTable() {
	at := new(*m.stepper.at)
	attempt := at.Enclosing(at.Step, trace.KindAttempt)
	served := max(at.Enclosing(at.Step, trace.KindQueue), at.Enclosing(at.Step, trace.KindTurn), at.Enclosing(at.Step, trace.KindTask))
	switch filter, winner := at.Placement(); {
	case attempt >= 0:
		m.openCandidates(at, attempt)
	case filter >= 0 && at.Event(filter).Detail != nil:
		m.openScores(at, filter, winner)
	case served >= 0:
		m.openLine(at, served)
	default:
		m.say("This step has no table. Step into an action, to a queue, job or task.")
	}
}

func (m *model) openScores(at *pane.Position, filter int, winner string) {
	table, pod := at.Session.Session.Table(filter), at.Event(filter).Pod
	scores := at.Scores(table, winner)
	scores.Name = "Nodes for " + pod
	var caveat string
	s := single("Table", scores, at, captioned(at, &caveat))
	s.bindings = []binding{
		binding{keys: "l h", also: "right left", label: "←/→", hint: "sort",
			help: "sort by the next column; by the previous (also → ←)"}.both(scores.SortBy),
		{keys: "r", hint: "reverse", help: "reverse the order", run: scores.Reverse},
		{keys: "enter", hint: "formula", help: "open the selected node's score into its formula, and explain the node as of this step", run: func() {
			if node := m.target(); node.Kind != "" {
				m.explainScored(node, filter)
			}
		}},
		{keys: "t", hint: "line", help: "who was in line with this pod, and what put it first", run: func() {
			m.openLine(new(*at), at.Enclosing(filter, trace.KindTask))
		}},
	}
	m.push(s)
	switch table.Scope {
	case trace.ScopeBest:
		m.recompute(s, pod, &caveat, func(whole *trace.Session) { scores.Replace(whole.Table(filter)) })
	case trace.ScopeNominated:
		caveat = "Only the node that the pod was nominated for was tested."
	case trace.ScopeSeen:
		caveat = "A capture shows only the nodes that the process tested."
	case trace.ScopeChanged:
	}
	if table.Derived {
		caveat = "Nodes and totals were captured; the parts are derived from a re-run."
	}
}

func (m *model) openCandidates(at *pane.Position, attempt int) {
	e := at.Event(attempt)
	if e.Node == "" {
		m.say("The session is abridged, and only counts these attempts.")
		return
	}
	list := &pane.List{Name: "Candidates on " + e.Node + " for " + e.Pod}
	list.Show(at.Candidates(attempt))
	var caveat string
	if at.Session.Session.Origin.Kind == cluster.FromProcess {
		caveat = "A capture may have missed candidates and vetoes; what is not shown is unknown."
	}
	s := single("Candidates", list, at, captioned(at, &caveat))
	s.bindings = []binding{m.openBinding()}
	m.push(s)
}

// captioned heads a table with a caveat, or else with the call stack.
func captioned(at *pane.Position, caveat *string) func(width int) draw.Line {
	return func(width int) draw.Line {
		if *caveat != "" {
			return draw.Warn.Text(*caveat)
		}
		return at.Crumbs(width)
	}
}

// recompute runs an abridged session again for one pod's whole table, while
// the screen shows what was recorded.
func (m *model) recompute(s *screen, pod string, caveat *string, show func(whole *trace.Session)) {
	var ctx context.Context
	ctx, s.stop = context.WithCancel(m.ctx)
	session := s.at.Session
	*caveat = "The session is abridged. Running it again for the whole table…"
	m.spawn(ctx, func() outcome {
		whole, err := session.Whole(ctx, pod)
		return func() {
			if err != nil {
				*caveat = "Abridged, and not recomputed: " + err.Error()
				return
			}
			*caveat = "The session is abridged, so this table was computed again from its input."
			show(whole)
		}
	})
}
