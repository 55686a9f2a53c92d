package tui

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

// stepper shows a session as a tree, and the state as of the current step.
type stepper struct {
	*screen
	objectLists
	m                  *model
	tree               *pane.Tree
	detail             pane.Text
	statement, plugins pane.List
	// marking is set until the tree has its stops.
	marking  *marking
	bearings bearings
}

func newStepper(m *model) *stepper {
	s := &stepper{m: m}
	s.tree = pane.NewTree(s.moveTo)
	s.detail.Name, s.statement.Name, s.plugins.Name = "Detail", "Statement", "Plugins"
	s.screen = &screen{
		board: pane.NewBoard(s.tree, &s.detail, &s.queues, &s.nodes, &s.jobs, &s.pods, &s.statement, &s.plugins),
		name:  "Stepper", layout: s.arrange, heading: func(width int) draw.Line { return s.at.Crumbs(width) },
		bindings: s.keys(), lists: s.nameLists(),
	}
	return s
}

func (s *stepper) keys() []binding {
	move := func(to func(t *step.Tree, from int) int) func() {
		return s.onStep(func() { s.advance(to(s.at.Tree, s.at.Step)) })
	}
	into := func(d step.Direction) { s.advance(s.at.Step + int(d)) }
	return []binding{
		{keys: "n N", hint: "next", help: "next step, over the parts of this one; back over the previous",
			run: move((*step.Tree).Next), reverse: move((*step.Tree).Previous)},
		binding{keys: "s S", hint: "into", help: "step into the parts of this step; one step back"}.both(into),
		{keys: "o O", hint: "out", help: "step out of the enclosing step; back to its start",
			run: move((*step.Tree).Out), reverse: move((*step.Tree).Parent)},
		s.m.continueBinding(),
		{keys: "t", hint: "table", help: "table of nodes for a placement; of candidates for an eviction; else of who was in line",
			run: s.onStep(s.m.openTable)},
		{keys: "e", hint: "explain", help: "explain the pod, job or queue of this step, as of this step", run: s.onStep(s.explain)},
		{keys: "enter", help: "open this step's table, fold or unfold it, or explain the selected row", run: s.onStep(s.open)},
		{keys: "l h", also: "right left", help: "unfold or enter; fold or leave (also → ←)",
			run: s.onStep(s.tree.Expand), reverse: s.onStep(s.tree.Collapse)},
		{keys: "+ -", help: "unfold all; fold all", run: func() { s.tree.UnfoldAll(true) }, reverse: func() { s.tree.UnfoldAll(false) }},
	}
}

// onStep guards a key against a session without steps.
func (s *stepper) onStep(run func()) func() {
	return func() {
		if s.at.Has(s.at.Step) {
			run()
		}
	}
}

func (s *stepper) show() {
	place := s.takeBearings()
	s.at = &pane.Position{Session: s.m.session}
	s.tree.Show(s.at)
	s.markStops()
	s.showLists(s.at, true)
	s.resume(place)
}

// enter opens the stepper at a step. A live view is held from then on.
func (s *stepper) enter(to int) {
	s.m.hold()
	s.m.push(s.screen)
	s.moveTo(to)
}

func (s *stepper) moveTo(to int) {
	s.bearings = bearings{}
	s.at.Step = max(0, min(to, s.at.Len()-1))
	s.tree.Reveal()
	s.detail.Scroll(-pane.Far)
	s.refresh()
	for _, list := range []*pane.List{&s.queues, &s.nodes, &s.jobs, &s.pods, &s.statement, &s.plugins} {
		list.Follow()
	}
}

// refresh replaces the content that holds for one step only.
func (s *stepper) refresh() {
	s.detail.Show(s.at.Detail)
	s.statement.Show(s.at.Statement())
	s.plugins.Show(s.at.Plugins())
}

