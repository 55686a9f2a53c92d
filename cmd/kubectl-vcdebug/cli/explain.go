package cli

import "github.com/spf13/cobra"

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Explain a job, a pod, a queue or a node",
		Example: `  # Why is the job not running, and what would make it run?
  kubectl vcdebug explain job train -n lab

  # Who holds the queue's share?
  kubectl vcdebug explain queue research -f cluster.yaml`,
	}
	cmd.AddCommand(
		newExplainJobCommand(), newExplainPodCommand(),

		newExplainQueueCommand(), newExplainNodeCommand(),
	)
	return cmd
}
