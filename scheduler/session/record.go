package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// eventsPerPod is what a plain placement records.
const eventsPerPod = 9

// expectedSpans covers the plugins and actions of a usual configuration.
const expectedSpans = 20

func (s *Session) openRecord() {
	s.rec = recorder{on: s.Options.Tracing, rowsLeft: s.Options.RowLimit, repeated: map[trace.Point][]trace.Verdict{}}
	if !s.rec.on {
		return
	}
	if watch := s.Options.Watch; watch != nil {
		s.rec.watch = func(index int, e *trace.Event) { watch(s, index, e) }
	}
	expected := 64
	for _, job := range s.Jobs {
		expected += eventsPerPod * int(job.Counts.By[taskstatus.Pending])
	}
	s.rec.events = make([]trace.Event, 0, min(expected, 1<<19))
	s.timing.Spans = make([]trace.Span, 1, expectedSpans) // The opening began with the session.
	s.rec.begin(trace.Event{Kind: trace.KindOpen, Detail: &trace.Open{
		Actions: s.Config.Actions, Nodes: len(s.Nodes), Queues: len(s.Queues), Jobs: len(s.Jobs),
		Total: s.Space.Resources(s.Index.Total),
	}})
	for _, warning := range s.Config.Warnings {
		s.Record("", &warning)
	}
	if nodes := s.Index.NotReady; len(nodes) > 0 {
		s.Warn(trace.CodeNodesNotReady, "", "%s leaves out nodes that are not Ready: %s", s.Program(), text.List(nodes, 3))
	}
	for _, job := range s.Jobs {
		for _, field := range job.Unmodelled() {
			s.rec.add(trace.Event{Kind: trace.KindWarning, Queue: job.Queue.Name, Job: job.Name, Detail: &trace.Warning{
				Code: trace.CodeNotModelled, Subject: field, Message: field + " is not modelled",
			}})
		}
	}
}

// Opened ends the session's opening.
func (s *Session) Opened() {
	if s.rec.on {
		for _, q := range s.Queues {
			s.Record(q.Name, new(s.QueueState(q)))
		}
	}
	s.rec.end()
	s.endSpan(0)
}

// beginSpan starts the clock for the next event, which must be [trace.Event.Timed].
func (s *Session) beginSpan() (span int) {
	if s.rec.on {
		s.timing.Spans = append(s.timing.Spans, trace.Span{Start: time.Since(s.began)})
	}
	return len(s.timing.Spans) - 1
}

func (s *Session) endSpan(span int) {
	if s.rec.on {
		s.timing.Spans[span].Length = time.Since(s.began) - s.timing.Spans[span].Start
	}
}

// Tracing reports whether events are kept.
func (s *Session) Tracing() bool { return s.rec.on }

// Unrecorded runs f without keeping its events. It is for trials that leave
// the session as they found it.
func (s *Session) Unrecorded(f func()) {
	was := s.rec.on
	s.rec.on = false
	f()
	s.rec.on = was
}

// Record adds a Warning, a ShareRound or a QueueState, about a queue or about none.
func (s *Session) Record(queue string, detail trace.Detail) {
	e := trace.Event{Kind: trace.KindWarning, Queue: queue, Detail: detail}
	switch detail.(type) {
	case *trace.ShareRound:
		e.Kind = trace.KindShareRound
	case *trace.QueueState:
		e.Kind = trace.KindQueueState
	}
	s.rec.add(e)
}

// Warn records something that the session could not know or do.
func (s *Session) Warn(code trace.Code, subject, format string, args ...any) {
	s.Record("", &trace.Warning{Code: code, Subject: subject, Message: fmt.Sprintf(format, args...)})
}

// WarnOfAny warns if there are any names, a few of which fill in the format.
func (s *Session) WarnOfAny(code trace.Code, subject, format string, names []string) {
	if len(names) > 0 {
		s.Warn(code, subject, format, text.List(names, 3))
	}
}

