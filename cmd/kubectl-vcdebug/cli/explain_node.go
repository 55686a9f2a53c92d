package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newExplainNodeCommand() *cobra.Command {
	return answering(&cobra.Command{
		Use:   "node NAME",
		Short: "Say what holds a node, and why no waiting pod lands there",
		Long: `Say what holds a node, and test every waiting pod against it: either the node
refuses the pod, with every reason given, or something else stops the pod's job.`,
		Example: `  kubectl vcdebug explain node gpu-7
  kubectl vcdebug explain node gpu-7 -f cluster.yaml -o json`,
		Args: cobra.ExactArgs(1),
	}, "List every resource, job and reason",
		func(in *inspect.Inspector, args []string) (*inspect.NodeAnswer, error) {
			return in.ExplainNode(strings.TrimPrefix(args[0], "node/"))
		},
		report.Node)
}
