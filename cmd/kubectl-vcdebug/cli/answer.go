package cli

import (
	"cmp"
	"io"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/report"
)

// errBlocked is what --exit-code gives for an answer that is not healthy.
const errBlocked exitError = 2

// A question is what a command asks of the chosen session.
type question[Answer any] struct {
	ask   func(r request) (Answer, error)
	write func(io.Writer, report.Terminal, Answer, report.Options)
	// healthy, if set, decides --exit-code.
	healthy func(Answer) bool
	// verbose and exitCode are the help of those flags, if the command has them.
	verbose, exitCode string
	// formats are those of -o besides the usual.
	formats []output
	// same, if set, gives the command --watch, which skips an answer that is the same as the last.
	same func(a, b Answer) bool
}

// A request is what a question is answered from.
type request struct {
	*inspect.Inspector
	// namespace is where to look, or "" for all, and name the argument, if any.
	namespace, name string
	kubectlArgs     []string
	verbose         bool
	// doing says what takes so long, if it does.
	doing func(words string)
}

// answering makes cmd open a source and print the answer to a question.
func answering[Answer any](cmd *cobra.Command, q question[Answer]) *cobra.Command {
	flags, output := addSourceFlags(cmd), addOutputFlag(cmd, q.formats...)
	var options report.Options
	var exitCode, watching bool
	if q.verbose != "" {
		cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, q.verbose)
	}
	if q.exitCode != "" {
		cmd.Flags().BoolVar(&exitCode, "exit-code", false, q.exitCode)
	}
	if q.same != nil {
		cmd.Flags().BoolVarP(&watching, "watch", "w", false, "Go on, and print again whenever the answer changes")
		cmd.MarkFlagsMutuallyExclusive("watch", "exit-code")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		src, err := flags.open(cmd)
		if err != nil {
			return err
		}
		options.Wide = *output == outputWide
		var doing atomic.Pointer[string]
		doing.Store(new("Running the session"))
		ask := func(inspector *inspect.Inspector) (Answer, error) {
			say := func(words string) { doing.Store(&words) }
			say("Working out the answer")
			answer, err := q.ask(request{inspector.WithContext(cmd.Context()), src.namespace, cmd.Flags().Arg(0), flags.kubectlArgs(), options.Verbose, say})
			return answer, cmp.Or(cmd.Context().Err(), err)
		}
		if watching {
			return watch[Answer]{q, cmd, output, options}.run(src, flags, ask)
		}
		answer, err := patiently(cmd.Context(), meterOf(cmd), func() string { return *doing.Load() }, func() (none Answer, _ error) {
			inspector, err := src.Inspector()
			if err != nil {
				return none, err
			}
			return ask(inspector)
		})
		if err != nil {
			return err
		}
		err = output.print(cmd, answer, func(w io.Writer, term report.Terminal) error {
			src.writeSource(w, term)
			q.write(w, term, answer, options)
			return nil
		})
		if err == nil && exitCode && !q.healthy(answer) {
			return errBlocked
		}
		return err
	}
	return cmd
}
