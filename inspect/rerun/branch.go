package rerun

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Branch is a session's input, played until it settles: as it was, and as a scenario changes it.
type Branch struct {
	// WhatIf compares the two ends. It has no chances, and no job's cause.
	*WhatIf
	// Unchanged is run here just as Changed is, so that only the scenario can part them.
	Unchanged, Changed []*trace.Session
	// Departure, if set, is where the first unchanged session goes another way than the original.
	Departure *step.Contrast
}

// Branch plays on from a session, whose scheduler is base. A change that would be refused is an error.
func (s *Scenario) Branch(ctx context.Context, from *trace.Session, base *scheduler.Scheduler) (*Branch, error) {
	changed, err := s.stage(base, ofThePast(from.Origin))
	if err != nil {
		return nil, err
	}
	if len(changed.refused) > 0 {
		return nil, errors.New(changed.refused[0].String())
	}
	b := &Branch{WhatIf: &WhatIf{}}
	keep := func(sessions *[]*trace.Session, whatIf cluster.WhatIf) func(*trace.Session) error {
		return changed.marking(whatIf, func(s *trace.Session) error {
			*sessions = append(*sessions, s)
			return nil
		})
	}
	before, after, err := changed.playBoth(ctx, base.Input().Seed, 0,
		keep(&b.Unchanged, from.Origin.WhatIf), keep(&b.Changed, changed.whatIf(from.ID)))
	if err != nil {
		return nil, err
	}
	b.Diff = compare(before.decisions, after.decisions)
	b.describe(changed, before, after)
	b.withhold(b.Doubt)

	record, err := step.Align(ctx, step.NewTree(from), step.NewTree(b.Unchanged[0]))
	if err != nil {
		return nil, err
	}
	if record.Count(step.Course) > 0 {
		b.Departure = new(record.Contrast(record.First()))
	}
	return b, nil
}

// Parting returns the number, from 1, of the first session in which the two runs go different ways, or 1 if they never do.
func (b *Branch) Parting(ctx context.Context) (uint64, error) {
	for i := range min(len(b.Unchanged), len(b.Changed)) {
		steps, err := step.Align(ctx, step.NewTree(b.Unchanged[i]), step.NewTree(b.Changed[i]))
		if err != nil || steps.Count(step.Course) > 0 {
			return uint64(i + 1), err
		}
	}
	return 1, nil
}

// ofThePast returns the origin for a question about a session as it was, whatever has become of the scheduler since.
func ofThePast(origin cluster.Origin) cluster.Origin {
	origin.SchedulerDown = ""
	origin.Doubts = slices.DeleteFunc(slices.Clone(origin.Doubts), func(d cluster.Doubt) bool { return d.Code == cluster.DoubtOutOfDate })
	return origin
}

// whatIf says what the changed side is, if it began at a session of that number. The changes of an earlier what-if come first.
func (s *staging) whatIf(session uint64) cluster.WhatIf {
	w := s.origin.WhatIf
	if len(w.Changes) == 0 {
		w.Session = session
	} else if session > 1 {
		w.Changes = append(slices.Clip(w.Changes), fmt.Sprint("play on to session ", session))
	}
	w.Changes = slices.Concat(w.Changes, s.words)
	for _, r := range s.refused {
		w.Changes = append(w.Changes, fmt.Sprintf("leave out the change to %s, which would be refused", r.Object.Key()))
	}
	return w
}

// marking gives keep, which may be nil, a copy of each session that cannot pass for a record of the cluster.
func (s *staging) marking(whatIf cluster.WhatIf, keep func(*trace.Session) error) func(*trace.Session) error {
	if keep == nil {
		return nil
	}
	return func(session *trace.Session) error {
		marked := *session
		marked.Origin = simulated(s.origin.Rerun(session.Input.Setup))
		marked.Origin.WhatIf = whatIf
		return keep(&marked)
	}
}
