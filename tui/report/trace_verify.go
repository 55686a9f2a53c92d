package report

import (
	"fmt"
	"io"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
)

// LaterRelease warns of an answer from a trace that was read only in part.
const LaterRelease = "A later release recorded more than this one reads, and that part was skipped. Upgrade vcdebug."

// maxMismatches bounds those that the text lists.
const maxMismatches = 5

// Verification writes the verdict, then each difference and all damage.
func Verification(w io.Writer, term Terminal, v *rerun.Verification) {
	term = term.Wrapping()
	say := func(format string, args ...any) {
		fmt.Fprintln(w, Hang("", fmt.Sprintf(format, args...), term.Width))
	}
	compared := "events"
	if v.ByDecisions > 0 {
		compared = "decisions"
	}
	count := fmt.Sprintf("%d of %s gave the recorded %s when run again.", v.Verified, text.Count(v.Sessions, "session"), compared)
	switch {
	case v.OK:
		say("%s every checksum matches, and %s", term.Good("Sound:"), count)
	case v.Unsound():
		say("%s %s", term.Bad("Not sound:"), count)
	default:
		say("%s %s", term.Warn("Not verified:"), count)
	}
	if v.ByDecisions > 0 {
		say("Recorded by another release, so not compared event for event: %s.", text.Count(v.ByDecisions, "session"))
	}
	if v.Skipped {
		say("%s", LaterRelease)
	}
	if v.Captured > 0 {
		say("Not run again, being captured only in part: %s.", text.Count(v.Captured, "session"))
	}
	if v.Unreadable > 0 {
		say("Damaged, or deleted meanwhile: %s.", text.Count(v.Unreadable, "session"))
	}
	if v.Unrecorded > 0 {
		say("Never recorded: %s; trace ls shows the gaps.", text.Count(int64(v.Unrecorded), "session"))
	}
	for _, m := range v.Mismatches[:min(len(v.Mismatches), maxMismatches)] {
		fmt.Fprintf(w, "\nSession %d differs from event %d on\n", m.Session, m.Event)
		fmt.Fprintln(w, Hang("  recorded  ", m.Recorded, term.Width))
		fmt.Fprintln(w, Hang("  re-run    ", m.Rerun, term.Width))
	}
	if len(v.Mismatches) > 0 {
		fmt.Fprintln(w)
		if more := len(v.Mismatches) - maxMismatches; more > 0 {
			say("-o json lists %s that differ.", text.Count(more, "more session"))
		}
		say("Another release may decide otherwise. If this one wrote the trace, it is a bug: please report it.")
	}
	writeRuns(w, term, v.Runs)
	Damage(w, term, v.Damage)
}
