package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// errBlocked is what --exit-code gives for a job or pod that is not healthy.
const errBlocked exitError = 2

// explainOptions are the flags of explain job and explain pod.
type explainOptions struct {
	source            *source.Flags
	output            *output
	report            report.Options
	exitCode, noFixes bool
	maxTrials         uint16
}

func addExplainFlags(cmd *cobra.Command) *explainOptions {
	o := &explainOptions{source: source.NewFlags(), output: addOutputFlag(cmd)}
	o.source.Register(cmd.Flags())
	cmd.Flags().BoolVarP(&o.report.Verbose, "verbose", "v", false, "Add every fact and fix, and the tables of holders and nodes")
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Exit with 2 unless the state is Schedulable, Running or Completed")
	cmd.Flags().BoolVar(&o.noFixes, "no-fixes", false, "Do not search for fixes")
	cmd.Flags().Uint16Var(&o.maxTrials, "max-trials", 0, "Simulate at most this `number` of possible fixes (default 200, fewer on a large cluster)")
	return o
}

func newExplainJobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job NAME",
		Short: "Say why a job is not running, and what would make it run",
		Long: `Say why a job is not running: the root cause with its numbers and the other
parties, what blocks it next, and fixes that were checked by running the
scheduling session again. Nothing is applied.

NAME is a Volcano Job, a PodGroup, a group that pods name, or any workload that
owns one. NAMESPACE/NAME, KIND/NAME and NAMESPACE/KIND/NAME work too.`,
		Example: `  kubectl vcdebug explain job train -n lab
  kubectl vcdebug explain job pytorchjob/bert -v

  # From a saved cluster, for a script
  kubectl vcdebug explain job lab/train -f cluster.yaml -o json --exit-code`,
		Args: cobra.ExactArgs(1),
	}
	o := addExplainFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return o.explainJob(cmd, args[0]) }
	return cmd
}

func (o *explainOptions) explainJob(cmd *cobra.Command, name string) error {
	src, inspector, err := openInspector(cmd, o.source)
	if err != nil {
		return err
	}
	defer src.Close()
	answer, err := inspector.ExplainJob(src.Namespace.Filter(), name)
	if err != nil {
		return err
	}
	if !o.noFixes {
		if err := fix.Search(cmd.Context(), inspector, answer, o.fixOptions()); err != nil {
			return err
		}
	}
	err = o.output.print(cmd, answer, func(w io.Writer, term text.Terminal) error {
		report.Source(w, term, src.Line(), src.Origin.Warnings.Texts)
		report.Job(w, term, answer, o.report)
		return nil
	})
	return o.status(answer.State, err)
}

func (o *explainOptions) fixOptions() fix.Options {
	return fix.Options{KubectlArgs: o.source.KubectlArgs(), MaxTrials: int(o.maxTrials)}
}

func (o *explainOptions) status(state inspect.State, err error) error {
	if err == nil && o.exitCode && !state.Healthy() {
		return errBlocked
	}
	return err
}

// openInspector opens the source that the flags choose, which the caller closes.
func openInspector(cmd *cobra.Command, flags *source.Flags) (*source.Source, *inspect.Inspector, error) {
	src, err := flags.Open(cmd.Context(), cmd.InOrStdin(), cmd.ErrOrStderr())
	if err != nil {
		return nil, nil, err
	}
	inspector, err := inspectorOf(src)
	if err != nil {
		src.Close()
		return nil, nil, err
	}
	return src, inspector, nil
}

func inspectorOf(src *source.Source) (*inspect.Inspector, error) {
	session, err := src.Session()
	if err != nil {
		return nil, err
	}
	s, err := src.Scheduler()
	if err != nil {
		return nil, err
	}
	return inspect.New(session, inspect.Options{Scheduler: s, Log: src.Log})
}
