package session

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// recorder appends events to the call tree.
type recorder struct {
	on     bool
	events []trace.Event
	// open holds the indexes of the events that have begun and not ended.
	open   []int
	action string
	watch  func(index int, e *trace.Event)

	rowsLeft int
	abridged bool

	scratch []trace.Verdict
	// repeated holds each point's last verdicts, since most asks end alike.
	repeated map[trace.Point][]trace.Verdict
	attempts attemptRecorder
}

func (r *recorder) add(e trace.Event) {
	if !r.on {
		return
	}
	e.Depth = uint8(len(r.open))
	if e.Depth > 0 {
		parent := &r.events[r.open[e.Depth-1]]
		e.Queue, e.Job = cmp.Or(e.Queue, parent.Queue), cmp.Or(e.Job, parent.Job)
		e.Pod, e.Node = cmp.Or(e.Pod, parent.Pod), cmp.Or(e.Node, parent.Node)
	}
	if len(r.events) == cap(r.events) {
		// Doubling copies far less than append's gentle growth would.
		r.events = slices.Grow(r.events, len(r.events))
	}
	r.events = append(r.events, e)
	if last := len(r.events) - 1; r.watch != nil {
		r.watch(last, &r.events[last])
	}
}

func (r *recorder) begin(e trace.Event) {
	if r.on {
		r.add(e)
		r.open = append(r.open, len(r.events)-1)
	}
}

func (r *recorder) end() {
	if r.on {
		r.open = r.open[:len(r.open)-1]
	}
}

func (r *recorder) skip(queue, job, pod string, code trace.Code, subject string) {
	if r.on {
		r.add(trace.Event{Kind: trace.KindSkip, Queue: queue, Job: job, Pod: pod, Detail: &trace.Skip{Code: code, Subject: subject}})
	}
}

// spend reports whether the limit leaves room for more rows. Once it does
// not, it never does again: a table's later rows build on its earlier ones.
func (r *recorder) spend(rows int) bool {
	r.rowsLeft -= rows
	r.abridged = r.abridged || r.rowsLeft < 0
	return !r.abridged
}

// ask records a vote, unless no plugin took part.
func (r *recorder) ask(b ballot, permitted bool, verdicts []trace.Verdict) {
	if !r.on || len(verdicts) == 0 {
		return
	}
	if !slices.EqualFunc(verdicts, r.repeated[b.point], sameVerdict) {
		r.repeated[b.point] = slices.Clone(verdicts)
	}
	e := trace.Event{Kind: trace.KindAsk, Point: b.point, Outcome: trace.Reject, Verdicts: r.repeated[b.point]}
	if permitted {
		e.Outcome = trace.Permit
	}
	if b.gang != nil {
		e.Queue, e.Job, e.Detail = b.gang.Queue.Name, b.gang.Name, new(b.gang.Gang())
	}
	r.add(e)
}

func sameVerdict(a, b trace.Verdict) bool {
	return a.Outcome == b.Outcome && a.Code == b.Code && a.Subject == b.Subject && a.Plugin == b.Plugin &&
		slices.Equal(a.Limits, b.Limits)
}