// BeginAction begins an action. Each Begin needs an [Session.End].
func (s *Session) BeginAction(name string) {
	s.rec.action = name
	s.beginSpan()
	s.rec.begin(trace.Event{Kind: trace.KindAction, Detail: &trace.Action{Name: name}})
}

// BeginQueue takes the first queue, and begins serving it.
func (s *Session) BeginQueue(queues *PriorityQueue[*Queue]) *Queue {
	q := takeFirst(s, queues)
	if !s.rec.on {
		return q
	}
	e := trace.Event{Kind: trace.KindQueue, Point: trace.PointQueueOrder, Queue: q.Name, Verdicts: unranked[trace.CodeAlone]}
	if next := queues.peek(); next != nil && queues.byChance {
		e.Verdicts = unranked[trace.CodeByChance]
	} else if next != nil {
		e.Verdicts = s.rankQueues(q, next).lead(next.Name)
	}
	s.focus.queue = popped[*Queue]{q, queues}
	s.rec.begin(e)
	return q
}

// BeginTurn takes the first job from the queue, and begins its turn.
func (s *Session) BeginTurn(jobs *PriorityQueue[*Job]) *Job {
	job := takeFirst(s, jobs)
	if !s.rec.on {
		return job
	}
	e := trace.Event{Kind: trace.KindTurn, Point: trace.PointJobOrder, Job: job.Name, Verdicts: unranked[trace.CodeAlone], Detail: new(job.Gang())}
	if next := jobs.peek(); next != nil {
		e.Verdicts = s.rankJobs(job, next).lead(next.Name)
	}
	s.focus.job = popped[*Job]{job, jobs}
	s.rec.begin(e)
	return job
}

// BeginTask takes the first task from the queue, and begins the work on it.
func (s *Session) BeginTask(tasks *PriorityQueue[*Task]) *Task {
	t := takeFirst(s, tasks)
	if !s.rec.on {
		return t
	}
	e := trace.Event{Kind: trace.KindTask, Point: trace.PointTaskOrder, Pod: t.Name, Verdicts: unranked[trace.CodeAlone]}
	e.Detail = &trace.Task{Role: t.Role, Request: t.Pod.Amounts}
	if next := tasks.peek(); next != nil {
		e.Verdicts = s.rankTasks(t, next).lead(next.Name)
	}
	s.focus.task = popped[*Task]{t, tasks}
	s.rec.begin(e)
	return t
}

// End ends what was begun last.
func (s *Session) End() {
	if s.rec.end(); len(s.rec.open) == 0 {
		s.endSpan(len(s.timing.Spans) - 1)
	}
}

// Skip records why the current queue, job or task is passed over.
func (s *Session) Skip(code trace.Code, subject string) { s.rec.skip("", "", "", code, subject) }

// SkipJob records why job gets no turn.
func (s *Session) SkipJob(job *Job, code trace.Code, subject string) {
	s.rec.skip(job.Queue.Name, job.Name, "", code, subject)
}

// SkipTask records why t is not tried.
func (s *Session) SkipTask(t *Task, code trace.Code, subject string) {
	s.rec.skip(t.Job.Queue.Name, t.Job.Name, t.Name, code, subject)
}

func (s *Session) recordStep(step Step) {
	if !s.rec.on {
		return
	}
	t := step.Task
	detail := &trace.Step{Request: t.Pod.Amounts, Share: s.queueShare(t.Job.Queue)}
	if step.For != nil {
		detail.For = step.For.Name
	}
	s.rec.add(trace.Event{Kind: step.Kind, Queue: t.Job.Queue.Name, Job: t.Job.Name, Pod: t.Name, Node: step.Node.Name(), Detail: detail})
}

func (s *Session) recordStatement(kind trace.Kind, steps []Step) {
	if !s.rec.on {
		return
	}
	operations := slices.Grow([]trace.Operation(nil), len(steps))
	for _, step := range steps {
		operations = append(operations, trace.Operation{Kind: step.Kind, Pod: step.Task.Name, Node: step.Node.Name()})
	}
	s.rec.add(trace.Event{Kind: kind, Detail: &trace.Statement{Operations: operations}})
}
