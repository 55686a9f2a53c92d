package pane

import (
	"fmt"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// DifferenceMark stands for a decision on which Volcano and its shadow differed.
const DifferenceMark = "≠"

// differenceRow is the timeline's row for one.
func differenceRow(e *record.Entry) Row {
	return Row{
		Cells: []draw.Line{draw.Warn.Text(e.Note)}, mark: draw.Warn.Text(DifferenceMark), footer: []string{e.Note},
		target: Target{Kind: Session, Session: e.First, Differed: e.Differed},
	}
}

// Agreements counts a shadow's two main verdicts, if it has compared anything.
func Agreements(c trace.Compared) string {
	switch {
	case c.IsZero():
		return ""
	case c.OnlyDiffered():
		return fmt.Sprintf("? agreed, %d differed", c.Differed)
	case c.Partial:
		return fmt.Sprintf("%d+ agreed, %d differed", c.Agreed, c.Differed)
	}
	return fmt.Sprintf("%d agreed, %d differed", c.Agreed, c.Differed)
}
