// Package outline indexes a session's events by what they are about. It gives
// an event as its index in the session, or as [None].
package outline

import (
	"iter"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// None stands for no event.
const None = -1

// Outline is the index of one session.
type Outline struct {
	// Total is what the Nodes that the scheduler sees offer.
	Total cluster.Resources
	Nodes int
	// Opened and Closed hold the queues' accounts; Queues names them in order.
	Opened, Closed map[string]*trace.QueueState
	Queues         []string
	// Overused holds the event that first passed over each queue, and Evicted
	// the Evict of each pod that goes.
	Overused, Evicted map[string]int
	// Arrivals holds, by node, the pods that the session binds.
	Arrivals map[string][]*cluster.Pod
	// Warnings holds the Warning events that concern no one job.
	Warnings []int
	// FirstTie is the first choice among equally good nodes.
	FirstTie int

	session *trace.Session
	jobs    map[string][]int
	actions map[string]span
}

// A span is the events from first up to end.
type span struct{ first, end int }

// Of indexes a session.
func Of(s *trace.Session) *Outline {
	o := &Outline{
		Opened: map[string]*trace.QueueState{}, Closed: map[string]*trace.QueueState{},
		Overused: map[string]int{}, Evicted: map[string]int{}, Arrivals: map[string][]*cluster.Pod{}, FirstTie: None,
		session: s, jobs: map[string][]int{}, actions: map[string]span{},
	}
	lastEvict := map[string]int{}
	for i := range s.Events {
		if e := &s.Events[i]; e.Kind == trace.KindEvict {
			lastEvict[e.Pod] = i
		}
		o.add(i)
	}
	for decision := range s.Decisions() {
		if decision.Kind == trace.KindEvict {
			o.Evicted[decision.Pod] = lastEvict[decision.Pod]
		} else if pod := s.Input.Cluster.Pods().Named(decision.Pod); pod != nil && decision.Kind == trace.KindAllocate {
			o.Arrivals[decision.Node] = append(o.Arrivals[decision.Node], pod)
		}
	}
	return o
}

func (o *Outline) add(i int) {
	e := &o.session.Events[i]
	if e.Job != "" {
		o.jobs[e.Job] = append(o.jobs[e.Job], i)
	}
	if _, seen := o.Overused[e.Queue]; e.Point == trace.PointOverused && e.Outcome == trace.Reject && !seen {
		o.Overused[e.Queue] = i
	}
	switch detail := e.Detail.(type) {
	case *trace.Open:
		o.Total, o.Nodes = detail.Total, detail.Nodes
	case *trace.Action:
		o.actions[detail.Name] = span{i, o.session.End(i)}
	case *trace.QueueState:
		if o.Opened[e.Queue] == nil {
			o.Opened[e.Queue] = detail
			o.Queues = append(o.Queues, e.Queue)
		}
		o.Closed[e.Queue] = detail
	case *trace.Warning:
		if e.Job == "" {
			o.Warnings = append(o.Warnings, i)
		}
	case *trace.Choice:
		if detail.Ties > 1 && o.FirstTie == None {
			o.FirstTie = i
		}
	}
}

// Within returns those of the events that happened in an action.
func (o *Outline) Within(action string, events []int) []int {
	span := o.actions[action]
	return lists.Filter(events, func(i int) bool { return i >= span.first && i < span.end })
}

// ActionOf returns the name of the action in which event i happened.
func ActionOf(s *trace.Session, i int) string {
	for ; i >= 0; i-- {
		if action, ok := s.Events[i].Detail.(*trace.Action); ok {
			return action.Name
		}
	}
	return ""
}

// Steps yields the index of the step behind each of a session's decisions.
func Steps(s *trace.Session) iter.Seq[int] {
	return func(yield func(int) bool) {
		latest, next := map[trace.Operation]int{}, 0
		for d := range s.Decisions() {
			for ; next < d.Commit; next++ {
				if e := &s.Events[next]; e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline || e.Kind == trace.KindEvict {
					latest[trace.Operation{Kind: e.Kind, Pod: e.Pod, Node: e.Node}] = next
				}
			}
			if i, found := latest[trace.Operation{Kind: d.Kind, Pod: d.Pod, Node: d.Node}]; found && !yield(i) {
				return
			}
		}
	}
}

// Step returns the index of the step that bound or evicted a pod, or None.
func Step(s *trace.Session, kind trace.Kind, isPod func(string) bool) int {
	for d := range s.Decisions() {
		if d.Kind != kind || !isPod(d.Pod) {
			continue
		}
		for i := d.Commit; i >= 0; i-- {
			if e := &s.Events[i]; e.Kind == kind && e.Pod == d.Pod {
				return i
			}
		}
	}
	return None
}
