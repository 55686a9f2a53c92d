// Package derive holds a capture against a re-run of its input, and fills in
// from the re-run what the capture could not read, wherever the two agree.
package derive

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Session returns a capture with its [trace.Check] and its derived parts. Any
// other session is returned as it is. The only error is that of ctx.
func Session(ctx context.Context, captured *trace.Session) (*trace.Session, error) {
	if !isCapture(captured) {
		return captured, nil
	}
	s, in := new(*captured), captured.Input
	if lacks(captured, trace.UnseenParts) { // Stock Volcano picks among ties at random.
		in = scheduler.Following(captured)
	}
	prepared, err := scheduler.Prepare(in)
	if err != nil {
		s.Check = &trace.Check{Failure: err.Error()}
	} else {
		again := prepared.WithContext(ctx).Run(scheduler.Options{Replay: true, RowLimit: -1}).Session
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d := newDeriver(captured, again)
		s.Events, s.Check = d.fill(), &d.check
	}
	if !s.Check.Agrees() {
		s.Origin.Warn(cluster.WarnDiffers, narrate.Check(s.Check))
	}
	return s, nil
}

func isCapture(s *trace.Session) bool {
	return s.Check == nil && len(s.Skipped) == 0 && lacks(s, "")
}

// lacks reports whether a session's opening says that the subject, or with "" anything, was not captured.
func lacks(s *trace.Session, subject string) bool {
	return len(s.Events) > 0 && slices.ContainsFunc(s.Events[:s.End(0)], func(e trace.Event) bool {
		w, warns := e.Detail.(*trace.Warning)
		return warns && w.Code == trace.CodeUnreadable && (subject == "" || w.Subject == subject)
	})
}

type deriver struct {
	captured, again *trace.Session
	twins           []int
	// followed holds the jobs whose steps were captured, and is nil if all were.
	followed map[string]bool
	// due holds the re-run's moves of those jobs that the capture has yet to make.
	due []int
	// byChance is set once Volcano has taken jobs in another order, where that is a map's.
	byChance, parted bool
	action           string

	events []trace.Event
	check  trace.Check
}

func newDeriver(captured, again *trace.Session) *deriver {
	topics := topicsOf(again)
	d := &deriver{captured: captured, again: again, twins: twinsOf(topicsOf(captured), topics)}
	if lacks(captured, trace.UnseenOtherJobs) {
		// It also has part of the turn of whoever evicts its job, but no task or status.
		d.followed = map[string]bool{}
		for _, e := range captured.Events {
			if e.Kind == trace.KindTask || e.Kind == trace.KindAdmit || e.Kind == trace.KindJobStatus {
				d.followed[e.Job] = true
			}
		}
	}
	for i := range again.Events {
		if e := &again.Events[i]; moves(e) && topics[i] != (topic{}) && d.follows(e.Job) {
			d.due = append(d.due, i)
		}
	}
	return d
}

func (d *deriver) follows(job string) bool { return d.followed == nil || d.followed[job] }

// fill goes through the capture. A figure that differs spoils only its own step,
// but once the two go different ways nothing more is compared or derived.
func (d *deriver) fill() []trace.Event {
	rounds := d.sharesAgree()
	for i, e := range d.captured.Events {
		if action, ok := e.Detail.(*trace.Action); ok {
			d.action = action.Name
		}
		if !d.parted && d.judge(i) {
			e = d.complete(i)
		}
		d.events = append(d.events, e)
		if e.Kind != trace.KindPlugin || !rounds || d.twins[i] < 0 {
			continue
		}
		for _, round := range d.again.Events[d.twins[i]+1:] {
			if round.Derived = true; round.Kind != trace.KindShareRound {
				break
			}
			d.events = append(d.events, round)
		}
	}
	d.reword()
	return d.events
}

// sharesAgree reports whether every queue that was captured opens with the re-run's share.
func (d *deriver) sharesAgree() (agree bool) {
	for i, e := range d.captured.Children(0) {
		if e.Kind == trace.KindShareRound {
			return false
		}
		if e.Kind == trace.KindQueueState && d.twins[i] >= 0 {
			if agree = account(e) == account(&d.again.Events[d.twins[i]]); !agree {
				break
			}
		}
	}
	return agree
}

