// Package outline indexes a session's events by what they are about. It gives
// an event as its index in the session, or as [None].
package outline

import (
	"iter"
	"slices"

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
	// Crash is the warning that Volcano panics.
	Crash int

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
		Overused: map[string]int{}, Evicted: map[string]int{}, Arrivals: map[string][]*cluster.Pod{}, FirstTie: None, Crash: None,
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
		if detail.Code == trace.CodeCrash {
			o.Crash = i
		}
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

// PodOnNode is a pod, as "namespace/name", and a node.
type PodOnNode struct {
	Pod  string `json:"pod"`
	Node string `json:"node"`
}

// Record is what one session did about one job.
type Record struct {
	Session *trace.Session
	Events  []int
	// Admitted is set if the session moved the job to Inqueue.
	Admitted bool
	Bound    []PodOnNode
	// Promised pods wait for room that is being freed; Held ones have room, but
	// wait for the rest of their gang.
	Promised, Held []PodOnNode
	// Evicted pods leave for this job's sake.
	Evicted []PodOnNode
}

// Job returns what the session did about the job "namespace/name".
func (o *Outline) Job(name string) *Record {
	r := &Record{Session: o.session, Events: o.jobs[name]}
	for _, i := range r.Events {
		e := &r.Session.Events[i]
		r.Admitted = r.Admitted || e.Kind == trace.KindAdmit
		if statement, ok := e.Detail.(*trace.Statement); ok && e.Kind != trace.KindDiscard {
			r.addStatement(statement, e.Kind == trace.KindCommit)
		}
	}
	// A later action can bind a pod that an earlier one only held or promised.
	bound := map[string]bool{}
	for _, step := range r.Bound {
		bound[step.Pod] = true
	}
	r.Held = slices.DeleteFunc(r.Held, func(step PodOnNode) bool { return bound[step.Pod] })
	r.Promised = slices.DeleteFunc(r.Promised, func(step PodOnNode) bool {
		known := bound[step.Pod]
		bound[step.Pod] = true // Two actions can promise the same pod room.
		return known
	})
	return r
}

func (r *Record) addStatement(statement *trace.Statement, committed bool) {
	for _, op := range statement.Operations {
		step := PodOnNode{op.Pod, op.Node}
		switch {
		case op.Kind == trace.KindPipeline:
			r.Promised = append(r.Promised, step)
		case op.Kind == trace.KindEvict && committed:
			r.Evicted = append(r.Evicted, step)
		case op.Kind == trace.KindAllocate && committed:
			r.Bound = append(r.Bound, step)
		case op.Kind == trace.KindAllocate:
			r.Held = append(r.Held, step)
		}
	}
}

// find returns the index of the job's first event that matches, or None.
func (r *Record) find(matches func(*trace.Event) bool) int {
	for _, i := range r.Events {
		if matches(&r.Session.Events[i]) {
			return i
		}
	}
	return None
}

// Rejection returns the first event in which the plugins refused at point.
func (r *Record) Rejection(point trace.Point) int {
	return r.find(func(e *trace.Event) bool { return e.Point == point && e.Outcome == trace.Reject })
}

// Skip returns the first event that passed over the job, or a pod of it, by rule.
func (r *Record) Skip(rule trace.Code) int {
	return r.find(func(e *trace.Event) bool {
		skip, ok := e.Detail.(*trace.Skip)
		return ok && skip.Code == rule
	})
}

// FailedFilter returns the first event in which no node took a pod of the job.
func (r *Record) FailedFilter() int {
	return r.find(func(e *trace.Event) bool {
		filter, ok := e.Detail.(*trace.Filter)
		return ok && filter.Idle+filter.Later == 0 && filter.Scope != trace.ScopeNominated
	})
}

// LastOf returns the job's last event of a kind.
func (r *Record) LastOf(kind trace.Kind) int {
	for _, i := range slices.Backward(r.Events) {
		if r.Session.Events[i].Kind == kind {
			return i
		}
	}
	return None
}
