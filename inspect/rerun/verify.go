package rerun

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Verification is what running a trace's sessions again has shown.
type Verification struct {
	Source cluster.Origin `json:"source"`
	// OK is set if nothing is damaged and no session differs.
	OK bool `json:"ok"`
	// Of the Sessions listed, Verified gave the same events, Unreadable are
	// damaged or expired, and Captured are partial captures of a process.
	Sessions   int        `json:"sessions"`
	Verified   int        `json:"verified"`
	Unreadable int        `json:"unreadable"`
	Captured   int        `json:"captured"`
	Mismatches []Mismatch `json:"mismatches"`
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
	if log, ok := h.(interface{ Check() error }); ok {
		if err := log.Check(); err != nil {
			return nil, err
		}
	}
	v := &verifier{Verification: Verification{Source: list.Source, Sessions: len(list.Sessions), Mismatches: []Mismatch{}}}
	v.Runs = list.Runs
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
			v.verify(s)
		}
	}
	for _, n := range list.Notes {
		v.Unrecorded += n.Missing
	}
	v.Damage, v.OK = append([]trace.Damage{}, h.Damage()...), len(v.Mismatches) == 0
	for _, d := range v.Damage {
		v.OK = v.OK && d.Unfinished
	}
	return &v.Verification, nil
}

type verifier struct {
	Verification
	// last is the scheduler that the next is forked from.
	last *scheduler.Scheduler
}

func (v *verifier) rerun(s *trace.Session) error {
	if s.Origin.Kind == cluster.FromProcess { // Only this function can tell a capture that is whole.
		return scheduler.Verify(s)
	}
	prepare := scheduler.Prepare
	if v.last != nil {
		prepare = v.last.Fork
	}
	next, err := prepare(s.Input)
	if err != nil {
		return err
	}
	v.last = next
	return next.Verify(s)
}

func (v *verifier) verify(s *trace.Session) {
	err := v.rerun(s)
	switch {
	case err == nil:
		v.Verified++
		return
	case errors.Is(err, scheduler.ErrNotRepeatable):
		v.Captured++
		return
	}
	m := Mismatch{Session: s.ID, Recorded: describe(s, 0)[0], Rerun: text.Safe(err.Error())}
	if differs, ok := errors.AsType[*scheduler.MismatchError](err); ok {
		m.Event = differs.Event
		m.Recorded, m.Rerun = contrast(describe(differs.Recorded, m.Event), describe(differs.Rerun, m.Event))
	}
	v.Mismatches = append(v.Mismatches, m)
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
