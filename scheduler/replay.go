package scheduler

import (
	"context"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// Replay is a recorded session set against a re-run of its input, which can be
// paused at any step on which the two agree. So a trace need not hold what only
// a person asks. It is safe for concurrent use.
type Replay struct {
	// Derived is set if another program or release made the record. A pause then
	// gives what this release's plugins make of the same steps.
	Derived bool

	s        *Scheduler
	recorded *trace.Session
	options  session.Options
	// twins holds the re-run's event for each recorded one, or -1. It ends where the two part.
	twins []int32
	// turns holds the Queue, Turn and Task steps of each subject, in order.
	turns map[subject][]int
	// narrowed is set for a capture that leaves out the turns of some jobs, and cutShort for one that ends early.
	narrowed, cutShort bool
	// actions holds the steps that begin one.
	actions []int
}

// DepartedError says that a re-run cannot stand for a record at some step.
type DepartedError struct {
	// Step is the first recorded step that the re-run does not take.
	Step int
}

func (e *DepartedError) Error() string {
	return fmt.Sprintf("a re-run of the session's input does not take its step %d", e.Step+1)
}

// A subject is what an event is about, in terms that every recorder shares.
type subject struct {
	kind                  trace.Kind
	point                 trace.Point
	queue, job, pod, node string
}

func subjectOf(e *trace.Event) subject {
	s := subject{kind: e.Kind, queue: e.Queue, job: e.Job, pod: e.Pod, node: e.Node}
	switch detail := e.Detail.(type) {
	case *trace.Action:
		s.job = detail.Name
	case *trace.Statement:
		s.pod = "" // Backfill's are below a task in our record, and beside it in a capture.
	}
	if e.Kind == trace.KindAsk {
		s.point = e.Point
	}
	return s
}

// moves reports whether a step changes what the plugins see.
func moves(e *trace.Event) bool {
	switch e.Kind {
	case trace.KindAction, trace.KindAdmit, trace.KindAllocate, trace.KindPipeline, trace.KindEvict:
		return true
	case trace.KindDiscard:
		undone, _ := e.Detail.(*trace.Statement)
		return undone != nil && len(undone.Operations) > 0
	}
	return false
}

// Replay runs a record's input again. s must have been prepared from that input.
func (s *Scheduler) Replay(recorded *trace.Session) (*Replay, error) {
	r := &Replay{s: s, recorded: recorded, options: ReplayOptions(recorded).forSession(), turns: map[subject][]int{}}
	captured := slices.ContainsFunc(recorded.Events, marksUnreadable)
	r.Derived = captured || recorded.Recorder != ""
	if captured {
		var err error
		if r.s, err = s.Fork(Following(recorded)); err != nil {
			return nil, err
		}
		r.options.RowLimit = DefaultRowLimit
	}
	for i := range recorded.Events {
		switch e := &recorded.Events[i]; e.Kind {
		case trace.KindQueue, trace.KindTurn, trace.KindTask:
			r.turns[subjectOf(e)] = append(r.turns[subjectOf(e)], i)
		case trace.KindWarning:
			if warning, ok := e.Detail.(*trace.Warning); ok && warning.LeavesOutPart() {
				r.narrowed = r.narrowed || warning.Subject == trace.UnseenOtherJobs
				r.cutShort = r.cutShort || warning.Subject == trace.UnseenRest
			}
		case trace.KindAction:
			r.actions = append(r.actions, i)
		}
	}
	if rerun := r.s.run(r.options).Session; r.narrowed {
		r.twins = pairNarrowed(recorded, rerun)
	} else {
		r.twins = pair(recorded.Events, rerun.Events)
	}
	return r, s.err()
}

// Following returns a capture's input, set to place and evict where the captured
// scheduler did wherever that is open to it: Volcano picks among ties at random.
func Following(captured *trace.Session) cluster.Input {
	in, seen := captured.Input, map[string]bool{}
	in.Follow = nil
	for i := range captured.Events {
		if e := &captured.Events[i]; (e.Kind == trace.KindChoice || e.Kind == trace.KindEvict) && !seen[e.Pod] {
			seen[e.Pod], in.Follow = true, append(in.Follow, cluster.Move{Pod: e.Pod, Node: e.Node, Evicted: e.Kind == trace.KindEvict})
		}
	}
	return in
}

func (s *Scheduler) err() error {
	if s.ctx == nil {
		return nil
	}
	return s.ctx.Err()
}

// pair finds the twin of each recorded event. The steps that move anything must be the same,
// in the same order. Between two of them the state is the same, so the rest pair by their subjects.
func pair(recorded, rerun []trace.Event) []int32 {
	twins := make([]int32, 0, len(recorded))
	unpaired, next := map[subject][]int32{}, 0
	for i := range recorded {
		key := subjectOf(&recorded[i])
		for ; next < len(rerun) && len(unpaired[key]) == 0 && subjectOf(&rerun[next]) != key && !moves(&rerun[next]); next++ {
			other := subjectOf(&rerun[next])
			unpaired[other] = append(unpaired[other], int32(next))
		}
		switch passed := unpaired[key]; {
		case len(passed) > 0:
			twins, unpaired[key] = append(twins, passed[0]), passed[1:]
		case next < len(rerun) && subjectOf(&rerun[next]) == key && moves(&rerun[next]) == moves(&recorded[i]):
			twins = append(twins, int32(next))
			if next++; moves(&recorded[i]) && len(unpaired) > 0 {
				unpaired = map[subject][]int32{}
			}
		case moves(&recorded[i]):
			return twins
		default:
			twins = append(twins, -1)
		}
	}
	return twins
}

// pairNarrowed is pair with the re-run narrowed to the same jobs. What it does for the others cannot be checked.
func pairNarrowed(recorded, rerun *trace.Session) []int32 {
	followed := map[string]bool{"": true}
	for i := range recorded.Events {
		if e := &recorded.Events[i]; e.Kind == trace.KindTurn || e.Kind == trace.KindAdmit {
			followed[e.Job] = true
		}
	}
	var kept []int32
	var events []trace.Event
	for i := 0; i < len(rerun.Events); i++ {
		e := &rerun.Events[i]
		shown := followed[e.Job] || e.Kind == trace.KindEvict
		if e.Kind == trace.KindQueue {
			turns := lists.Filter(rerun.Events[i:rerun.End(i)], func(e trace.Event) bool { return e.Kind == trace.KindTurn })
			shown = len(turns) == 0 || slices.ContainsFunc(turns, func(turn trace.Event) bool { return followed[turn.Job] })
		}
		if shown {
			kept, events = append(kept, int32(i)), append(events, *e)
		} else {
			i = rerun.End(i) - 1
		}
	}
	twins := pair(recorded.Events, events)
	for i, twin := range twins {
		if twin >= 0 {
			twins[i] = kept[twin]
		}
	}
	return twins
}

// WithContext returns a replay whose pauses end with ctx, whatever the context it was made under.
func (r *Replay) WithContext(ctx context.Context) *Replay {
	bound := *r
	bound.s = r.s.WithContext(ctx)
	return &bound
}

// Reaches returns nil if the re-run takes a recorded step too, and else a [*DepartedError].
func (r *Replay) Reaches(step int) error {
	if step >= len(r.twins) || r.twins[step] < 0 {
		return &DepartedError{min(step, len(r.twins))}
	}
	return nil
}

// Visit runs the input again, and calls ask once each of the steps is taken. It
// passes over those that the re-run does not reach. A Pause is valid during the call.
func (r *Replay) Visit(steps []int, ask func(*Pause)) error {
	wanted := map[int]int{}
	for _, step := range steps {
		if r.Reaches(step) == nil {
			wanted[int(r.twins[step])] = step
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	// A pause is deep in an action, which only unwinding can leave at once.
	type finished struct{}
	defer func() {
		if cause := recover(); cause != nil && cause != (finished{}) {
			panic(cause)
		}
	}()
	options := r.options
	options.Watch = func(ssn *session.Session, index int, e *trace.Event) {
		step, found := wanted[index]
		if !found || ssn.Stopped() || subjectOf(e) != subjectOf(&r.recorded.Events[step]) {
			return
		}
		ssn.Unrecorded(func() { ask(&Pause{Step: step, replay: r, ssn: ssn}) })
		if delete(wanted, index); len(wanted) == 0 && r.s.err() == nil {
			panic(finished{})
		}
	}
	ssn := r.s.open(options)
	actions.Run(ssn, nil)
	ssn.Close()
	return r.s.err()
}

// At is [Replay.Visit] for one step, which the re-run must reach.
func (r *Replay) At(step int, ask func(*Pause)) error {
	if err := r.Reaches(step); err != nil {
		return err
	}
	return r.Visit([]int{step}, ask)
}

// ProbeAt pauses where the state is that after a recorded step, for questions that
// leave the session unfit to go on. The opening counts as one step: no plugin answers before its end.
func (r *Replay) ProbeAt(step int, ask func(*Probe)) error {
	if step >= len(r.twins) {
		return &DepartedError{len(r.twins)}
	}
	for step > 0 && r.twins[step] < 0 {
		step--
	}
	if step < r.recorded.End(0) {
		ask(&Probe{proberOf(r.s.open(session.Options{Replay: true}), nil)})
		return r.s.err()
	}
	return r.At(step, func(p *Pause) { ask(&Probe{proberOf(p.ssn, nil)}) })
}
