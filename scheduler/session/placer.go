package session

import "github.com/vcdebug/vcdebug/trace"

// Placer places a gang on a set of nodes, a task at a time. Its steps form a
// statement, and [Statement.Undo] takes the whole try back, failures included.
// Each of its functions may be nil.
type Placer struct {
	*Statement
	// Allow reports whether to search for a node for a task.
	Allow func(*Task) bool
	// Pick chooses among the nodes that pass the rules. It takes the place of
	// allocate's way: the nominated node, then the error cache and the best score.
	Pick func(*Table, *Task) *Node
	// Found hears of a search before its task is placed.
	Found func(Search)
	// GoOn follows the work on each task.
	GoOn func(Search) bool

	errorCache PredicateErrorCache
}

// Search is how the search for one task's node ended.
type Search struct {
	Task *Task
	// Table is nil if the search was not allowed, and Node if it found none.
	Table *Table
	Node  *Node
	// Fitting counts the nodes that passed, and Ties those as good as Node.
	// Both are 0 for a nominated node, which is taken without a look at others.
	Fitting, Ties int
	// Declined is set if the task is not placed on Node after all; see [Table.Decline].
	Declined trace.Code
}

// Placed reports whether the search ends in a placement.
func (s Search) Placed() bool { return s.Node != nil && s.Declined == "" }

// Outcome sums up a try.
type Outcome struct {
	// Failed is set if a task was left without a node.
	Failed bool
	// Tied is set if a tie decided a placement, and OrderMatters if where one
	// task goes can decide whether another fits.
	Tied, OrderMatters bool
}

// Place takes tasks from the queue until none is left or GoOn says no. The caller
// may place more, as on another set, and then settles the statement or calls Undo.
func (p *Placer) Place(tasks *PriorityQueue[*Task], nodes *NodeSet) (outcome Outcome) {
	s := p.s
	if p.errorCache == nil && p.Pick == nil {
		p.errorCache = s.NewPredicateErrorCache("allocate")
	}
	clear(p.errorCache)
	var first Shape
	for goOn := true; goOn && tasks.Len() > 0; {
		t := s.BeginTask(tasks)
		p.marks = append(p.marks, mark{t, t.lastTry, t.Job.Unfit(t.Role) != nil})
		search := Search{Task: t}
		if p.Allow == nil || p.Allow(t) {
			search = p.search(t, s.TableWithin(t, s.ModeOf(t), nodes))
			if first.spec == nil {
				first = search.Table.shape
			}
			outcome.OrderMatters = outcome.OrderMatters || search.Table.shape != first || search.Table.DependsOnOtherNodes()
			p.settle(search)
		}
		outcome.Failed, outcome.Tied = outcome.Failed || !search.Placed(), outcome.Tied || search.Ties > 1
		goOn = p.GoOn == nil || p.GoOn(search)
		s.End()
	}
	return outcome
}

func (p *Placer) search(t *Task, table *Table) Search {
	search := Search{Task: t, Table: table}
	if !table.PrePredicate() {
		return search
	}
	if p.Pick == nil {
		search.Node = table.nominated(t)
	}
	if search.Node != nil {
		return search
	}
	errorCache := p.errorCache
	if table.shape.mode != Placing {
		errorCache = nil
	}
	search.Fitting = table.Filter(t, errorCache)
	switch {
	case search.Fitting == 0:
	case p.Pick != nil:
		search.Node = p.Pick(table, t)
	default:
		search.Node, search.Ties = table.Choose(t)
	}
	if search.Node != nil {
		search.Declined = table.Decline(search.Node)
	}
	return search
}

func (p *Placer) settle(search Search) {
	if p.Found != nil {
		p.Found(search)
	}
	if search.Node == nil {
		search.Table.Fail(search.Task)
	} else if search.Placed() {
		p.Allocate(search.Table, search.Task, search.Node)
	}
}
