package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newTraceVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check a trace, and run its sessions again to compare",
		Long: `Test every checksum of a trace, then run each session's recorded input again and
compare the events; if another release recorded it, only the decisions. The exit
status is 1 if anything is damaged, differs, or is too new to be checked.`,
		Example: `  kubectl vcdebug trace verify --trace run
  kubectl vcdebug trace verify --last 20`,
		Args: cobra.NoArgs,
	}
	r, output := addRangeFlags(cmd), addOutputFlag(cmd)
	r.source.AllowDamage = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		src, history, list, err := r.open(cmd)
		if err != nil {
			return err
		}
		switch {
		case !src.Recorded:
			return errNotRecorded
		case len(list.Sessions) == 0 && (r.Range != trace.Range{} || len(history.Damage()) == 0):
			return errors.New("no session is in that range; trace ls lists them")
		}
		meter := newMeter(cmd.ErrOrStderr())
		v, err := rerun.Verify(cmd.Context(), history, list, func(done int) {
			meter.show("Ran %d of %d sessions", done, len(list.Sessions))
		})
		meter.stop()
		if err != nil {
			return err
		}
		err = output.print(cmd, v, func(w io.Writer, term report.Terminal) error {
			report.Source(w, term, report.TraceLine(src.Origin(), src.via), nil)
			report.Verification(w, term, v)
			return nil
		})
		if err == nil && !v.OK {
			return errFailed
		}
		return err
	}
	return cmd
}
