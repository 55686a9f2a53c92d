package pane

import (
	"cmp"
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/report"
)

// Sessions lists a timeline, marking the entry that holds the current session.
func Sessions(t *record.Timeline, current record.Ref, captions *record.Captions) Rows {
	// What changed comes first. It says what was bound and evicted too, and the footer has the figures.
	const roomy = 120
	figures := []draw.Column{figure("TOOK"), figure("BINDS"), figure("EVICTIONS"), figure("WAITING")}
	for i := range figures {
		figures[i].From = roomy
	}
	dated, undated := Column("TIME"), Column("TIME")
	dated.From, undated.Below = roomy, roomy
	return Rows{
		Len:     len(t.Entries),
		Empty:   "No session yet.",
		Columns: append(append([]draw.Column{Column("SESSION"), dated, undated}, figures...), Wrapping("CHANGE", 8)),
		Key: func(row int) string {
			e := &t.Entries[row]
			return fmt.Sprint(e.First.ID, " ", cmp.Or(e.Note, Clock(e.Summary.Time)))
		},
		Row: func(row int) Row {
			switch e := &t.Entries[row]; {
			case e.Differed != "":
				return differenceRow(e)
			case e.Trouble:
				return Row{Cells: []draw.Line{draw.Warn.Text("! " + e.Note)}, footer: []string{e.Note}}
			case e.Note != "":
				return Row{Cells: []draw.Line{draw.Dim.Text(e.Note)}, footer: []string{e.Note}}
			default:
				caption := draw.Dim.Text("…")
				if words, known := captions.Of(t, e); known {
					caption = draw.Plain.Text(words)
				}
				mark := draw.If(e.Holds(current), draw.Accent.Text(cursorMark))
				return Row{Cells: runCells(e, caption), target: Target{Kind: Session, Session: e.First}, mark: mark, footer: runFigures(e)}
			}
		},
		marked: true, note: Agreements(t.Compared),
	}
}

func runCells(e *record.Entry, caption draw.Line) []draw.Line {
	s, ids := e.Summary, draw.Plain.Text(report.SessionRange(e.First.ID, e.Last.ID))
	remarks := draw.Separated(draw.Dim.Text("; "),
		draw.If(s.Synthetic != "", draw.Warn.Text(narrate.Synthetic(s.Synthetic))),
		caption,
		draw.If(s.Failed > 0, draw.Bad.Textf("%d refused", s.Failed)),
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
		ids, draw.Plain.Text(Clock(s.Time)), draw.Plain.Text(s.Time.UTC().Format(time.TimeOnly)), draw.Plain.Text(took(s.Duration)),
		tally(draw.Good, s.Binds), tally(draw.Bad, s.Evictions), tally(draw.Warn, s.Waiting), remarks,
	}
}

func runFigures(e *record.Entry) []string {
	s := e.Summary
	words := fmt.Sprintf("%s: %s, %s, %s waiting", Clock(s.Time), text.Count(s.Binds, "bind"), text.Count(s.Evictions, "eviction"), text.Count(s.Waiting, "job"))
	if s.Duration > 0 {
		words += ", in " + took(s.Duration)
	}
	return []string{words}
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
