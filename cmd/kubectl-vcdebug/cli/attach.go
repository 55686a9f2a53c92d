package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newAttachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach",
		Short: "Follow a running scheduler, and step through its sessions",
		Long: `Follow the sessions of a running vcdebug-scheduler as it records them. Stepping
or a breakpoint holds the view; the scheduler is never stopped, and f catches up.

Stock Volcano records nothing, so there attach watches the cluster and re-runs
each change locally.

With --pid, attach instead stops a vc-scheduler or vcdebug-scheduler process on
this machine, briefly, and captures what it really decides.`,
		Example: `  kubectl vcdebug attach

  # Hold the view when this gang is next thrown back
  kubectl vcdebug attach --break 'job=lab/train discard'

  # Beside stock Volcano: what does the process itself decide?
  kubectl vcdebug attach --pid 1 --sessions 3 --trace-out ./capture

  # Wait for a job that has yet to be submitted, and keep the session that binds it
  kubectl vcdebug attach --pid 1 --until 'job=late commit'`,
		Args: cobra.NoArgs,
	}
	process, flags, view := addProcessFlags(cmd), addSourceFlags(cmd), addBreakFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if process.given() != "" {
			return process.run(cmd, flags, *view)
		}
		if len(flags.Files) > 0 {
			return errors.New("files have no scheduler to follow; use replay -f")
		}
		src, err := openForView(cmd, flags, view)
		if err != nil {
			return err
		}
		switch {
		case src.Follow != nil:
		case src.Recorded:
			return errors.New("the scheduler has closed this trace; use replay --trace")
		default:
			return errors.New("a recorded session with a changed input cannot be followed; use replay")
		}
		history, err := src.History()
		if err != nil {
			return err
		}
		view.Live, view.Updates = true, src.Follow
		return browse(cmd, history, *view)
	}
	return cmd
}
