package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newTraceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "List, print, export, verify and compare recorded sessions",
		Example: `  kubectl vcdebug trace ls --trace run
  kubectl vcdebug trace show 12 --job train --trace run`,
	}
	cmd.AddCommand(newTraceListCommand(), newTraceShowCommand(), newTraceGrepCommand(), newTraceExportCommand(), newTraceVerifyCommand(), newTraceDiffCommand(),
		newTraceSaveCommand())
	return cmd
}

// sessionRange holds the flags of a command that reads many sessions.
type sessionRange struct {
	source *sourceFlags
	trace.Range
}

func addRangeFlags(cmd *cobra.Command) *sessionRange {
	r := &sessionRange{source: addSourceFlags(cmd)}
	cmd.Flags().Lookup("session").Usage = "Take only the session of this `number`"
	cmd.Flags().Uint64Var(&r.From, "from", 0, "Begin at the session of this `number`")
	cmd.Flags().Uint64Var(&r.To, "to", 0, "End at the session of this `number`")
	cmd.Flags().IntVar(&r.Last, "last", 0, "Take only the newest `N` sessions")
	return r
}

// check refuses flags that contradict each other, and makes a range of --session.
func (r *sessionRange) check() error {
	switch only := r.source.Session; {
	case only != 0 && r.Range != (trace.Range{}):
		return errors.New("--session picks one session; leave it out to use --from, --to or --last")
	case only != 0:
		r.From, r.To = only, only
	case r.Last < 0:
		return errors.New("--last cannot be negative")
	case r.To != 0 && r.From > r.To:
		return fmt.Errorf("--from %d is after --to %d", r.From, r.To)
	}
	return nil
}

// open opens the source, and lists the sessions in range.
func (r *sessionRange) open(cmd *cobra.Command) (*opened, trace.History, *trace.List, error) {
	if err := r.check(); err != nil {
		return nil, nil, nil, err
	}
	src, err := r.source.open(cmd)
	if err != nil {
		return nil, nil, nil, err
	}
	history, err := src.History()
	if err == nil {
		err = readBack(cmd, history, r.Within)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	return src, history, trace.NewList(history, src.Origin(), r.Range), nil
}

const readingTrace = "Reading the trace"

// readBack lists earlier sessions as [trace.History.Tail] does, which takes seconds for a million.
func readBack(cmd *cobra.Command, history trace.History, enough func([]trace.Summary) bool) error {
	_, err := patiently(cmd.Context(), meterOf(cmd), saying(readingTrace), func() (trace.Tail, error) { return history.Tail(enough) })
	return err
}

func parseSession(arg string) (uint64, error) {
	id, err := strconv.ParseUint(arg, 10, 64)
	if err != nil || id == 0 {
		return 0, fmt.Errorf("%q is not a session's number; trace ls lists them", arg)
	}
	return id, nil
}

var errNotRecorded = errors.New("this source has no recorded sessions; give --trace PATH or --scheduler-url URL, " +
	"or record some with simulate --trace-out")

func newTraceListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the sessions of a trace",
		Long: `List the sessions of a trace, with the gaps, notes and damage between them.
Sessions in a row that have the same events share a line.`,
		Example: `  kubectl vcdebug trace ls --last 100 --changes
  kubectl vcdebug trace ls --trace run -o json`,
		Args: cobra.NoArgs,
	}
	r, output := addRangeFlags(cmd), addOutputFlag(cmd)
	all := cmd.Flags().Bool("all", false, "Give each session a line of its own")
	described := cmd.Flags().Bool("changes", false, "Say for each line what changed in the input and what came of it, which reads its sessions")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		src, history, list, err := r.open(cmd)
		if err != nil {
			return err
		}
		answer := &rerun.ChangeList{List: list}
		if *described {
			describe := func() (*rerun.ChangeList, error) { return rerun.ListChanges(cmd.Context(), history, list, !*all) }
			if answer, err = patiently(cmd.Context(), meterOf(cmd), saying("Comparing the sessions"), describe); err != nil {
				return err
			}
		}
		return output.print(cmd, answer, func(w io.Writer, term report.Terminal) error {
			src.writeTraceSource(w, term)
			report.Sessions(w, term, list, !*all, answer.Changes...)
			return nil
		})
	}
	return cmd
}
