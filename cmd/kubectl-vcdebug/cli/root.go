// Package cli is the command line of kubectl-vcdebug.
package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-vcdebug",
		Short: "Explain why a Volcano job is pending, and prove a fix",
		Long: `vcdebug says why a Volcano job is pending, with the numbers and the other parties,
and proves each fix by running the scheduling session again.

It reads a live cluster, saved manifests (-f) or a recorded trace (--trace), and
never changes the cluster.`,
		Example: `  # See it work on a built-in cluster
  kubectl vcdebug demo

  # What is waiting, and why?
  kubectl vcdebug pending -A
  kubectl vcdebug explain job train -n lab`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl vcdebug"},
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addGroup(root, "Find out why:", newExplainCommand(), newPendingCommand(), newQueuesCommand())
	addGroup(root, "Try things:", newWhatIfCommand(), newSimulateCommand(), newDemoCommand())
	addGroup(root, "Record and step through:", newSnapshotCommand(), newReplayCommand(), newAttachCommand(), newGetCommand(), newTraceCommand())
	root.AddCommand(newVersionCommand())
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() {
			cmd.Args, cmd.RunE, cmd.FParseErrWhitelist.UnknownFlags = cobra.ArbitraryArgs, withoutSubcommand, true
		}
	}
	offerFilesOnlyForPaths(root)
	return root
}

func addGroup(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}

// withoutSubcommand refuses an unknown one, which Cobra would answer with help and success.
func withoutSubcommand(cmd *cobra.Command, args []string) error {
	names := text.Either(lists.Map(cmd.Commands(), (*cobra.Command).Name))
	switch {
	case len(args) > 0:
		return fmt.Errorf("unknown command %q for %q; use %s", args[0], cmd.CommandPath(), names)
	case cmd.Name() == "completion": // A shell would run the help.
		return errors.New("name a shell: " + names)
	}
	return cmd.Help()
}

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the Volcano release it follows",
		Example: `  kubectl vcdebug version
  kubectl vcdebug version -o json`,
		Args: cobra.NoArgs,
	}
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := struct {
			Version  string `json:"version"`
			Volcano  string `json:"volcano"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{version.String(), version.Volcano, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		return out.print(cmd, build, func(w io.Writer, _ report.Terminal) error {
			fmt.Fprintf(w, "vcdebug %s (%s, %s)\nDecides as Volcano %s does.\n", build.Version, build.Go, build.Platform, build.Volcano)
			return nil
		})
	}
	return cmd
}
