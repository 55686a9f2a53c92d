package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newExplainPodCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pod NAME",
		Short: "Say why a pod is pending, why it got its node, or who evicted it",
		Long: `Say why a pod is pending, why it got its node, or who evicted it.

A pending pod of another scheduler, such as default-scheduler, is judged by the
node rules only.`,
		Example: `  kubectl vcdebug explain pod train-worker-0 -n lab
  kubectl vcdebug explain pod lab/train-worker-0 --trace /var/lib/vcdebug -v`,
		Args: cobra.ExactArgs(1),
	}
	o := addExplainFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return o.explainPod(cmd, args[0]) }
	return cmd
}

func (o *explainOptions) explainPod(cmd *cobra.Command, name string) error {
	src, inspector, err := openInspector(cmd, o.source)
	if err != nil {
		return err
	}
	defer src.Close()
	answer, err := inspector.ExplainPod(src.Namespace.Filter(), name)
	if err != nil {
		return err
	}
	if !o.noFixes {
		if err := fix.SearchPod(cmd.Context(), inspector, answer, o.fixOptions()); err != nil {
			return err
		}
	}
	err = o.output.print(cmd, answer, func(w io.Writer, term text.Terminal) error {
		report.Source(w, term, src.Line(), src.Origin.Warnings.Texts)
		report.Pod(w, term, answer, o.report)
		return nil
	})
	return o.status(answer.State, err)
}
