// Package derive holds a capture against a re-run of its input, and fills in
// from the re-run what the capture could not read, wherever the two agree.
package derive

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/step"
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
		steps, err := step.Align(ctx, step.NewTree(captured), step.NewTree(again))
		if err != nil {
			return nil, err
		}
		d := &deriver{captured: captured, again: again, steps: steps}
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
	steps           *step.Alignment

	events []trace.Event
	check  trace.Check
}

// twin returns the re-run's step for a captured one, or -1.
func (d *deriver) twin(i int) int { return d.steps.Twin(step.Before, i) }

// fill goes through the capture. A figure that differs spoils only its own step,
// but once the two go different ways nothing more is compared or derived.
func (d *deriver) fill() []trace.Event {
	rounds := d.sharesAgree()
	parted, departure := d.parting()
	for i, e := range d.captured.Events {
		if i == parted {
			d.note(i, departure)
		} else if i < parted && d.twin(i) >= 0 {
			e = d.complete(i)
		}
		d.events = append(d.events, e)
		if e.Kind != trace.KindPlugin || !rounds || d.twin(i) < 0 {
			continue
		}
		for _, round := range d.again.Events[d.twin(i)+1:] {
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
		if e.Kind == trace.KindQueueState && d.twin(i) >= 0 {
			if agree = account(e) == account(&d.again.Events[d.twin(i)]); !agree {
				break
			}
		}
	}
	return agree
}

// parting returns the captured step at which the two go different ways, or the number of steps if they never do.
func (d *deriver) parting() (int, trace.Departure) {
	pair := d.steps.Next(-1, step.Forward, step.Course)
	if pair < 0 {
		return len(d.captured.Events), trace.Departure{}
	}
	i, theirs := min(d.steps.Near(step.Before, pair), len(d.captured.Events)-1), d.steps.Pairs[pair].Step(step.After)
	departure := trace.Departure{Captured: narrate.Event(d.captured, i)}
	switch {
	case theirs >= 0 && theirs == d.twin(i):
		departure.Rerun, departure.Tie = narrate.Event(d.again, theirs), tied(d.again, theirs, d.captured.Events[i].Node)
	case theirs >= 0:
		departure.Rerun = d.steps.Contrast(pair).After.Text + " comes first"
	case d.twin(i) >= 0:
		departure.Rerun = "it comes in another order"
	default:
		departure.Rerun = "no such step"
	}
	return i, departure
}

// note keeps the first departure, which is at the captured step i, the next to be added.
func (d *deriver) note(i int, departure trace.Departure) {
	if d.check.Departure == nil {
		departure.Event, departure.Tie = len(d.events), departure.Tie || d.steps.ByChance(i)
		d.check.Departure = &departure
	}
}

// complete returns a captured step with what its twin in the re-run adds.
func (d *deriver) complete(i int) trace.Event {
	e, twin := d.captured.Events[i], &d.again.Events[d.twin(i)]
	switch filter, _ := e.Detail.(*trace.Filter); {
	case account(&e) != account(twin):
		d.note(i, trace.Departure{Captured: account(&e), Rerun: account(twin)})
		return e
	case filter != nil && filter.Scope == trace.ScopeSeen:
		ours, theirs := d.captured.Table(i), d.again.Table(d.twin(i))
		parts, alike, differs := partsOf(e.Pod, ours, theirs)
		if differs != nil {
			d.note(i, *differs)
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
