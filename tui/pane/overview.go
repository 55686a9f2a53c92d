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
	return Rows{
		Len:   len(answers),
		Empty: "No job is waiting.",
		Columns: []draw.Column{
			Shrinking("JOB", 24), from(100, Shrinking("QUEUE", 10)), figure("AGE"), Column("CAUSE"), Shrinking("WHY", 12),
		},
		Cells: func(row int) []draw.Line {
			a := answers[row]
			age, cause, why := none, draw.Good.Text(string(a.State)), a.Verdict
			if !a.Since.IsZero() {
				age = text.Age(now.Sub(a.Since))
			}
			if root := a.Root(); root != nil {
				cause, why = draw.Bad.Text(string(root.Code)), root.Headline
			} else if a.State != inspect.Schedulable {
				cause = draw.Warn.Text(string(a.State))
			}
			return []draw.Line{draw.Plain.Text(a.Job), draw.Plain.Text(a.Queue), value(age, age), cause, draw.Dim.Text(why)}
		},
		Key: func(row int) string {
			a := answers[row]
			return fmt.Sprint(a.Job, " ", a.Queue, " ", cmp.Or(a.Root(), &inspect.Cause{Code: inspect.Code(a.State)}).Code)
		},
		Target: func(row int) Target {
			return Target{Kind: Job, Name: answers[row].Workload.Group, Answer: answers[row]}
		},
		Footer: func(row int) []string {
			a := answers[row]
			if root := a.Root(); root != nil {
				return []string{root.Summary}
			}
			return []string{fmt.Sprintf("%s is %s: %s", a.Job, a.State, a.Verdict)}
		},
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
		Cells: func(row int) []draw.Line { return sessionCells(&t.Entries[row]) },
		Key: func(row int) string {
			e := &t.Entries[row]
			return fmt.Sprint(e.First.ID, " ", cmp.Or(e.Note, Clock(e.Summary.Time)))
		},
		Target: func(row int) Target {
			if e := &t.Entries[row]; e.Note == "" {
				return Target{Kind: Session, Session: e.First}
			}
			return Target{}
		},
		Mark: func(row int) draw.Line {
			if t.Entries[row].Holds(current) {
				return draw.Accent.Text(cursorMark)
			}
			return nil
		},
		Footer: func(row int) []string {
			if note := t.Entries[row].Note; note != "" {
				return []string{note}
			}
			return nil
		},
	}
}

func sessionCells(e *record.Entry) []draw.Line {
	switch {
	case e.Trouble:
		return []draw.Line{draw.Warn.Text("! " + e.Note)}
	case e.Note != "":
		return []draw.Line{draw.Dim.Text(e.Note)}
	}
	s, ids := e.Summary, draw.Plain.Textf("%d", e.First.ID)
	var alike, refused, abridged, synthetic draw.Line
	if s.Synthetic != "" {
		synthetic = draw.Warn.Text(narrate.Synthetic(s.Synthetic))
	}
	if e.Last != e.First {
		ids, alike = draw.Plain.Textf("%d-%d", e.First.ID, e.Last.ID), draw.Dim.Textf("%d alike", e.Last.ID-e.First.ID+1)
	}
	if s.Failed > 0 {
		refused = draw.Bad.Textf("%d refused", s.Failed)
	}
	if s.Abridged {
		abridged = draw.Dim.Text("abridged")
	}
	tally := func(style draw.Style, n int) draw.Line {
		if n == 0 {
			style = draw.Dim
		}
		return style.Text(count(n))
	}
	return []draw.Line{
		ids, draw.Plain.Text(Clock(s.Time)), draw.Plain.Text(took(s.Duration)),
		tally(draw.Good, s.Binds), tally(draw.Bad, s.Evictions), tally(draw.Warn, s.Waiting),
		draw.Separated(draw.Dim.Text(", "), refused, synthetic, alike, abridged),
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
