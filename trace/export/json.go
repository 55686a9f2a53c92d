package export

import (
	"iter"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Most details are written as package trace tags them. The types here stand in
// for those with numbers, which may be infinite, or with indexes into a session.

// A number is null if it is not finite: no limit.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(n), 0) || math.IsNaN(float64(n)) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'f', -1, 64), nil
}

// amounts is an object with a member for each resource.
type amounts map[corev1.ResourceName]number

func amountsOf(resources cluster.Resources) amounts {
	named := make(amounts, len(resources))
	for _, amount := range resources {
		named[amount.Name] = number(amount.Value)
	}
	return named
}

// Event is an event with its place in the tree and its line of text.
type Event struct {
	Index    int           `json:"index"`
	Parent   *int          `json:"parent,omitempty"`
	Depth    uint8         `json:"depth"`
	Kind     trace.Kind    `json:"kind"`
	Text     string        `json:"text"`
	Point    trace.Point   `json:"point,omitempty"`
	Outcome  trace.Outcome `json:"outcome,omitempty"`
	Queue    string        `json:"queue,omitempty"`
	Job      string        `json:"job,omitempty"`
	Pod      string        `json:"pod,omitempty"`
	Node     string        `json:"node,omitempty"`
	Verdicts []verdict     `json:"verdicts,omitempty"`
	Detail   any           `json:"detail,omitempty"`
	// Derived is [trace.Event.Derived].
	Derived bool `json:"derived,omitempty"`
}

// Events yields the events at the given indexes. With tables, each filter has
// every node's row.
func Events(s *trace.Session, indexes []int, tables bool) iter.Seq[Event] {
	parents := parentsOf(s)
	return func(yield func(Event) bool) {
		for _, i := range indexes {
			e := &s.Events[i]
			event := Event{
				Index: i, Depth: e.Depth, Kind: e.Kind, Text: narrate.Event(s, i), Point: e.Point, Outcome: e.Outcome,
				Queue: e.Queue, Job: e.Job, Pod: e.Pod, Node: e.Node,
				Verdicts: lists.Map(e.Verdicts, verdictOf), Detail: detailOf(s, i, tables), Derived: e.Derived,
			}
			if parents[i] >= 0 {
				event.Parent = &parents[i]
			}
			if !yield(event) {
				return
			}
		}
	}
}

// parentsOf is [trace.Session.Parent] for all events, in one pass.
func parentsOf(s *trace.Session) []int {
	parents := make([]int, len(s.Events))
	for i := range s.Events {
		parent := i - 1
		for parent >= 0 && s.Events[parent].Depth >= s.Events[i].Depth {
			parent = parents[parent]
		}
		parents[i] = parent
	}
	return parents
}

type verdict struct {
	trace.Verdict
	Limits []limit `json:"limits,omitempty"`
}

type limit struct {
	Resource corev1.ResourceName `json:"resource,omitempty"`
	Wanted   number              `json:"wanted"`
	Held     number              `json:"held"`
	Reserved number              `json:"reserved"`
	Elastic  number              `json:"elastic"`
	Bound    number              `json:"bound"`
	Basis    trace.Basis         `json:"basis,omitempty"`
}

func verdictOf(v trace.Verdict) verdict {
	return verdict{v, lists.Map(v.Limits, func(l trace.Limit) limit {
		return limit{l.Resource, number(l.Wanted), number(l.Held), number(l.Reserved), number(l.Elastic), number(l.Bound), l.Basis}
	})}
}

func detailOf(s *trace.Session, i int, tables bool) any {
	switch d := s.Events[i].Detail.(type) {
	case *trace.Open:
		return open{d, amountsOf(d.Total)}
	case *trace.ShareRound:
		return shareRound{d.Round, amountsOf(d.Remaining), d.Weights, lists.Map(d.Grants, func(g trace.Grant) grant {
			return grant{g.Queue, g.Weight, amountsOf(g.Offered), amountsOf(g.Deserved), g.Satisfied}
		})}
	case *trace.QueueState:
		return queueState{
			d.Plugin, d.Parent, d.Jobs, number(d.Share), amountsOf(d.Allocated), amountsOf(d.Request), amountsOf(d.Reserved),
			amountsOf(d.Elastic), amountsOf(d.Guarantee), amountsOf(d.Deserved), amountsOf(d.Limit), d.Overused,
		}
	case *trace.Task:
		return task{d, amountsOf(d.Request)}
	case *trace.Filter:
		return filterOf(s, i, d, tables)
	case *trace.Choice:
		return choiceOf(d)
	case *trace.Step:
		return step{amountsOf(d.Request), number(d.Share), d}
	default:
		return d
	}
}