// advance goes towards a step. As in Delve, a breakpoint on the way stops it.
// Past either end of the session it goes on in the neighbouring one.
func (s *stepper) advance(to int) {
	if s.marking != nil {
		s.withStops(func() { s.advance(to) })
		return
	}
	if stop := s.tree.Stops.Between(s.at.Step, min(to, s.at.Len())); stop >= 0 {
		s.moveTo(stop)
		s.m.announceStop()
		return
	}
	switch {
	case to < 0:
		s.m.changeSession(step.Backward, false, func() { s.moveTo(s.at.Len() - 1) })
	case to >= s.at.Len():
		s.m.changeSession(step.Forward, false, func() { s.moveTo(0) })
	default:
		s.moveTo(to)
	}
}

func (s *stepper) open() {
	filter, _ := s.at.Placement()
	switch {
	case s.m.target().Kind != "":
		s.m.open(s.m.target())
	case !s.at.Leaf(s.at.Step):
		s.tree.Toggle()
	case filter >= 0:
		s.m.openTable()
	default:
		s.explain()
	}
}

func (s *stepper) explain() {
	switch e := s.at.Current(); {
	case e.Pod != "":
		s.m.open(pane.Target{Kind: pane.Pod, Name: e.Pod})
	case e.Job != "":
		s.m.open(pane.Target{Kind: pane.Job, Name: e.Job})
	case e.Queue != "":
		s.m.open(pane.Target{Kind: pane.Queue, Name: e.Queue})
	default:
		s.m.say("This step is about no pod, job or queue.")
	}
}

func (s *stepper) arrange(area draw.Rect) []pane.Slot {
	const tallFrom = 36
	state := []pane.Pane{&s.queues, &s.nodes, &s.jobs, &s.pods, &s.statement, &s.plugins}
	if area.Width < wideFrom && area.Height < tallFrom {
		tree, rest := area.Above((area.Height + 1) / 2)
		return []pane.Slot{pane.In(tree, s.tree), pane.In(rest, append([]pane.Pane{&s.detail}, state...)...)}
	}
	if area.Width < wideFrom {
		rows := area.Stack(area.Height, area.Height/4+1, area.Height/4+1)
		return []pane.Slot{pane.In(rows[0], s.tree), pane.In(rows[1], &s.detail), pane.In(rows[2], state...)}
	}
	left, right := area.Beside(area.Width / 2)
	tree, detail := left.Above(area.Height * 2 / 3)
	slots := []pane.Slot{pane.In(tree, s.tree), pane.In(detail, &s.detail)}
	if area.Height < tallFrom {
		above, below := right.Above(area.Height / 2)
		return append(slots, pane.In(above, state[:2]...), pane.In(below, state[2:]...))
	}
	return append(slots, s.stackState(right)...)
}

// stackState gives each state pane a box, but lets the pods share the jobs'
// on all but a very tall screen. No box changes its size with the step.
func (s *stepper) stackState(area draw.Rect) []pane.Slot {
	const veryTallFrom, statementHeight, frameAndHeader = 44, 6, 3
	boxes := [][]pane.Pane{{&s.queues}, {&s.nodes}, {&s.jobs}, {&s.pods}, {&s.statement}, {&s.plugins}}
	pluginsHeight := len(s.at.State.Plugins) + frameAndHeader
	wanted := []int{s.queues.Wants(), s.nodes.Wants(), s.jobs.Wants(), s.pods.Wants(), statementHeight, pluginsHeight}
	if area.Height < veryTallFrom {
		boxes = slices.Replace(boxes, 2, 4, []pane.Pane{&s.jobs, &s.pods})
		wanted = slices.Replace(wanted, 2, 4, max(s.jobs.Wants(), min(s.pods.Wants(), minTableHeight-1)))
	}
	spare := area.Height
	for _, height := range wanted {
		spare -= height
	}
	wanted[len(wanted)-2] += max(spare, 0)
	var slots []pane.Slot
	for i, box := range area.Stack(wanted...) {
		slots = append(slots, pane.In(box, boxes[i]...))
	}
	return slots
}
