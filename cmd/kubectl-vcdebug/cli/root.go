// Package cli is the command line of kubectl-vcdebug.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/internal/version"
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
	addGroup(root, "Record and step through:", newSnapshotCommand(), newReplayCommand(), newAttachCommand(), newTraceCommand())
	root.AddCommand(newVersionCommand())
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() {
			// Left alone, Cobra answers an unknown subcommand with help, and succeeds.
			cmd.Args, cmd.FParseErrWhitelist.UnknownFlags = cobra.NoArgs, true
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	addCompletions(root)
	return root
}

func addGroup(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}
