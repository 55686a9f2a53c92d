package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// answering makes cmd print what ask finds in the chosen session. verbose is
// the help for -v, if the answer has more to show.
func answering[Answer any](cmd *cobra.Command, verbose string,
	ask func(in *inspect.Inspector, args []string) (Answer, error),
	write func(io.Writer, text.Terminal, Answer, report.Options),
) *cobra.Command {
	flags, output := source.NewFlags(), addOutputFlag(cmd)
	flags.Register(cmd.Flags())
	var options report.Options
	if verbose != "" {
		cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, verbose)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		src, inspector, err := openInspector(cmd, flags)
		if err != nil {
			return err
		}
		defer src.Close()
		answer, err := ask(inspector, args)
		if err != nil {
			return err
		}
		return output.print(cmd, answer, func(w io.Writer, term text.Terminal) error {
			report.Source(w, term, src.Line(), src.Origin.Warnings.Texts)
			write(w, term, answer, options)
			return nil
		})
	}
	return cmd
}

func newExplainQueueCommand() *cobra.Command {
	return answering(&cobra.Command{
		Use:   "queue NAME",
		Short: "Say whether a queue is overused, who holds it and who waits",
		Long: `Say whether a queue is overused, in each of the four senses that Volcano gives the
word; how its share follows from weights, requests, guarantees and limits; which
jobs hold it; and in what order, by which rule, its waiting jobs are served.`,
		Example: `  kubectl vcdebug explain queue research
  kubectl vcdebug explain queue research -f cluster.yaml -v`,
		Args: cobra.ExactArgs(1),
	}, "List every round and job, and each waiting job's reason",
		func(in *inspect.Inspector, args []string) (*inspect.QueueAnswer, error) {
			return in.ExplainQueue(args[0])
		},
		report.Queue)
}