// judge reports whether the re-run takes step i too, and notes where the two part.
func (d *deriver) judge(i int) bool {
	e, twin := &d.captured.Events[i], d.twins[i]
	if e.Job != "" && !d.follows(e.Job) {
		return false
	}
	// Whatever the re-run did before a move, or before an action, the capture must have done.
	skips := (moves(e) || e.Depth == 0) && len(d.due) > 0 && d.due[0] < twin
	if skips && moves(e) && d.withinJob(i) {
		d.byChance, skips = true, false
	}
	switch {
	case skips:
		d.part(i, narrate.Event(d.again, d.due[0])+" comes first", false)
	case twin < 0 && (moves(e) || e.Kind == trace.KindEvict):
		d.part(i, "no such step", false)
	case twin < 0:
	case !sameCourse(e, &d.again.Events[twin]):
		d.part(i, narrate.Event(d.again, twin), tied(d.again, twin, e.Node))
	default:
		if moves(e) {
			d.due = slices.DeleteFunc(d.due, func(at int) bool { return at == twin })
		}
		return true
	}
	return false
}

// withinJob reports whether preempt places a pod at no other job's cost. It ends by
// taking the jobs for that in the order of a map (actions/preempt/preempt.go, Execute).
func (d *deriver) withinJob(move int) bool {
	job := d.captured.Events[move].Job
	return d.action == "preempt" && !slices.ContainsFunc(d.captured.Events[max(d.captured.Parent(move), 0):move], func(e trace.Event) bool {
		return e.Kind == trace.KindEvict && e.Job != job
	})
}

func (d *deriver) part(i int, rerun string, tie bool) {
	d.parted = true
	d.note(trace.Departure{Captured: narrate.Event(d.captured, i), Rerun: rerun, Tie: tie})
}

// note keeps the first departure, which is at the next step to be added.
func (d *deriver) note(departure trace.Departure) {
	if d.check.Departure == nil {
		departure.Event, departure.Tie = len(d.events), departure.Tie || d.byChance
		d.check.Departure = &departure
	}
}

// complete returns a captured step with what its twin in the re-run adds.
func (d *deriver) complete(i int) trace.Event {
	e, twin := d.captured.Events[i], &d.again.Events[d.twins[i]]
	switch filter, _ := e.Detail.(*trace.Filter); {
	case account(&e) != account(twin):
		d.note(trace.Departure{Captured: account(&e), Rerun: account(twin)})
		return e
	case filter != nil && filter.Scope == trace.ScopeSeen:
		ours, theirs := d.captured.Table(i), d.again.Table(d.twins[i])
		parts, alike, differs := partsOf(e.Pod, ours, theirs)
		if differs != nil {
			d.note(*differs)
			return e
		}
		if alike && ours.TotalOnly() {
			whole := *filter
			whole.Scorers, whole.Rows.Scores = theirs.Scorers, parts
			e.Detail, e.Derived = &whole, true
		}
	case (e.Kind == trace.KindQueue || e.Kind == trace.KindTurn || e.Kind == trace.KindTask) && e.Verdicts == nil && twin.Verdicts != nil:
		e.Point, e.Verdicts, e.Derived = twin.Point, twin.Verdicts, true
	}
	d.check.Compared++
	return e
}

// reword takes back the warning that the parts are missing.
func (d *deriver) reword() {
	if !slices.ContainsFunc(d.events, func(e trace.Event) bool { return e.Derived }) {
		return
	}
	for i, e := range d.events {
		if w, warns := e.Detail.(*trace.Warning); warns && w.Code == trace.CodeUnreadable && w.Subject == trace.UnseenParts {
			d.events[i].Detail = &trace.Warning{Code: w.Code, Subject: w.Subject, Message: "the parts of scores, the rounds of shares " +
				"and what put a step first were not captured; where a re-run agrees, they are derived from it"}
		}
	}
}
