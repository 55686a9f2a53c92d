package whatif

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/rerun/decisions"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Answer is what a scenario changes.
type Answer struct {
	Source inspect.Source `json:"source"`
	// Changes says what was changed, each in a clause.
	Changes []string `json:"changes"`
	// Diff compares the two clusters once they have settled. It is nil if
	// Sessions answers for recorded sessions instead.
	*decisions.Diff
	Sessions []Span `json:"sessions,omitempty"`
	// Notes says what else bears on the answer.
	Notes []string `json:"notes,omitempty"`
}

// Span is a run of recorded sessions on which the changes have one effect.
type Span struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
	// Diff is nil if Skipped says why the changes could not be made.
	*decisions.Diff
	Skipped string `json:"skipped,omitempty"`
}

// Settle simulates a cluster as it is and as changed, and compares the ends.
func (s *Scenario) Settle(ctx context.Context, base *scheduler.Scheduler, origin cluster.Origin) (*Answer, error) {
	changed, err := s.stage(base)
	if err != nil {
		return nil, err
	}
	a := &Answer{Changes: changed.words, Notes: changed.notes}
	before, _, errBefore := a.play(ctx, simulation.Start(base), "As it is")
	after, last, errAfter := a.play(ctx, changed.sim, "With the changes")
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	a.Diff = decisions.Compare(before, after)
	last.Origin = origin
	a.noteOperators(s.Apply)
	return a, a.explain(last, changed)
}

func (a *Answer) play(ctx context.Context, sim *simulation.Simulation, side string) (*decisions.Ledger, *trace.Session, error) {
	ledger := decisions.Of()
	for session := 1; ; session++ {
		last := sim.Step(scheduler.Options{}).Session
		ledger.Add(last)
		a.noteUnmodelled(last)
		switch {
		case sim.Settled() || ctx.Err() != nil:
			return ledger, last, ctx.Err()
		case session == simulation.MaxSessions:
			a.Notes = append(a.Notes, fmt.Sprintf("%s, the cluster has not settled after %d sessions.", side, session))
			return ledger, last, nil
		}
	}
}

func (a *Answer) noteUnmodelled(session *trace.Session) {
	const most = 5
	for i := range session.Events {
		w, ok := session.Events[i].Detail.(*trace.Warning)
		if !ok || len(a.Notes) >= most {
			continue
		}
		note := "Warning: " + w.Message + "."
		if w.Code == trace.CodeNotModelled {
			note = "Volcano may decide otherwise: " + w.Message + "."
		}
		a.note(note)
	}
}

func (a *Answer) note(note string) {
	if !slices.Contains(a.Notes, note) {
		a.Notes = append(a.Notes, note)
	}
}

// noteOperators names the applied objects whose pods no simulation creates.
func (a *Answer) noteOperators(applied []cluster.Object) {
	var names []string
	for _, o := range applied {
		if _, unmodelled := o.(*cluster.Owner); unmodelled {
			names = append(names, cluster.KeyOf(o).String())
		}
	}
	if len(names) > 0 {
		const most = 5
		a.Notes = append(a.Notes, fmt.Sprintf("No controller is simulated for %s. Only the pods and PodGroups that you apply with it count.", text.List(names, most)))
	}
}

// explain says why each job that differs is left waiting, and names the added
// workloads that came to nothing.
func (a *Answer) explain(last *trace.Session, changed *staging) error {
	in, err := inspect.New(last, inspect.Options{})
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(in.Waiting(), func(w *inspect.Workload) bool { return a.jobOf(w) == nil && !changed.touches(w.Owner) })
	for _, answer := range in.Diagnose(waiting...) {
		switch root, job := answer.Root(), a.jobOf(answer.Workload); {
		case root == nil:
		case job != nil:
			job.Why = root.Headline
		default:
			a.Notes = append(a.Notes, fmt.Sprintf("%s waits: %s.", answer.Job, root.Headline))
		}
	}
	for _, job := range a.Jobs {
		if pod := last.Input.Cluster.Pods().Named(job.Job); job.PodGroup == "" && pod != nil && pod.Waiting() && !last.Input.Setup.Schedules(pod.Spec.SchedulerName) {
			a.Notes = append(a.Notes, fmt.Sprintf("The pods of %s, such as %s, are left waiting, since it is not simulated.", pod.Spec.SchedulerName, job.Job))
			break
		}
	}
	return nil
}

func (a *Answer) jobOf(w *inspect.Workload) *decisions.Job {
	if at := slices.IndexFunc(a.Jobs, func(job decisions.Job) bool { return w.Group != "" && job.PodGroup == w.Group }); at >= 0 {
		return &a.Jobs[at]
	}
	return nil
}

func (s *staging) touches(owner cluster.Key) bool {
	return slices.ContainsFunc(s.Apply, func(o cluster.Object) bool { return cluster.KeyOf(o) == owner })
}

// Over runs each of some recorded sessions again, as it was and as changed. A
// session starts from its own recorded input, whatever the changes did to the last.
func (s *Scenario) Over(ctx context.Context, log trace.History, sessions []trace.Summary) (*Answer, error) {
	a := &Answer{}
	var base *scheduler.Scheduler
	var missing error
	for i, summary := range sessions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if i > 0 && summary.Repeats && summary.Changed == 0 {
			a.Sessions[len(a.Sessions)-1].Last = summary.ID
			continue
		}
		span := Span{First: summary.ID, Last: summary.ID}
		recorded, err := log.Session(summary.ID)
		if err == nil {
			base, err = prepare(base, recorded.Input)
		}
		if err == nil {
			span.Diff, err = a.compareOnce(s, base)
		}
		switch {
		case errors.Is(err, errNotFound):
			span.Skipped, missing = err.Error(), err
		case err != nil:
			return nil, fmt.Errorf("session %d: %w", summary.ID, err)
		}
		a.add(span)
	}
	if a.Changes == nil {
		return nil, fmt.Errorf("in all %s: %w", text.Count(len(sessions), "session"), missing)
	}
	a.noteOperators(s.Apply)
	return a, nil
}

func prepare(previous *scheduler.Scheduler, in cluster.Input) (*scheduler.Scheduler, error) {
	in.CutOffs = nil // The changed side has none, and the two must be alike.
	if previous == nil {
		return scheduler.Prepare(in)
	}
	return previous.Fork(in)
}

func (a *Answer) compareOnce(s *Scenario, base *scheduler.Scheduler) (*decisions.Diff, error) {
	changed, err := s.stage(base)
	if err != nil {
		return nil, err
	}
	before := simulation.Start(base).Scheduler().Run(scheduler.Options{}).Session
	after := changed.sim.Scheduler().Run(scheduler.Options{}).Session
	a.Changes = changed.words
	for _, note := range changed.notes {
		a.note(note)
	}
	a.noteUnmodelled(after)
	return decisions.Compare(decisions.Of(before), decisions.Of(after)), nil
}

func (a *Answer) add(span Span) {
	if last := len(a.Sessions) - 1; last >= 0 && a.Sessions[last].Skipped == span.Skipped && reflect.DeepEqual(a.Sessions[last].Diff, span.Diff) {
		a.Sessions[last].Last = span.Last
		return
	}
	a.Sessions = append(a.Sessions, span)
}
