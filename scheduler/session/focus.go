package session

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/trace"
)

// focus holds what the latest events of a traced session were about, for [Options.Watch] to ask.
type focus struct {
	queue popped[*Queue]
	job   popped[*Job]
	task  popped[*Task]
	table *Table
}

// popped is the first of a line, and the rest.
type popped[T any] struct {
	first T
	rest  *PriorityQueue[T]
}

// Line is the queues, jobs or pods that were in line at one step.
type Line struct {
	// Columns names the ordering plugins in tier order, then the tie-breaks other than the name.
	Columns []string
	// Places is in the order served. Len counts those that a limit left out too.
	Places []Place
	Len    int
	// Unseen is set if the record may lack their turns. Those without one follow by their figures.
	Unseen bool
	// ByChance is set if the release takes them in the order of a map, whatever their figures.
	ByChance bool
}

// Place is one in a [Line].
type Place struct {
	Name string
	// Figures has one for each of the line's columns.
	Figures []string
	// Served is the step at which its turn came, or -1 if it never did.
	Served int
	// By is the first column that tells it from the next, or [ByName]. It is empty for the last, and by chance.
	By string
	// Overtakes is set if that column favours the next: a line is not sorted again when figures move.
	Overtakes bool
}

// The columns of the tie-breaks.
const (
	ByAge   = "created"
	ByName  = "name"
	byIndex = "index"
	byUID   = "uid"
)

var tieBreakColumns = map[trace.Code]string{
	trace.CodeLowerIndex: byIndex, trace.CodeOlder: ByAge, trace.CodeLowerUID: byUID, trace.CodeEarlierName: ByName,
}

// An ordering is all that a line of one kind goes by.
type ordering[T any] struct {
	name    func(T) string
	rank    func(a, b T) edge
	columns []string
	figures []func(T) string
}

func (o *ordering[T]) add(column string, figure func(T) string) {
	o.columns, o.figures = append(o.columns, column), append(o.figures, figure)
}

// An entry is one in line, and the step of its turn or -1.
type entry[T any] struct {
	item T
	step int
}

func (e *entry[T]) turn() int {
	if e.step < 0 {
		return math.MaxInt
	}
	return e.step
}

// line puts the rest in the order of their turns, and those that get none by their figures.
func (o *ordering[T]) line(p *popped[T], limit int, served func(name string) int) *Line {
	enter := func(item T) entry[T] { return entry[T]{item, served(o.name(item))} }
	// A heap spares sorting a long line of which only the head is shown.
	rest := NewPriorityQueue(lists.Map(p.rest.items.list, enter), func(a, b entry[T]) int {
		if order := cmp.Compare(a.turn(), b.turn()); order != 0 {
			return order
		}
		return o.rank(a.item, b.item).order
	})
	line := &Line{Columns: o.columns, Len: 1 + rest.Len(), ByChance: p.rest.byChance}
	for e := enter(p.first); ; e = rest.Pop() {
		place := Place{Name: o.name(e.item), Served: e.step}
		place.Figures = lists.Map(o.figures, func(figure func(T) string) string { return figure(e.item) })
		if rest.Len() > 0 && !line.ByChance {
			ahead := o.rank(e.item, rest.peek().item)
			place.By, place.Overtakes = cmp.Or(ahead.plugin, tieBreakColumns[ahead.tieBreak]), ahead.order > 0
		}
		if line.Places = append(line.Places, place); rest.Len() == 0 || len(line.Places) == limit {
			break
		}
	}
	// UIDs are long, and seldom decide.
	if last := len(o.columns) - 1; o.columns[last] == byUID && !slices.ContainsFunc(line.Places, func(p Place) bool { return p.By == byUID }) {
		line.Columns = o.columns[:last]
		for i := range line.Places {
			line.Places[i].Figures = line.Places[i].Figures[:last]
		}
	}
	return line
}

// Clock writes a time that orders a line, with as much of its date as differs from now's.
func Clock(t, now time.Time) string {
	switch t, now = t.UTC(), now.UTC(); {
	case t.IsZero():
		return "-"
	case t.Year() != now.Year():
		return t.Format(time.DateTime)
	case t.YearDay() != now.YearDay():
		return t.Format("Jan 2 15:04:05")
	}
	return t.Format(time.TimeOnly)
}

// Line returns the line that the latest event, a Queue, Turn or Task, took its subject
// from: the first limit places, or with 0 all. served gives a name's [Place.Served].
func (s *Session) Line(kind trace.Kind, limit int, served func(name string) int) *Line {
	switch kind {
	case trace.KindQueue:
		o := ordering[*Queue]{name: func(q *Queue) string { return q.Name }, rank: s.rankQueues}
		for _, m := range s.plugins.queueOrder {
			o.add(m.name, m.impl.QueueFigure)
		}
		o.add(ByAge, func(q *Queue) string { return Clock(q.Object.CreationTimestamp.Time, s.Now()) })
		return o.line(&s.focus.queue, limit, served)
	case trace.KindTurn:
		o := ordering[*Job]{name: func(job *Job) string { return job.Name }, rank: s.rankJobs}
		for _, m := range s.plugins.jobOrder {
			o.add(m.name, m.impl.JobFigure)
		}
		o.add(ByAge, func(job *Job) string { return Clock(job.Group.Object.CreationTimestamp.Time, s.Now()) })
		return o.line(&s.focus.job, limit, served)
	}
	o := ordering[*Task]{name: func(t *Task) string { return t.Name }, rank: s.rankTasks}
	for _, m := range s.plugins.taskOrder {
		o.add(m.name, m.impl.TaskFigure)
	}
	if !s.Profile.TasksByUID {
		o.add(byIndex, func(t *Task) string {
			if t.ordinal < 0 {
				return "-"
			}
			return strconv.Itoa(t.ordinal)
		})
		o.add(ByAge, func(t *Task) string { return Clock(t.Pod.CreationTimestamp.Time, s.Now()) })
	}
	o.add(byUID, func(t *Task) string { return cmp.Or(string(t.Pod.UID), "-") })
	return o.line(&s.focus.task, limit, served)
}

// Score is one scorer's weighted score of a node, written out.
type Score struct {
	// Scorer is "plugin" or "plugin/part".
	Scorer string `json:"scorer"`
	formula.Expr
}

// Scores writes out n's scores in the latest event, a Filter of all nodes. It is nil unless n was scored.
func (s *Session) Scores(n *Node) (scores []Score) {
	t := s.focus.table
	if t == nil || t.fits[n.ID] != t.scored {
		return nil
	}
	for i, column := range t.columns {
		score := column.Scorer.Formula(n, s.Space)
		if column.Part != "" || column.Weight != 1 {
			score = score.Times(formula.Figure("weight", column.Weight))
		}
		scores = append(scores, Score{t.names[i], score})
	}
	return scores
}