type open struct {
	*trace.Open
	Total amounts `json:"total,omitempty"`
}

type shareRound struct {
	Round     int     `json:"round"`
	Remaining amounts `json:"remaining,omitempty"`
	Weights   int64   `json:"weights"`
	Grants    []grant `json:"grants,omitempty"`
}

type grant struct {
	Queue     string  `json:"queue,omitempty"`
	Weight    int32   `json:"weight"`
	Offered   amounts `json:"offered,omitempty"`
	Deserved  amounts `json:"deserved,omitempty"`
	Satisfied bool    `json:"satisfied"`
}

type queueState struct {
	Plugin    string  `json:"plugin,omitempty"`
	Parent    string  `json:"parent,omitempty"`
	Jobs      int     `json:"jobs"`
	Share     number  `json:"share"`
	Allocated amounts `json:"allocated,omitempty"`
	Request   amounts `json:"request,omitempty"`
	Reserved  amounts `json:"reserved,omitempty"`
	Elastic   amounts `json:"elastic,omitempty"`
	Guarantee amounts `json:"guarantee,omitempty"`
	Deserved  amounts `json:"deserved,omitempty"`
	Limit     amounts `json:"limit,omitempty"`
	Overused  bool    `json:"overused"`
}

type task struct {
	*trace.Task
	Request amounts `json:"request,omitempty"`
}

type choice struct {
	Score number `json:"score"`
	*trace.Choice
	Volcano *followed `json:"volcano,omitempty"`
}

type followed struct {
	*trace.Followed
	Lead number `json:"lead"`
}

func choiceOf(d *trace.Choice) choice {
	c := choice{Score: number(d.Score), Choice: d}
	if d.Volcano != nil {
		c.Volcano = &followed{d.Volcano, number(d.Volcano.Lead)}
	}
	return c
}

type step struct {
	Request amounts `json:"request,omitempty"`
	Share   number  `json:"share"`
	*trace.Step
}

type filter struct {
	Scope   string   `json:"scope,omitempty"`
	Idle    int32    `json:"idle"`
	Later   int32    `json:"later"`
	Refused []tally  `json:"refused,omitempty"`
	Scorers []string `json:"scorers,omitempty"`
	Rows    []row    `json:"rows,omitempty"`
}

type tally struct {
	Nodes   int32         `json:"nodes"`
	Reasons trace.Refusal `json:"reasons,omitempty"`
}

type row struct {
	Node    string            `json:"node"`
	Fit     trace.Fit         `json:"fit"`
	Reasons trace.Refusal     `json:"reasons,omitempty"`
	Scores  []number          `json:"scores,omitempty"`
	Scripts []trace.ScriptRun `json:"scripts,omitempty"`
}

var scopeNames = map[trace.Scope]string{
	trace.ScopeChanged: "all", trace.ScopeBest: "best", trace.ScopeNominated: "nominated", trace.ScopeSeen: "seen",
}

func filterOf(s *trace.Session, i int, f *trace.Filter, tables bool) filter {
	named := filter{Scope: scopeNames[f.Scope], Idle: f.Idle, Later: f.Later}
	named.Refused = lists.Map(f.Refused, func(t trace.Tally) tally { return tally{t.Nodes, s.Refusals[t.Refusal]} })
	if tables {
		named.Scorers = f.Scorers
		named.Rows = lists.Map(s.Table(i).Rows, func(r trace.Row) row {
			return row{r.Node, r.Fit, r.Refusal, lists.Map(r.Scores, func(score float64) number { return number(score) }), r.Scripts}
		})
	}
	return named
}
