package pane

import (
	"fmt"

	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/report"
)

// Hits lists the stops of breakpoints across sessions.
func Hits(hits []record.HitRow) Rows {
	sessions := func(row int) string { return report.SessionRange(hits[row].First.ID, hits[row].Last.ID) }
	return Rows{
		Len:     len(hits),
		Empty:   "No step of any session meets the terms.",
		Columns: []draw.Column{Column("SESSION"), figure("STEP"), Column("ACTION"), Wrapping("WHY", 20)},
		Key: func(row int) string {
			return fmt.Sprintln(sessions(row), hits[row].Step, hits[row].Action, hits[row].Why)
		},
		Row: func(row int) Row {
			hit, style := &hits[row], draw.Plain
			if hit.Untested {
				style = draw.Warn
			}
			return Row{Cells: []draw.Line{draw.Plain.Text(sessions(row)), draw.Plain.Textf("%d", hit.Step), draw.Dim.Text(hit.Action), style.Text(hit.Why)}}
		},
	}
}
