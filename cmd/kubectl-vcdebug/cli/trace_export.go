package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/export"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newTraceExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write sessions as JSON Lines, or for Perfetto",
		Long: `Write sessions to standard output, all of them by default.

  jsonl   an object on each line for every session, event, result and note
  chrome  Chrome's trace format, which ui.perfetto.dev opens; each action has
          its real time, and its steps are marks on a lane for each job and node`,
		Example: `  kubectl vcdebug trace export --trace run | jq 'select(.kind == "evict")'
  kubectl vcdebug trace export --trace run --last 5 --format chrome > run.json`,
		Args: cobra.NoArgs,
	}
	selection, r := addSelectionFlags(cmd), addRangeFlags(cmd)
	format := cmd.Flags().String("format", "jsonl", "Write this `format`: jsonl or chrome")
	tables := cmd.Flags().Bool("tables", false, "Add every node's verdict and scores to each filter event")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"jsonl", "chrome"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write, known := map[string]func(*export.Export, io.Writer) error{
			"jsonl": (*export.Export).WriteLines, "chrome": (*export.Export).WriteChrome,
		}[*format]
		if !known {
			return fmt.Errorf("there is no format %q; use jsonl or chrome", *format)
		}
		src, history, list, err := r.open(cmd)
		if err != nil {
			return err
		}
		if err := resolveSelection(selection, src, list.Sessions); err != nil {
			return err
		}
		w := bufio.NewWriter(cmd.OutOrStdout())
		x := &export.Export{History: history, List: list, Selection: *selection, Tables: *tables}
		err = write(x, w)
		stderr := cmd.ErrOrStderr()
		report.Damage(stderr, report.TerminalOf(stderr), history.Damage())
		if x.Skipped {
			fmt.Fprintln(stderr, "Warning:", report.LaterRelease)
		}
		if err == nil && x.Lost > 0 {
			err = fmt.Errorf("%s could not be read; the rest were written", text.Count(x.Lost, "session"))
		}
		return errors.Join(err, w.Flush())
	}
	return cmd
}
