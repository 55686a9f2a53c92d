package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui"
)

func newReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Step through sessions, forwards and backwards",
		Long: `Step through sessions as in a debugger, forwards and backwards. Press ? for the keys.

A trace opens at its latest session; --break runs from its first. Files, or a
cluster that runs stock Volcano, are re-run locally, and then simulated until
nothing changes.`,
		Example: `  kubectl vcdebug replay -f cluster.yaml
  kubectl vcdebug replay --trace ./trace --session 42 --step 49

  # Run to where this gang is thrown back
  kubectl vcdebug replay -f cluster.yaml --break 'job=lab/train discard'`,
		Args: cobra.NoArgs,
	}
	flags, view := addSourceFlags(cmd), addBreakFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		src, err := openForView(cmd, flags, view)
		if err != nil {
			return err
		}
		return replaySource(cmd, src.Source, *view)
	}
	return cmd
}

func addBreakFlag(cmd *cobra.Command) *tui.Options {
	view := new(tui.Options)
	add := func(prefix string) func(string) error {
		return func(value string) error {
			view.Breakpoints = append(view.Breakpoints, prefix+value)
			return nil
		}
	}
	cmd.Flags().Func("break", "Run to a breakpoint with these `terms`, such as 'job=lab/train discard'; repeatable", add(""))
	cmd.Flags().Func("watch", "Run to where this `expression` changes, such as queue/default.deserved.cpu; repeatable", add("watch "))
	cmd.Flags().IntVar(&view.Step, "step", 0, "Open the stepper at the step of this `number`")
	return view
}

// openForView refuses what it can before the slow part, and tells view what
// the flags chose.
func openForView(cmd *cobra.Command, flags *sourceFlags, view *tui.Options) (*opened, error) {
	if err := view.Check(); err != nil {
		return nil, err
	}
	if !onTerminal(cmd) {
		return nil, errors.New(cmd.Name() + " needs a terminal; `kubectl vcdebug trace show` prints a session as text")
	}
	// Of files, --session picks one of the simulated sessions.
	if view.Session = flags.Session; len(flags.Files) > 0 {
		flags.Session = 0
	}
	src, err := flags.open(cmd)
	if err != nil {
		return nil, err
	}
	if !src.Recorded && src.ID != 0 { // It picked the input that they are simulated from.
		view.Session = 0
	}
	view.Reader = cluster.Reader{Namespace: flags.Namespace, Kinds: flags.Kinds}
	view.KubectlArgs, view.Reopening = flags.kubectlArgs(), flags.reopening(src.Source)
	// A scheduler serves all namespaces, so a context's own does not narrow the view.
	if *flags.kube.Namespace != "" {
		view.Namespace = src.namespace
	}
	return src, nil
}

// isTerminal reports whether a standard stream is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// onTerminal reports whether the TUI can be shown.
func onTerminal(cmd *cobra.Command) bool {
	return isTerminal(cmd.OutOrStdout()) && os.Getenv("TERM") != "dumb"
}

// replaySource shows the recorded sessions or, for a re-run, those that would follow it.
func replaySource(cmd *cobra.Command, src *source.Source, view tui.Options) error {
	history, simulate, err := src.Replay()
	if err != nil {
		return err
	}
	if simulate != nil {
		view.Session, view.Updates = max(view.Session, 1), simulate
	}
	return browse(cmd, history, view)
}

// browse runs the TUI. Keys come from the terminal even where -f - has used
// up standard input.
func browse(cmd *cobra.Command, history trace.History, view tui.Options) error {
	if err := readBack(cmd, history, nil); err != nil { // The timeline shows all of it.
		return err
	}
	view.Output = cmd.OutOrStdout()
	return tui.Run(cmd.Context(), history, view)
}
