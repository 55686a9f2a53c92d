package outline

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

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
	r.Promised = slices.DeleteFunc(r.Promised, func(step PodOnNode) bool { return bound[step.Pod] })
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
