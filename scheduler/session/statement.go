package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// Step is one operation on a task.
type Step struct {
	// Kind is KindAllocate, KindPipeline or KindEvict.
	Kind        trace.Kind
	Task        *Task
	Node        *Node
	Reservation Reservation
	// For is the task that an eviction makes room for, in Action.
	For    *Task
	Action string
}

// Statement is a list of steps that stand or fall together. Each takes effect
// on the session at once, so that the next one sees it.
type Statement struct {
	s     *Session
	steps []Step
	// marks has one for each task that a [Placer] tried, placed or not.
	marks []mark
}

// A mark is what a task and its role bore before a try.
type mark struct {
	task      *Task
	lastTry   lastTry
	roleUnfit bool
}

// NewStatement begins a statement.
func (s *Session) NewStatement() *Statement { return &Statement{s: s} }

// Resume takes on the allocations that earlier statements of job left held.
func (st *Statement) Resume(job *Job) {
	if int(job.Counts.By[taskstatus.Allocated]) <= len(st.steps) {
		return
	}
	var held []Step
	for _, t := range job.Tasks(func(t *Task) bool { return t.Status == taskstatus.Allocated }) {
		if !slices.ContainsFunc(st.steps, func(step Step) bool { return step.Task == t }) {
			held = append(held, t.Tried)
		}
	}
	st.steps = append(held, st.steps...)
}

// Steps returns the steps that stand. They are valid until the next is taken.
func (st *Statement) Steps() []Step { return st.steps }

// Allocate gives t room on n if its table says that it fits there now, and
// pipelines it there if not.
func (st *Statement) Allocate(table *Table, t *Task, n *Node) {
	table.catchUp()
	if table.fitsNow(n) {
		t.Breaks, t.allocatedOn = table.breach(n), n
		st.place(trace.KindAllocate, t, n)
	} else {
		st.Pipeline(t, n)
	}
}

// Pipeline promises t room that is being freed on n.
func (st *Statement) Pipeline(t *Task, n *Node) { st.place(trace.KindPipeline, t, n) }

func (st *Statement) place(kind trace.Kind, t *Task, n *Node) {
	t.Tried = Step{Kind: kind, Task: t, Node: n}
	// Volcano reserves on the node that the pod's spec names, which only an allocation
	// writes, and no discard takes back (plugins/predicates/predicates.go, runReservePlugins).
	if p := st.s.Profile; kind == trace.KindPipeline && !p.SoundRules {
		if n = t.allocatedOn; p.VolumesAfterChoice {
			n = nil
		}
	}
	for _, m := range st.s.plugins.reservers {
		if n != nil {
			m.impl.Reserve(t, n, &t.Tried.Reservation)
		}
	}
	st.take(t.Tried)
}

// Evict has victim leave n to make room for claimant.
func (st *Statement) Evict(victim *Task, n *Node, claimant *Task) {
	st.take(Step{Kind: trace.KindEvict, Task: victim, Node: n, For: claimant, Action: st.s.rec.action})
}

func (st *Statement) take(step Step) {
	st.steps = append(st.steps, step)
	st.s.apply(step, forward)
	st.s.recordStep(step)
}

// Commit sends the binds and the evictions.
func (st *Statement) Commit() {
	if st.s.crashedIn != "" {
		st.Discard()
		return
	}
	for _, step := range st.steps {
		switch step.Kind {
		case trace.KindAllocate:
			step.Task.setStatus(taskstatus.Binding)
			st.s.Bound = append(st.s.Bound, step.Task)
			st.s.warnOfBreach(step.Task)
		case trace.KindEvict:
			st.s.Evicted = append(st.s.Evicted, step)
		}
	}
	if len(st.steps) > 0 {
		st.s.recordStatement(trace.KindCommit, st.steps)
	}
	st.settled()
}

// Hold leaves job's steps standing for this session, and sends nothing.
func (st *Statement) Hold(job *Job) {
	st.s.SetHeld(job, true)
	st.s.recordStatement(trace.KindHold, st.steps)
	st.settled()
}

// Discard undoes the steps, and keeps the failures for later actions and for the result.
func (st *Statement) Discard() { st.discard(abandoned) }

func (st *Statement) discard(how direction) {
	steps := st.steps
	st.back(0, how)
	st.s.recordStatement(trace.KindDiscard, steps)
	st.settled()
}

// Undo is Discard that leaves no mark, not even the failures of a [Placer]'s tries. It does
// nothing once the statement is settled, so it can be deferred. Events stay unless
// the tries were [Session.Unrecorded], and scripts that ran keep their cut-offs.
func (st *Statement) Undo() {
	if len(st.steps)+len(st.marks) == 0 {
		return
	}
	for _, m := range slices.Backward(st.marks) {
		m.task.lastTry = m.lastTry
		if !m.roleUnfit {
			delete(m.task.Job.unfit, m.task.Role)
		}
	}
	st.discard(undone)
}

func (st *Statement) settled() { st.steps, st.marks = st.steps[:0], st.marks[:0] }

// UndoTo undoes, unrecorded and without a mark, all but the first n steps.
func (st *Statement) UndoTo(n int) { st.back(n, undone) }

// AbandonTo is UndoTo as Volcano does it, which can mislead the node rules; see [Session.KeepView].
func (st *Statement) AbandonTo(n int) { st.back(n, abandoned) }

func (st *Statement) back(n int, how direction) {
	for _, step := range slices.Backward(st.steps[n:]) {
		st.s.apply(step, how)
	}
	st.steps = st.steps[:n]
}

// Unpipeline takes back the room that was promised to t.
func (s *Session) Unpipeline(t *Task) {
	s.apply(t.Tried, abandoned)
	s.recordStatement(trace.KindDiscard, []Step{t.Tried})
}

// A direction says whether a step is made, or how it is taken back.
type direction uint8

const (
	forward direction = iota
	undone
	abandoned
)

func (s *Session) apply(step Step, how direction) {
	t, n := step.Task, step.Node
	change, status := Change{Task: t, Node: n, Sign: 1}, taskstatus.Allocated
	if how != forward {
		change.Sign = -1
	}
	switch step.Kind {
	case trace.KindEvict:
		change.Sign, status = -change.Sign, taskstatus.Releasing
	case trace.KindPipeline:
		status = taskstatus.Pipelined
	case trace.KindAllocate:
		change.firmSign = change.Sign
	}
	if t.Node = n; how != forward {
		n.arrivals, t.Node, status = slices.DeleteFunc(n.arrivals, func(other *Task) bool { return other == t }), nil, t.Pod.Initial
	} else if step.Kind != trace.KindEvict {
		n.arrivals = append(n.arrivals, t)
	}
	t.setStatus(status)
	change.seenSign = s.see(step, how)

	sign, seen := float64(change.Sign), float64(change.seenSign)
	for d, amount := range t.Pod.Request {
		n.Future[d] -= sign * amount
		n.Present[d] += seen * t.Pod.Resident.Request[d]
		t.Job.Share[d] += sign * amount
		if step.Kind == trace.KindAllocate {
			n.Idle[d] -= sign * amount
		}
	}
	n.NonZeroRequested.Add(t.Pod.Resident.NonZero, seen)

	s.state ^= scramble(scramble(t.serial+1) + uint64(n.ID)<<8 + uint64(step.Kind) + step.Reservation.hash())
	s.announce(change)
	if !step.Reservation.empty() {
		for _, m := range s.plugins.reservers {
			m.impl.Reserved(change, step.Reservation)
		}
	}
	for _, m := range s.plugins.observers {
		m.impl.Observe(change)
	}
}
