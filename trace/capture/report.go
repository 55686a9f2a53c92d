package capture

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

func nameOf(target probe.Target) string {
	return fmt.Sprintf("%s (process %d)", strings.TrimSpace(target.Program+" "+target.Version), target.PID)
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}

func paragraph(w io.Writer, term text.Terminal, prefix, content string) {
	fmt.Fprintln(w, text.Hang(prefix, text.Safe(content), term.Width))
}

// WriteRisk says what attaching does to the target.
func WriteRisk(w io.Writer, term text.Terminal, target probe.Target, budget probe.Budget) {
	paragraph(w, term, "", "This has the kernel put probes into "+nameOf(target)+".")
	paragraph(w, term, "  - ", fmt.Sprintf("It stops briefly at each hit, and is let go after %s of pauses, %s or %s.",
		budget.Pause, text.Count(budget.Hits, "hit"), budget.Timeout))
	if deadline := target.RenewDeadline; deadline > 0 {
		paragraph(w, term, "  - ", fmt.Sprintf("As leader, it exits if it cannot renew its lease for %s.", deadline))
	}
	paragraph(w, term, "  - ", "However this command ends, the kernel takes the probes out and it runs on.")
	if target.Version == "" && target.Series != "" {
		paragraph(w, term, "  - ", fmt.Sprintf("The binary names no version. It has every function and field that the probes for %sx need.", target.Series))
	}
	fmt.Fprintln(w)
}

// Report is a capture with what is told about it.
type Report struct {
	*Capture
	Target probe.Target
	// NotCompared says why a comparison that was wanted is missing.
	NotCompared string

	compared    bool
	differences []Difference
	// leftOut names what one side or the other could not read.
	leftOut []string
}

// Compare sets the last session's input against the API server's, and marks
// that session with the differences.
func (r *Report) Compare(before, after Reading) {
	last := r.Sessions[len(r.Sessions)-1]
	if !sameCluster(last.Input.Cluster, after.Input.Cluster) {
		r.NotCompared = fmt.Sprintf("%q has none of its nodes, queues and namespaces, so it seems to be another cluster", after.Origin.Name)
		return
	}
	r.compared, r.differences, r.leftOut = true, Compare(last, before, after), leftOut(last, before, after)
	const marked = 3
	for _, d := range r.differences[:min(marked, len(r.differences))] {
		last.Origin.Warn(cluster.WarnDiffers, d.String())
	}
	if more := len(r.differences) - marked; more > 0 {
		last.Origin.Warn(cluster.WarnDiffers, fmt.Sprintf("the process and the API server differ in %s", text.Count(more, "more object")))
	}
}

func (r *Report) cost() string {
	cost := fmt.Sprintf("It was stopped for %s in all", rounded(r.Paused))
	if r.Hits > 0 {
		cost += fmt.Sprintf(": %s of at most %s", text.Count(r.Hits, "hit"), rounded(r.LongestPause))
	}
	return cost + "."
}

var advice = map[probe.Ending]string{
	probe.HitsSpent:  "; narrow it with --job, or raise --max-hits",
	probe.PauseSpent: "; narrow it with --job, or raise --max-pause if the scheduler can bear it",
	probe.TimedOut:   "; raise --timeout",
}

func (r *Report) shortfall() string {
	switch {
	case r.Ending == probe.Complete:
		return ""
	case r.Ending == probe.TimedOut && r.Hits == 0:
		return "No session began in time: it may be a standby, or still starting."
	}
	return fmt.Sprintf("It ended early: %s%s.", r.Ending, advice[r.Ending])
}

// Err says why the capture counts as a failure, if it does.
func (r *Report) Err() error {
	switch {
	case r.Ending == probe.Failed:
		return fmt.Errorf("%s: %s", r.Ending, r.Failure)
	case r.Ending == probe.Exited || r.Ending == probe.Interrupted:
		return probe.EndedError{Ending: r.Ending}
	case len(r.Sessions) == 0:
		return errors.New("nothing was captured")
	}
	return nil
}

// WriteText writes what was captured, at what cost, and how it compares.
func (r *Report) WriteText(w io.Writer, term text.Terminal) {
	seen := text.Count(r.Whole, "session")
	if len(r.Sessions) > r.Whole && r.Whole > 0 {
		seen += " and part of another"
	} else if len(r.Sessions) > r.Whole {
		seen = "part of a session"
	}
	paragraph(w, term, "", fmt.Sprintf("Captured %s of %s.", seen, nameOf(r.Target)))
	paragraph(w, term, "", r.cost())
	warning := term.Warn("Warning:") + " "
	if shortfall := r.shortfall(); shortfall != "" {
		paragraph(w, term, warning, shortfall)
	}
	if len(r.Sessions) > 0 && r.Sessions[0].Origin.Warned(cluster.WarnNoSuchJob) {
		paragraph(w, term, warning, noSuchJob(r.Focus))
	}
	r.writeComparison(w, term)
}

func (r *Report) writeComparison(w io.Writer, term text.Terminal) {
	const shown = 20
	if r.compared || r.NotCompared != "" {
		fmt.Fprintln(w)
	}
	switch {
	case r.NotCompared != "":
		paragraph(w, term, "", "Its view was not compared with the API server's: "+r.NotCompared)
	case !r.compared:
	case len(r.differences) == 0:
		paragraph(w, term, "", "Its view agrees with the API server's, in all that did not change meanwhile.")
	default:
		paragraph(w, term, "", fmt.Sprintf("Its view differs from the API server's in %s:", text.Count(len(r.differences), "object")))
	}
	for _, d := range r.differences[:min(shown, len(r.differences))] {
		paragraph(w, term, "  - ", d.String())
	}
	if more := len(r.differences) - shown; more > 0 {
		fmt.Fprintf(w, "  and %d more, which --trace-out keeps as notes\n", more)
	}
	if len(r.leftOut) > 0 {
		paragraph(w, term, "", "Not compared: "+text.List(r.leftOut, 0)+".")
	}
}

// Notes returns what a trace keeps of the report.
func (r *Report) Notes(now time.Time) []trace.Note {
	note := func(subject, content string) trace.Note {
		return trace.Note{Kind: trace.NoteCapture, Time: now.UTC(), Subject: subject, Text: content}
	}
	notes := []trace.Note{note(nameOf(r.Target), strings.TrimSpace(r.cost()+" "+r.shortfall()))}
	for _, d := range r.differences {
		notes = append(notes, note(d.Object.String(), d.Text))
	}
	return notes
}
