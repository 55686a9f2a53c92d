package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// An outline sorts a session's events by what they are about.
type outline struct {
	// total is what the nodes that the scheduler sees offer.
	total cluster.Resources
	nodes int
	// jobs holds the indexes of each job's events.
	jobs map[string][]int
	// opened and closed hold the queues' accounts; queues names them in order.
	opened, closed map[string]*trace.QueueState
	queues         []string
	// overused holds the event that first passed over each queue.
	overused map[string]int
	// actions holds each action's events, and evicted the Evict of each pod that goes.
	actions map[string]span
	evicted map[string]int
	// warnings holds the Warning events that concern no one job.
	warnings []int
	// firstTie is the first choice among equally good nodes, or NoEvent.
	firstTie int
}

// A span is the events from first up to end.
type span struct{ first, end int }

func (s span) contains(event int) bool { return event >= s.first && event < s.end }

func outlineOf(s *trace.Session) *outline {
	o := &outline{
		jobs: map[string][]int{}, overused: map[string]int{}, firstTie: NoEvent,
		actions: map[string]span{}, evicted: map[string]int{},
		opened: map[string]*trace.QueueState{}, closed: map[string]*trace.QueueState{},
	}
	lastEvict := map[string]int{}
	for i := range s.Events {
		e := &s.Events[i]
		if e.Job != "" {
			o.jobs[e.Job] = append(o.jobs[e.Job], i)
		}
		if _, seen := o.overused[e.Queue]; e.Point == trace.PointOverused && e.Outcome == trace.Reject && !seen {
			o.overused[e.Queue] = i
		}
		switch e.Kind {
		case trace.KindAction:
			if action, ok := e.Detail.(*trace.Action); ok {
				o.actions[action.Name] = span{i, s.End(i)}
			}
		case trace.KindEvict:
			lastEvict[e.Pod] = i
		default:
			o.addDetail(i, e)
		}
	}
	for decision := range s.Decisions() {
		if decision.Kind == trace.KindEvict {
			o.evicted[decision.Pod] = lastEvict[decision.Pod]
		}
	}
	return o
}

func (o *outline) addDetail(i int, e *trace.Event) {
	switch detail := e.Detail.(type) {
	case *trace.Open:
		o.total, o.nodes = detail.Total, detail.Nodes
	case *trace.QueueState:
		if o.opened[e.Queue] == nil {
			o.opened[e.Queue] = detail
			o.queues = append(o.queues, e.Queue)
		}
		o.closed[e.Queue] = detail
	case *trace.Warning:
		if e.Job == "" {
			o.warnings = append(o.warnings, i)
		}
	case *trace.Choice:
		if detail.Ties > 1 && o.firstTie == NoEvent {
			o.firstTie = i
		}
	}
}

// A record is what one session did about one job.
type record struct {
	session *trace.Session
	events  []int
	// admitted is set if the session moved the job to Inqueue.
	admitted bool
	bound    []PodOnNode
	// promised pods wait for room that is being freed; held ones have room, but
	// wait for the rest of their gang.
	promised, held []PodOnNode
	// evicted pods leave for this job's sake.
	evicted []PodOnNode
}

func (in *Inspector) record(job string) *record {
	r := &record{session: in.session, events: in.outline().jobs[job]}
	for _, i := range r.events {
		e := &in.session.Events[i]
		r.admitted = r.admitted || e.Kind == trace.KindAdmit
		if statement, ok := e.Detail.(*trace.Statement); ok && e.Kind != trace.KindDiscard {
			r.addStatement(statement, e.Kind == trace.KindCommit)
		}
	}
	// A later action can bind a pod that an earlier one only held or promised.
	bound := map[string]bool{}
	for _, step := range r.bound {
		bound[step.Pod] = true
	}
	r.held = slices.DeleteFunc(r.held, func(step PodOnNode) bool { return bound[step.Pod] })
	r.promised = slices.DeleteFunc(r.promised, func(step PodOnNode) bool { return bound[step.Pod] })
	return r
}

func (r *record) addStatement(statement *trace.Statement, committed bool) {
	for _, op := range statement.Operations {
		step := PodOnNode{op.Pod, op.Node}
		switch {
		case op.Kind == trace.KindPipeline:
			r.promised = append(r.promised, step)
		case op.Kind == trace.KindEvict && committed:
			r.evicted = append(r.evicted, step)
		case op.Kind == trace.KindAllocate && committed:
			r.bound = append(r.bound, step)
		case op.Kind == trace.KindAllocate:
			r.held = append(r.held, step)
		}
	}
}

// find returns the index of the job's first event that matches, or NoEvent.
func (r *record) find(matches func(*trace.Event) bool) int {
	for _, i := range r.events {
		if matches(&r.session.Events[i]) {
			return i
		}
	}
	return NoEvent
}

// rejection returns the first event in which the plugins refused at point.
func (r *record) rejection(point trace.Point) int {
	return r.find(func(e *trace.Event) bool { return e.Point == point && e.Outcome == trace.Reject })
}

// skip returns the first event that passed over the job, or a pod of it, by rule.
func (r *record) skip(rule trace.Code) int {
	return r.find(func(e *trace.Event) bool {
		skip, ok := e.Detail.(*trace.Skip)
		return ok && skip.Code == rule
	})
}

// failedFilter returns the first event in which no node took a pod of the job.
func (r *record) failedFilter() int {
	return r.find(func(e *trace.Event) bool {
		filter, ok := e.Detail.(*trace.Filter)
		return ok && filter.Idle+filter.Later == 0 && filter.Scope != trace.ScopeNominated
	})
}

func (r *record) lastOf(kind trace.Kind) int {
	for _, i := range slices.Backward(r.events) {
		if r.session.Events[i].Kind == kind {
			return i
		}
	}
	return NoEvent
}

// actionOf returns the name of the action in which event i happened.
func actionOf(s *trace.Session, i int) string {
	for ; i >= 0; i-- {
		if action, ok := s.Events[i].Detail.(*trace.Action); ok {
			return action.Name
		}
	}
	return ""
}
