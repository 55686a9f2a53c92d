package derive

import "github.com/vcdebug/vcdebug/trace"

// A capture groups steps as its probes saw them, and leaves out questions that
// were only repeated. So steps are paired by what they are about and by how far
// their job has come, and not by their place in the tree.

// A topic is what a step is about, apart from how it ends.
type topic struct {
	kind             trace.Kind
	point            trace.Point
	action, job, pod string
	// name is the queue or plugin of a step that has no job.
	name string
	// moves counts those of the job, or else of the queue, so far in the action.
	moves int
}

// moves reports whether a step admits or places its job, which every recorder sees.
func moves(e *trace.Event) bool {
	return e.Kind == trace.KindAdmit || e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline
}

func operations(e *trace.Event) int {
	if statement, ok := e.Detail.(*trace.Statement); ok {
		return len(statement.Operations)
	}
	return 0
}

// topicsOf returns each step's topic. One that no capture would have, such as a failed search for victims, has none.
func topicsOf(s *trace.Session) []topic {
	topics := make([]topic, len(s.Events))
	action, jobs, queues := "", map[string]int{}, map[string]int{}
	for i := 0; i < len(s.Events); i++ {
		e := &s.Events[i]
		if e.Depth == 0 {
			action, jobs, queues = e.Kind.String(), map[string]int{}, map[string]int{}
			if a, ok := e.Detail.(*trace.Action); ok {
				action = a.Name
			}
		}
		t := topic{kind: e.Kind, action: action, job: e.Job, pod: e.Pod}
		switch e.Kind {
		case trace.KindAttempt:
			if e.Outcome == trace.Reject {
				i = s.End(i) - 1
				continue
			}
		case trace.KindAsk:
			t.point = e.Point
		case trace.KindPipeline:
			t.kind = trace.KindAllocate
		case trace.KindCommit, trace.KindDiscard, trace.KindHold:
			if t.kind, t.pod = trace.KindCommit, ""; operations(e) == 0 {
				continue
			}
		case trace.KindQueue:
			t.job = firstJob(s, i)
		}
		if t.moves = jobs[t.job]; t.job == "" {
			t.name, t.moves = e.Queue, queues[e.Queue]
		}
		if plugin, ok := e.Detail.(*trace.Registration); ok {
			t.name = plugin.Plugin
		}
		if topics[i] = t; moves(e) || e.Kind == trace.KindDiscard {
			jobs[e.Job]++
			queues[e.Queue]++
		}
	}
	return topics
}

// firstJob returns the job that a queue is picked for, if any.
func firstJob(s *trace.Session, queue int) string {
	for _, e := range s.Children(queue) {
		if e.Job != "" {
			return e.Job
		}
	}
	return ""
}

// twinsOf returns for each captured step the re-run's, or -1.
func twinsOf(captured, again []topic) []int {
	unpaired := map[topic][]int{}
	for _, t := range captured {
		unpaired[t] = nil
	}
	delete(unpaired, topic{})
	for i, t := range again {
		if steps, wanted := unpaired[t]; wanted {
			unpaired[t] = append(steps, i)
		}
	}
	twins := make([]int, len(captured))
	for i, t := range captured {
		if twins[i] = -1; len(unpaired[t]) > 0 {
			twins[i], unpaired[t] = unpaired[t][0], unpaired[t][1:]
		}
	}
	return twins
}
