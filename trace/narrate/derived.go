package narrate

import (
	"fmt"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// DerivedParts is what a table says whose parts are a re-run's.
const DerivedParts = "the totals were captured; their parts are derived from a re-run that gives the same totals"

// Check says in a sentence how a capture compares with a re-run of its input.
func Check(c *trace.Check) string {
	switch d := c.Departure; {
	case c.Failure != "":
		return "The capture's input cannot be run again, so nothing is derived: " + text.Safe(c.Failure) + "."
	case d == nil:
		return "A re-run agrees with every captured step."
	case d.Tie:
		return fmt.Sprintf("At step %d a re-run parts from the capture by chance, so the steps from there on may lack their parts.", d.Event+1)
	default:
		return fmt.Sprintf("A re-run first disagrees at step %d. Captured: %s. Re-run: %s.", d.Event+1, d.Captured, d.Rerun)
	}
}

// derivedLines says what of event i was not captured, and whether a re-run departs there.
func derivedLines(s *trace.Session, i int) (lines []string) {
	switch e := &s.Events[i]; {
	case s.Check == nil:
	case e.Kind == trace.KindScore || e.Kind == trace.KindChoice:
		if filter := FilterOf(s, i); filter >= 0 && s.Events[filter].Derived {
			lines = append(lines, "the parts of the scores are derived from a re-run")
		}
	case !e.Derived:
	case e.Kind == trace.KindFilter:
		lines = append(lines, DerivedParts)
	case e.Kind == trace.KindShareRound:
		lines = append(lines, "the round is derived from a re-run that gives the captured shares")
	default:
		lines = append(lines, "what put it first is derived from a re-run")
	}
	if departsAt(s, i) {
		lines = append(lines, "captured: "+s.Check.Departure.Captured, "re-run: "+s.Check.Departure.Rerun)
	}
	return lines
}

func departsAt(s *trace.Session, i int) bool {
	return s.Check != nil && s.Check.Departure != nil && s.Check.Departure.Event == i && !s.Check.Departure.Tie
}
