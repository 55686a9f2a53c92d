package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// WhatIf is what a scenario changes.
type WhatIf struct {
	Source inspect.Source `json:"source"`
	// Changes says what was asked for, each in a clause. Those in Refused were not made.
	Changes []string  `json:"changes"`
	Refused []Refusal `json:"refused,omitempty"`
	// Doubt, if set, says why the cluster might answer otherwise, for any job.
	Doubt string `json:"doubt,omitempty"`
	// Applied says where each workload that was added or changed ends up.
	Applied []Applied `json:"applied,omitempty"`
	// Diff compares the two clusters once they have settled. It is nil if
	// Sessions answers for recorded sessions instead.
	*Diff
	Sessions []Span `json:"sessions,omitempty"`
	// Chances holds the other effects that came up in Draws further simulations.
	Draws   int      `json:"draws,omitempty"`
	Chances []Chance `json:"chances,omitempty"`
	Shares
	// Notes says what else bears on the answer.
	Notes []string `json:"notes,omitempty"`

	// Healthy is set if no change is refused, and the workloads of Applied are
	// known to start or, if there are none, no job is in danger of losing by it.
	Healthy bool `json:"-"`
}

// Span is a run of recorded sessions on which the changes have one effect.
type Span struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
	// Diff is nil if Skipped says why the changes could not be made.
	*Diff
	Skipped string `json:"skipped,omitempty"`
}

// A side is one cluster, as it is or as changed, once it has been played.
type side struct {
	*decisions
	first, last *scheduler.Result
	sessions    int
	settled     bool
}

// play runs a copy of a simulation under a seed, for a number of sessions or, if that is 0, until it settles.
// keep, if set, is given each.
func play(ctx context.Context, start *simulation.Simulation, seed uint64, sessions int, keep func(*trace.Session) error) (*side, error) {
	sim, err := start.Fork(simulation.Seed(seed))
	if err != nil {
		return nil, err
	}
	s := &side{decisions: decisionsOf()}
	var errKeep error
	err = sim.Run(ctx, simulation.Options{Sessions: sessions}, func(result *scheduler.Result) bool {
		s.first, s.last = cmp.Or(s.first, result), result
		s.sessions++
		if s.add(result.Session); keep != nil {
			errKeep = keep(result.Session)
		}
		return errKeep == nil
	})
	s.settled = sessions > 0 || sim.Settled()
	return s, cmp.Or(err, errKeep)
}

// playBoth is play for the cluster as it is, and as changed.
func (s *staging) playBoth(
	ctx context.Context, seed uint64, sessions int, keepBefore, keepAfter func(*trace.Session) error,
) (before, after *side, err error) {
	if before, err = play(ctx, s.unchanged, seed, sessions, keepBefore); err == nil {
		after, err = play(ctx, s.sim, *cmp.Or(s.Seed, &seed), sessions, keepAfter)
	}
	return before, after, err
}

// Settle simulates a cluster as it is and as changed, and compares the ends.
func (s *Scenario) Settle(ctx context.Context, base *scheduler.Scheduler, origin cluster.Origin) (*WhatIf, error) {
	changed, err := s.stage(base, origin)
	if err != nil {
		return nil, err
	}
	a, after, err := changed.settle(ctx, base.Input().Seed, nil, changed.marking(changed.whatIf(s.From), s.Record))
	if err != nil {
		return nil, err
	}
	if err := a.explain(changed, after); err != nil {
		return nil, err
	}
	a.Healthy = a.isHealthy(changed)
	a.withhold(a.Doubt)
	return a, nil
}

// settle plays both sides to their ends, under this seed and others, and returns the changed one's too.
func (s *staging) settle(ctx context.Context, seed uint64, keepBefore, keepAfter func(*trace.Session) error) (*WhatIf, *side, error) {
	before, after, err := s.playBoth(ctx, seed, 0, keepBefore, keepAfter)
	if err != nil {
		return nil, nil, err
	}
	a := &WhatIf{Diff: compare(before.decisions, after.decisions)}
	a.describe(s, before, after)
	a.Doubt = cmp.Or(a.Doubt, s.unmade(before))
	return a, after, a.draw(ctx, s, before, after)
}

// describe fills in all but the jobs.
func (a *WhatIf) describe(changed *staging, before, after *side) {
	a.Changes, a.Refused, a.Shares = changed.words, changed.refused, changed.shares(before.last, after.last)
	a.Doubt = cmp.Or(a.Doubt, changed.doubt())
	a.note(changed.notes...)
	a.note(changed.hints(after.last)...)
	if !before.settled {
		a.note(fmt.Sprintf("As it is, the cluster has not settled after %d sessions.", simulation.MaxSessions))
	}
	if !after.settled {
		a.note(fmt.Sprintf("With the changes, the cluster has not settled after %d sessions.", simulation.MaxSessions))
	}
	for _, result := range []*scheduler.Result{before.last, after.first, after.last} {
		a.noteWarnings(result.Session)
	}
}

func (a *WhatIf) noteWarnings(session *trace.Session) {
	const most = 5
	for i := range session.Events {
		e := &session.Events[i]
		w, warns := e.Detail.(*trace.Warning)
		if warns && w.Code == trace.CodeNotModelled && e.Job == "" {
			a.Doubt = cmp.Or(a.Doubt, w.Subject+" is not modelled")
		}
		switch {
		case !warns || len(a.Notes) >= most:
		case w.Code == trace.CodeNotModelled:
			a.note("Volcano may decide otherwise: " + w.Message + ".")
		default:
			a.note("Warning: " + w.Message + ".")
		}
	}
}

func (a *WhatIf) note(notes ...string) {
	for _, note := range notes {
		a.Notes = lists.AppendNew(a.Notes, note)
	}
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
			span.Diff, err = a.compareOnce(ctx, s, base, recorded.Origin)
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
	for _, span := range a.Sessions {
		span.withhold(a.Doubt)
	}
	return a, nil
}

func (a *WhatIf) compareOnce(ctx context.Context, s *Scenario, base *scheduler.Scheduler, origin cluster.Origin) (*Diff, error) {
	changed, err := s.stage(base, ofThePast(origin))
	if err != nil {
		return nil, err
	}
	before, after, err := changed.playBoth(ctx, base.Input().Seed, 1, nil, nil)
	if err != nil {
		return nil, err
	}
	a.describe(changed, before, after)
	return compare(before.decisions, after.decisions), nil
}

func (a *WhatIf) add(span Span) {
	last := len(a.Sessions) - 1
	if last >= 0 && a.Sessions[last].Skipped == span.Skipped && reflect.DeepEqual(a.Sessions[last].Diff, span.Diff) {
		a.Sessions[last].Last = span.Last
		return
	}
	a.Sessions = append(a.Sessions, span)
}
