package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/report"
)

func targetName(target probe.Target) string {
	return fmt.Sprintf("%s (process %d)", strings.TrimSpace(target.Program+" "+target.Version), target.PID)
}

// paragraphs writes wrapped text, each paragraph hanging from a prefix.
func paragraphs(w io.Writer) (say func(prefix, format string, args ...any)) {
	width := report.TerminalOf(w).Width
	return func(prefix, format string, args ...any) {
		fmt.Fprintln(w, report.Hang(prefix, text.Safe(fmt.Sprintf(format, args...)), width))
	}
}

const bullet = "  - "

// writeRisk says what attaching does to the target.
func (o *processOptions) writeRisk(w io.Writer, target probe.Target) {
	say, budget := paragraphs(w), o.budget
	say("", "This has the kernel put probes into %s.", targetName(target))
	if o.until != "" {
		say(bullet, "It stops briefly in each session, and is let go after %s of pauses in a minute, %s in one session, or %s.",
			budget.Pause, text.Count(budget.Hits, "hit"), budget.Timeout)
	} else {
		say(bullet, "It stops briefly at each hit, and is let go after %s of pauses, %s or %s.",
			budget.Pause, text.Count(budget.Hits, "hit"), budget.Timeout)
	}
	if target.RenewDeadline > 0 {
		say(bullet, "As leader, it exits if it cannot renew its lease for %s, so it is let go after %s of pauses in that time.",
			target.RenewDeadline, target.SafePause())
	}
	say(bullet, "However this command ends, the kernel takes the probes out and it runs on.")
	if target.Version == "" && target.Series != "" {
		say(bullet, "The binary names no version. It has every function and field that the probes for %sx need.", target.Series)
	}
	fmt.Fprintln(w)
}

// writeCapture says what was captured, at what cost, and how it compares.
func (o *processOptions) writeCapture(w io.Writer, c *capture.Capture) {
	say, warning, seen := paragraphs(w), report.TerminalOf(w).Warn("Warning:")+" ", text.Count(c.Whole, "session")
	if len(c.Sessions) > c.Whole && c.Whole > 0 {
		seen += " and part of another"
	} else if len(c.Sessions) > c.Whole {
		seen = "part of a session"
	}
	if c.Seen == nil {
		say("", "Captured %s of %s.", seen, targetName(c.Target))
	} else {
		say("", "Saw %s. Captured %s of %s.", o.seenWords(*c.Seen), seen, targetName(c.Target))
	}
	say("", "%s", captureCost(c))
	if c.Ending != probe.Complete {
		say(warning, "%s", earlyEnding(c))
	}
	if len(c.Sessions) > 0 {
		warnings := c.Sessions[0].Origin.Warnings
		if at := slices.Index(warnings.WarningCodes, cluster.WarnNoSuchJob); at >= 0 {
			say(warning, "%s", warnings.WarningTexts[at])
		}
	}
	if c.Comparison != nil {
		fmt.Fprintln(w)
		writeComparison(w, c.Comparison)
	}
}

// writeFindings says where the first session meets the terms, and how each
// compares with a re-run. It returns that step, counted from 1, or 0.
func (o *processOptions) writeFindings(w io.Writer, history trace.History) (hit int) {
	const shown = 5
	say, checked, differing := paragraphs(w), 0, 0
	for i, summary := range history.Summaries() {
		s, err := history.Session(summary.ID)
		if err != nil {
			break
		}
		if i == 0 && o.until != "" {
			if at, _ := firstHit(o.terms, s); at >= 0 { // The tracer has reported any error.
				hit = at + 1
				fmt.Fprintln(w)
				say("", "Step %d of session %d meets the terms: %s", hit, s.ID, narrate.Event(s, at))
			}
		}
		if s.Check == nil {
			continue
		}
		if checked++; checked == 1 {
			fmt.Fprintln(w)
		}
		if !s.Check.Agrees() {
			if differing++; differing <= shown {
				say("", "Session %d: %s", s.ID, narrate.Check(s.Check))
			}
		}
	}
	switch {
	case differing > shown:
		say("", "So it is with %s; trace verify lists them.", text.Count(differing-shown, "more session"))
	case checked > 0 && differing == 0:
		say("", "A re-run of its input agrees with every captured step, and fills in the rest, marked as derived.")
	}
	return hit
}

func writeComparison(w io.Writer, c *capture.Comparison) {
	const shown = 20
	say := paragraphs(w)
	switch {
	case c.Failure != "":
		say("", "Its view was not compared with the API server's: %s", c.Failure)
	case len(c.Differences) == 0:
		say("", "Its view agrees with the API server's, in all that did not change meanwhile.")
	default:
		say("", "Its view differs from the API server's in %s:", text.Count(len(c.Differences), "object"))
	}
	for _, d := range lists.First(c.Differences, shown) {
		say(bullet, "%s", d)
	}
	if more := len(c.Differences) - shown; more > 0 {
		fmt.Fprintf(w, "  and %d more, which --trace-out keeps as notes\n", more)
	}
	if len(c.LeftOut) > 0 {
		say("", "Not compared: %s.", text.List(c.LeftOut, 0))
	}
}

func captureCost(c *capture.Capture) string {
	rounded := func(d time.Duration) time.Duration {
		if d < time.Second {
			return d.Round(time.Millisecond)
		}
		return d.Round(100 * time.Millisecond)
	}
	cost := fmt.Sprintf("It was stopped for %s in all", rounded(c.Paused))
	if c.Hits > 0 {
		cost += fmt.Sprintf(": %s of at most %s", text.Count(c.Hits, "hit"), rounded(c.LongestPause))
	}
	return cost + "."
}

var endingAdvice = map[probe.Ending]string{
	probe.HitsSpent:   "; narrow it with --job, or raise --max-hits",
	probe.PauseSpent:  "; narrow it with --job, or raise --max-pause if the scheduler can bear it",
	probe.LeaseAtRisk: "; narrow it with --job, or start the scheduler with a longer --leader-elect-renew-deadline",
	probe.TimedOut:    "; raise --timeout",
}

func earlyEnding(c *capture.Capture) string {
	if c.Ending == probe.TimedOut && c.Hits == 0 {
		return "No session began in time: it may be a standby, or still starting."
	}
	advice := endingAdvice[c.Ending]
	if c.Seen != nil {
		advice = strings.Replace(advice, "it with --job", "its terms", 1)
	}
	return fmt.Sprintf("It ended early: %s%s.", c.Ending, advice)
}

// notes returns what a trace keeps of the report.
func (o *processOptions) notes(c *capture.Capture, now time.Time) []trace.Note {
	notes := []trace.Note{{Kind: trace.NoteCapture, Time: now.UTC(), Subject: targetName(c.Target), Text: captureCost(c)}}
	if c.Seen != nil {
		notes[0].Text = fmt.Sprintf("It waited for %q, and saw %s. %s", o.until, o.seenWords(*c.Seen), notes[0].Text)
	}
	if c.Ending != probe.Complete {
		notes[0].Text += " " + earlyEnding(c)
	}
	for _, d := range ptr.Deref(c.Comparison, capture.Comparison{}).Differences {
		notes = append(notes, trace.Note{Kind: trace.NoteCapture, Time: now.UTC(), Subject: d.Object.String(), Text: d.Text})
	}
	return notes
}
