package cli

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cmd/kubectl-vcdebug/tour"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newDemoCommand() *cobra.Command {
	var asText bool
	var folder string
	cmd := &cobra.Command{
		Use:   "demo [SCENE]",
		Short: "Explore a built-in cluster with several stuck jobs",
		Long: `Explore a built-in cluster; nothing needs to be installed. On a terminal the demo
opens the stepper. Piped, or with --text, it prints a tour of the commands.

The scenes are:
` + tour.List(),
		Example: `  kubectl vcdebug demo
  kubectl vcdebug demo overused-queue --text

  # Keep the clusters, to try every other command on
  kubectl vcdebug demo --save demo
  kubectl vcdebug pending -f demo/cluster.json`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: tour.Names(),
	}
	cmd.Flags().BoolVar(&asText, "text", false, "Print the tour, also on a terminal")
	cmd.Flags().StringVar(&folder, "save", "", "Write the files of all scenes to this `folder`, and show nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scene, err := tour.Find(append(args, tour.Names()[0])[0])
		switch {
		case err != nil:
			return err
		case folder != "":
			return saveDemo(cmd, folder)
		case onTerminal(cmd) && !asText:
			return stepThroughDemo(cmd, scene)
		}
		w := bufio.NewWriter(cmd.OutOrStdout())
		return errors.Join(scene.Write(cmd.Context(), w, report.TerminalOf(cmd.OutOrStdout())), w.Flush())
	}
	return cmd
}

func saveDemo(cmd *cobra.Command, folder string) error {
	names, err := tour.Save(folder)
	if err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	summary := fmt.Sprintf("Wrote %s to %s.", text.List(names, 0), text.Safe(folder))
	_, err = fmt.Fprintln(cmd.OutOrStdout(), report.Hang("", summary, report.TerminalOf(cmd.OutOrStdout()).Width))
	return err
}

func stepThroughDemo(cmd *cobra.Command, scene *tour.Scene) error {
	src, err := scene.Open()
	if err != nil {
		return err
	}
	if err := replaySource(cmd, src, tui.Options{}); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "For the same as text, and the other scenes: kubectl vcdebug demo --text")
	return err
}
