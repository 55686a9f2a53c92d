package report

import (
	"fmt"
	"io"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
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
	count := fmt.Sprintf("%d of %s gave the recorded %s when run again.", v.Verified, text.Count(v.Sessions-v.Captured, "session"), compared)
	captured := fmt.Sprintf("a re-run agrees with every captured step in %d of %s.", v.Agreeing, text.Count(v.Captured, "captured session"))
	if v.Captured > 0 && v.Captured == v.Sessions {
		count, captured = captured, ""
	}
	switch {
	case v.OK:
		say("%s every checksum matches, and %s", term.Good("Sound:"), count)
	case v.Unsound():
		say("%s %s", term.Bad("Not sound:"), count)
	default:
		say("%s %s", term.Warn("Not verified:"), count)
	}
	sayOf := func(sessions int, format string) {
		if sessions > 0 {
			say(format, text.Count(sessions, "session"))
		}
	}
	sayOf(v.ByDecisions, "Recorded by another release, so not compared event for event: %s.")
	if v.Skipped {
		say("%s", LaterRelease)
	}
	if v.Captured > 0 && captured != "" {
		say("Besides, %s", captured)
	}
	sayOf(v.Unreadable, "Damaged, or deleted meanwhile: %s.")
	sayOf(int(v.Unrecorded), "Never recorded: %s; trace ls shows the gaps.")
	for _, m := range lists.First(v.Mismatches, maxMismatches) {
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
	for _, d := range lists.First(v.Departures, maxMismatches) {
		fmt.Fprintf(w, "\nSession %d and its re-run first disagree at step %d\n", d.Session, d.Event+1)
		fmt.Fprintln(w, Hang("  captured  ", d.Recorded, term.Width))
		fmt.Fprintln(w, Hang("  re-run    ", d.Rerun, term.Width))
	}
	if len(v.Departures) > 0 {
		fmt.Fprintln(w)
		say("The capture is what the process did. It may run a plugin, a flag or a patch that the re-run lacks. -o json lists every session.")
	}
	writeRuns(w, term, v.Runs, 0)
	Damage(w, term, v.Damage)
}
