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
	// WhatIf compares the two ends. It has no job's cause.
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
	b := new(Branch)
	keep := func(sessions *[]*trace.Session, whatIf cluster.WhatIf) func(*trace.Session) error {
		return changed.marking(whatIf, func(s *trace.Session) error {
			*sessions = append(*sessions, s)
			return nil
		})
	}
	b.WhatIf, _, err = changed.settle(ctx, base.Input().Seed, keep(&b.Unchanged, from.Origin.WhatIf), keep(&b.Changed, changed.whatIf(from.ID)))
	if err != nil {
		return nil, err
	}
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

// Twin returns the number of the unchanged session beside a changed one. Both count from 1.
// Once the unchanged run has settled, its last session stands for the rest.
func (b *Branch) Twin(changed uint64) uint64 { return min(changed, uint64(len(b.Unchanged))) }

// Parting returns the number of the first changed session that goes another way than its twin, or 1 if none does.
func (b *Branch) Parting(ctx context.Context) (uint64, error) {
	for i, changed := range b.Changed {
		id := uint64(i + 1)
		steps, err := step.Align(ctx, step.NewTree(b.Unchanged[b.Twin(id)-1]), step.NewTree(changed))
		if err != nil || steps.Count(step.Course) > 0 {
			return id, err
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
