package pane

import (
	"cmp"
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// Waiting lists jobs with their root causes.
func Waiting(answers []*inspect.JobAnswer, now time.Time) Rows {
	// A narrow screen would wrap every sentence over many lines, so it gets the blocker. The footer has the rest.
	const roomy = 110
	queue := draw.Column{Title: draw.Dim.Text("QUEUE"), Shrink: 10, From: 100}
	blocker, why := Wrapping("BLOCKER", 20), Wrapping("WHY", 40)
	blocker.Below, why.From = roomy, roomy
	return Rows{
		Len:     len(answers),
		Empty:   "No job is waiting.",
		Columns: []draw.Column{Shrinking("JOB", 24), queue, figure("AGE"), Column("CAUSE"), blocker, why},
		Key: func(row int) string {
			a := answers[row]
			return fmt.Sprint(a.Job, " ", a.Queue, " ", cmp.Or(a.Root(), &inspect.Cause{Code: inspect.Code(a.State)}).Code)
		},
		Row: func(row int) Row { return waitingRow(answers[row], now) },
	}
}

func waitingRow(a *inspect.JobAnswer, now time.Time) Row {
	age := none
	if !a.Since.IsZero() {
		age = text.Age(now.Sub(a.Since))
	}
	cause, why, summary := draw.Good.Text(string(a.State)), a.Verdict, fmt.Sprintf("%s is %s: %s", a.Job, a.State, a.Verdict)
	blocker := none
	if root := a.Root(); root != nil {
		cause, why, summary = draw.Bad.Text(string(root.Code)), root.Headline, root.Summary
		blocker = cmp.Or(root.Blocker, none)
	} else if a.State != inspect.Schedulable {
		cause = draw.Warn.Text(string(a.State))
	}
	return Row{
		Cells:  []draw.Line{draw.Plain.Text(a.Job), draw.Plain.Text(a.Queue), steady(age), cause, steady(blocker), draw.Dim.Text(why)},
		target: Target{Kind: Job, Name: a.Workload.Group, Answer: a}, footer: []string{summary},
	}
}

// Sessions lists a timeline, marking the entry that holds the current session.
func Sessions(t *record.Timeline, current record.Ref) Rows {
	return Rows{
		Len:   len(t.Entries),
		Empty: "No session yet.",
		Columns: []draw.Column{
			Column("SESSION"), Column("TIME"), figure("TOOK"), figure("BINDS"), figure("EVICTIONS"), figure("WAITING"), Shrinking("", 8),
		},
		Key: func(row int) string {
			e := &t.Entries[row]
			return fmt.Sprint(e.First.ID, " ", cmp.Or(e.Note, Clock(e.Summary.Time)))
		},
		Row: func(row int) Row {
			switch e := &t.Entries[row]; {
			case e.Trouble:
				return Row{Cells: []draw.Line{draw.Warn.Text("! " + e.Note)}, footer: []string{e.Note}}
			case e.Note != "":
				return Row{Cells: []draw.Line{draw.Dim.Text(e.Note)}, footer: []string{e.Note}}
			default:
				mark := draw.If(e.Holds(current), draw.Accent.Text(cursorMark))
				return Row{Cells: runCells(e), target: Target{Kind: Session, Session: e.First}, mark: mark}
			}
		},
		marked: true,
	}
}

func runCells(e *record.Entry) []draw.Line {
	s, ids := e.Summary, draw.Plain.Textf("%d", e.First.ID)
	if e.Last != e.First {
		ids = draw.Plain.Textf("%d-%d", e.First.ID, e.Last.ID)
	}
	remarks := draw.Separated(draw.Dim.Text(", "),
		draw.If(s.Failed > 0, draw.Bad.Textf("%d refused", s.Failed)),
		draw.If(s.Synthetic != "", draw.Warn.Text(narrate.Synthetic(s.Synthetic))),
		draw.If(e.Last != e.First, draw.Dim.Textf("%d alike", e.Last.ID-e.First.ID+1)),
		draw.If(s.Abridged, draw.Dim.Text("abridged")),
	)
	tally := func(style draw.Style, n int) draw.Line {
		if n == 0 {
			style = draw.Dim
		}
		return style.Text(count(n))
	}
	return []draw.Line{
		ids, draw.Plain.Text(Clock(s.Time)), draw.Plain.Text(took(s.Duration)),
		tally(draw.Good, s.Binds), tally(draw.Bad, s.Evictions), tally(draw.Warn, s.Waiting), remarks,
	}
}

// Clock writes a session's time, in UTC as Kubernetes does.
func Clock(t time.Time) string { return t.UTC().Format("Jan 2 15:04:05") }

func took(d time.Duration) string {
	switch {
	case d == 0:
		return none
	case d < time.Second:
		return fmt.Sprintf("%.1fms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2fs", d.Seconds())
}
