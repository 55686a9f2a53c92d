package rerun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/derive"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Verification is what running a trace's sessions again has shown.
type Verification struct {
	Source cluster.Origin `json:"source"`
	// OK is set if nothing is damaged or skipped, and no session differs.
	OK bool `json:"ok"`
	// Of the Sessions listed, Verified gave the same events, Unreadable are
	// damaged or expired, and Captured are partial captures of a process.
	Sessions   int        `json:"sessions"`
	Verified   int        `json:"verified"`
	Unreadable int        `json:"unreadable"`
	Captured   int        `json:"captured"`
	Mismatches []Mismatch `json:"mismatches"`
	// Agreeing counts those of Captured of which a re-run gives every captured step, ties
	// aside. Departures has the others, which leave the trace sound: its scheduler is another program.
	Agreeing   int        `json:"agreeing"`
	Departures []Mismatch `json:"departures,omitempty"`
	// ByDecisions counts those of Verified that another release recorded, so
	// that only their decisions had to be the same.
	ByDecisions int `json:"byDecisions"`
	// Skipped is set if a later release recorded what this one cannot check.
	Skipped bool `json:"skipped"`
	// Unrecorded counts the sessions that the writer marked as missing.
	Unrecorded uint64         `json:"unrecorded"`
	Damage     []trace.Damage `json:"damage"`
	Runs       []trace.Run    `json:"runs"`
}

// Mismatch is the first event in which a re-run departs from its record.
type Mismatch struct {
	Session uint64 `json:"session"`
	Event   int    `json:"event"`
	// Recorded and Rerun word the event, and the first detail of it that differs.
	Recorded string `json:"recorded"`
	Rerun    string `json:"rerun"`
}

// Verify tests every checksum of h, and runs the listed sessions again. It
// calls progress with the number done before each.
func Verify(ctx context.Context, h trace.History, list *trace.List, progress func(done int)) (*Verification, error) {
	if err := h.Check(); err != nil {
		return nil, err
	}
	v := &Verification{Source: list.Source, Sessions: len(list.Sessions), Mismatches: []Mismatch{}}
	last := new(scheduler.Scheduler)
	for done, summary := range list.Sessions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress(done)
		switch s, err := h.Session(summary.ID); {
		case trace.IsLost(err):
			v.Unreadable++
		case err != nil:
			return nil, err
		default:
			if s, err = derive.Session(ctx, s); err != nil {
				return nil, err
			}
			last, err = repeat(s, last)
			v.count(s, err)
		}
	}
	for _, n := range list.Notes {
		v.Unrecorded += n.Missing
		v.Skipped = v.Skipped || n.Kind == trace.NoteSkipped
	}
	v.Runs, v.Damage = trace.Runs(h.Summaries()), append([]trace.Damage{}, h.Damage()...)
	v.OK = !v.Unsound() && !v.Skipped
	return v, nil
}

// Unsound reports whether a session differs or a part of the trace is damaged.
func (v *Verification) Unsound() bool {
	return len(v.Mismatches) > 0 || slices.ContainsFunc(v.Damage, func(d trace.Damage) bool { return !d.Unfinished })
}

// repeat verifies s on a fork of last, and returns the scheduler to fork next.
func repeat(s *trace.Session, last *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	if err := scheduler.Repeatable(s); err != nil {
		return last, err
	}
	next, err := last.Fork(s.Input)
	if err != nil {
		return last, err
	}
	return next, next.Verify(s)
}

func (v *Verification) count(s *trace.Session, err error) {
	switch differs, isMismatch := errors.AsType[*scheduler.MismatchError](err); {
	case err == nil:
		v.Verified++
		v.ByDecisions += lists.OneIf(s.Recorder != "")
	case errors.Is(err, scheduler.ErrNotRepeatable):
		v.countCapture(s)
	case errors.Is(err, scheduler.ErrSkipped):
		v.Skipped = true
	case isMismatch:
		recorded, rerun := contrast(describe(s, differs.Event), describe(differs.Rerun, differs.RerunEvent))
		v.Mismatches = append(v.Mismatches, Mismatch{s.ID, differs.Event, recorded, rerun})
	default:
		v.Mismatches = append(v.Mismatches, Mismatch{Session: s.ID, Recorded: describe(s, 0)[0], Rerun: text.Safe(err.Error())})
	}
}

func (v *Verification) countCapture(s *trace.Session) {
	switch v.Captured++; {
	case s.Check == nil:
	case s.Check.Failure != "":
		v.Departures = append(v.Departures, Mismatch{Session: s.ID, Recorded: describe(s, 0)[0], Rerun: text.Safe(s.Check.Failure)})
	case s.Check.Departure == nil || s.Check.Departure.Tie:
		v.Agreeing++
	default:
		v.Departures = append(v.Departures, Mismatch{s.ID, s.Check.Departure.Event, s.Check.Departure.Captured, s.Check.Departure.Rerun})
	}
}

// describe returns all that can be said of event i, its own line first.
func describe(s *trace.Session, i int) []string {
	if i >= len(s.Events) {
		return []string{"the session has ended"}
	}
	lines := append([]string{narrate.Event(s, i)}, narrate.Detail(s, i)...)
	if table := s.Table(i); table != nil {
		for _, row := range table.Rows {
			lines = append(lines, text.Safe(row.Node)+" "+narrate.Fit(row))
			for column, score := range row.Scores {
				lines = append(lines, text.Safe(fmt.Sprintf("%s scores %v by %s", row.Node, score, table.Scorers[column])))
			}
		}
	}
	return lines
}

// contrast words two descriptions of an event so that their difference shows.
func contrast(a, b []string) (string, string) {
	if a[0] != b[0] {
		return a[0], b[0]
	}
	for i := 1; i < min(len(a), len(b)); i++ {
		if a[i] != b[i] {
			return a[0] + "; " + strings.TrimSpace(a[i]), b[0] + "; " + strings.TrimSpace(b[i])
		}
	}
	return a[0], "the same, but for a detail that trace export shows"
}
