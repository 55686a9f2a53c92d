package step

import "github.com/vcdebug/vcdebug/trace"

// A topic is what a step is about, apart from how it ends.
type topic struct {
	kind                  trace.Kind
	point                 trace.Point
	queue, job, pod, name string
}

// alternative returns one kind for those that answer the same question.
func alternative(kind trace.Kind) trace.Kind {
	switch kind {
	case trace.KindPipeline:
		return trace.KindAllocate
	case trace.KindDiscard, trace.KindHold:
		return trace.KindCommit
	}
	return kind
}

func (t *Tree) topic(i int) topic {
	e := t.Event(i)
	about := topic{kind: alternative(e.Kind), job: e.Job, pod: e.Pod}
	if e.Job == "" {
		about.queue = e.Queue
	}
	switch e.Kind {
	case trace.KindAsk:
		about.point = e.Point
	case trace.KindAttempt:
		about.name = e.Node
	case trace.KindQueue:
		// A queue is picked many times, and the job that it serves tells those apart.
		for part := i + 1; part < t.Next(i) && about.job == ""; part = t.Next(part) {
			about.job = t.Event(part).Job
		}
	}
	switch d := e.Detail.(type) {
	case *trace.Action:
		about.name = d.Name
	case *trace.Registration:
		about.name = d.Plugin
	case *trace.Warning:
		about.name = string(d.Code) + d.Subject
	}
	return about
}

// looseTopic is for the steps that found no partner: a queue may serve another
// job, and a job that is submitted again has another PodGroup.
func (t *Tree) looseTopic(i int) topic {
	about := t.topic(i)
	if about.job = t.owner(about.job); about.kind == trace.KindQueue {
		about.job = ""
	}
	return about
}

// owner returns the "namespace/name" of a PodGroup's top owner or, if the session's input does not tell, its own.
func (t *Tree) owner(job string) string {
	c := t.Session.Input.Cluster
	if c == nil || job == "" {
		return job
	}
	if group := c.PodGroups().Named(job); group != nil {
		return group.Namespace + "/" + c.TopOwner(group).Name
	}
	return job
}
