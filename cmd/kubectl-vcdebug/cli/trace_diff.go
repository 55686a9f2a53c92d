package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newTraceDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [BEFORE [AFTER]]",
		Short: "Compare two sessions: what changed, and what was decided otherwise",
		Long: `Compare two sessions of a trace: the configuration and the objects that changed,
the first step at which the two go different ways, then the jobs that fared
differently. The status that the scheduler itself wrote is shown only with -v.

AFTER is the latest session by default, and BEFORE the last one before it whose
events differ.`,
		Example: `  # What changed last?
  kubectl vcdebug trace diff

  kubectl vcdebug trace diff 3 7 --trace run -v`,
		Args: cobra.MaximumNArgs(2),
	}
	flags, output := addSourceFlags(cmd), addOutputFlag(cmd)
	verbose := cmd.Flags().BoolP("verbose", "v", false, "List every object, field, job and pod")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var ids [2]uint64
		for i, arg := range args {
			if ids[i], err = parseSession(arg); err != nil {
				return err
			}
		}
		if ids[1] != 0 && flags.Session != 0 {
			return errors.New("give the later session once, as AFTER or with --session")
		}
		flags.Session += ids[1]
		src, err := flags.open(cmd)
		if err != nil {
			return err
		}
		diff, err := patiently(cmd.Context(), meterOf(cmd), saying("Comparing"), func() (*rerun.SessionDiff, error) {
			return diffSessions(cmd.Context(), src, ids[0])
		})
		if err != nil {
			return err
		}
		return output.print(cmd, diff, func(w io.Writer, term report.Terminal) error {
			src.writeTraceSource(w, term)
			report.SessionDiff(w, term, diff, *verbose)
			return nil
		})
	}
	return cmd
}

// diffSessions compares a session, or for 0 the last that differs, with the chosen one.
func diffSessions(ctx context.Context, src *opened, id uint64) (*rerun.SessionDiff, error) {
	if !src.Recorded {
		return nil, errNotRecorded
	}
	after, err := src.Session()
	if err != nil {
		return nil, err
	}
	log, _ := src.History() // Only a re-run can fail.
	if id == 0 {
		// The first of the list may be found only because the list begins there.
		tail, err := log.Tail(func(sessions []trace.Summary) bool {
			first := slices.IndexFunc(sessions, func(s trace.Summary) bool { return s.Synthetic == "" })
			found := lastDifferent(sessions, after.ID)
			return first >= 0 && sessions[first].ID < cmp.Or(found, after.ID)
		})
		if err != nil {
			return nil, err
		}
		id = lastDifferent(tail.Sessions, after.ID)
	}
	if id == 0 {
		return nil, fmt.Errorf("the trace holds no session before %d in its run", after.ID)
	}
	before, err := log.Session(id)
	if err != nil {
		return nil, err
	}
	return rerun.CompareSessions(ctx, before, after)
}

// lastDifferent returns the last session before id with other events or, if
// its run has none, the first of that run. It passes over those that the scheduler made up.
func lastDifferent(summaries []trace.Summary, id uint64) (found uint64) {
	var previous trace.Summary
	differs := false
	for _, s := range summaries {
		differs = differs || !s.Repeats
		switch {
		case s.ID > id:
			return found
		case s.Synthetic != "" && s.ID != id:
			continue
		case s.Run != previous.Run:
			found = 0
		case found == 0 || differs:
			found = previous.ID
		}
		previous, differs = s, false
	}
	return found
}
