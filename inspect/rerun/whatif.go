package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// WhatIf is what a scenario changes.
type WhatIf struct {
	Source inspect.Source `json:"source"`
	// Changes says what was changed, each in a clause.
	Changes []string `json:"changes"`
	// Diff compares the two clusters once they have settled. It is nil if
	// Sessions answers for recorded sessions instead.
	*Diff
	Sessions []Span `json:"sessions,omitempty"`
	// Notes says what else bears on the answer.
	Notes []string `json:"notes,omitempty"`
}

// Span is a run of recorded sessions on which the changes have one effect.
type Span struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
	// Diff is nil if Skipped says why the changes could not be made.
	*Diff
	Skipped string `json:"skipped,omitempty"`
}

// Settle simulates a cluster as it is and as changed, and compares the ends.
func (s *Scenario) Settle(ctx context.Context, base *scheduler.Scheduler, origin cluster.Origin) (*WhatIf, error) {
	changed, err := s.stage(base)
	if err != nil {
		return nil, err
	}
	a := &WhatIf{Changes: changed.words, Notes: changed.notes}
	before, _, errBefore := a.play(ctx, changed.unchanged, "As it is")
	after, last, errAfter := a.play(ctx, changed.sim, "With the changes")
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	a.Diff = compare(before, after)
	last.Origin = origin
	a.noteOperators(s.Apply)
	return a, a.explain(last, changed)
}

// play runs one side until it settles.
func (a *WhatIf) play(ctx context.Context, sim *simulation.Simulation, side string) (made *decisions, last *trace.Session, err error) {
	made = decisionsOf()
	err = sim.Run(ctx, simulation.Options{}, func(result *scheduler.Result) bool {
		last = result.Session
		made.add(last)
		a.noteUnmodelled(last)
		return true
	})
	if err == nil && !sim.Settled() {
		a.note(fmt.Sprintf("%s, the cluster has not settled after %d sessions.", side, simulation.MaxSessions))
	}
	return made, last, err
}

func (a *WhatIf) noteUnmodelled(session *trace.Session) {
	const most = 5
	for _, w := range warningsOf(session) {
		switch {
		case len(a.Notes) >= most:
		case w.Code == trace.CodeNotModelled:
			a.note("Volcano may decide otherwise: " + w.Message + ".")
		default:
			a.note("Warning: " + w.Message + ".")
		}
	}
}

func (a *WhatIf) note(note string) {
	if !slices.Contains(a.Notes, note) {
		a.Notes = append(a.Notes, note)
	}
}

// noteOperators names the applied objects whose pods no simulation creates.
func (a *WhatIf) noteOperators(applied []cluster.Object) {
	var names []string
	for _, o := range applied {
		if _, unmodelled := o.(*cluster.Owner); unmodelled {
			names = append(names, cluster.KeyOf(o).String())
		}
	}
	if len(names) > 0 {
		const most = 5
		a.note("No controller is simulated for " + text.List(names, most) + ". Only the pods and PodGroups that you apply with it count.")
	}
}

// explain says why each job that differs is left waiting, and names the added
// workloads that came to nothing.
func (a *WhatIf) explain(last *trace.Session, changed *staging) error {
	prepared, err := changed.sim.Scheduler().Fork(last.Input)
	if err != nil {
		return err
	}
	in, err := inspect.New(last, inspect.Options{Scheduler: prepared})
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(in.Waiting(), func(w *workload.Workload) bool { return a.jobOf(w) == nil && !changed.touches(w.Owner) })
	for _, answer := range in.Diagnose(waiting...) {
		switch root, job := answer.Root(), a.jobOf(answer.Workload); {
		case root == nil:
		case job != nil:
			job.Why = root.Headline
		default:
			a.note(fmt.Sprintf("%s waits: %s.", answer.Job, root.Headline))
		}
	}
	for _, job := range a.Jobs {
		pod := last.Input.Cluster.Pods().Named(job.Job)
		if job.PodGroup == "" && pod != nil && pod.Waiting() && !last.Input.Setup.Schedules(pod.Spec.SchedulerName) {
			a.note(fmt.Sprintf("The pods of %s, such as %s, are left waiting, since it is not simulated.", pod.Spec.SchedulerName, job.Job))
			break
		}
	}
	return nil
}

func (a *WhatIf) jobOf(w *workload.Workload) *JobDiff {
	if at := slices.IndexFunc(a.Jobs, func(job JobDiff) bool { return w.Group != "" && job.PodGroup == w.Group }); at >= 0 {
		return &a.Jobs[at]
	}
	return nil
}

func (s *staging) touches(owner cluster.Key) bool {
	return slices.ContainsFunc(s.Apply, func(o cluster.Object) bool { return cluster.KeyOf(o) == owner })
}

// Over runs each of some recorded sessions again, as it was and as changed. A
// session starts from its own recorded input, whatever the changes did to the last.
func (s *Scenario) Over(ctx context.Context, log trace.History, sessions []trace.Summary) (*WhatIf, error) {
	a := &WhatIf{}
	base := new(scheduler.Scheduler)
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
			base, err = base.Fork(recorded.Input)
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

func (a *WhatIf) compareOnce(s *Scenario, base *scheduler.Scheduler) (*Diff, error) {
	changed, err := s.stage(base)
	if err != nil {
		return nil, err
	}
	before, after := changed.unchanged.Step(scheduler.Options{}).Session, changed.sim.Step(scheduler.Options{}).Session
	a.Changes = changed.words
	for _, note := range changed.notes {
		a.note(note)
	}
	a.noteUnmodelled(after)
	return compare(decisionsOf(before), decisionsOf(after)), nil
}

func (a *WhatIf) add(span Span) {
	last := len(a.Sessions) - 1
	if last >= 0 && a.Sessions[last].Skipped == span.Skipped && reflect.DeepEqual(a.Sessions[last].Diff, span.Diff) {
		a.Sessions[last].Last = span.Last
		return
	}
	a.Sessions = append(a.Sessions, span)
}
