package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/redact"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

type saveOptions struct {
	*sessionRange
	output    *output
	redact    bool
	namesFile string
}

func newTraceSaveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save DIR",
		Short: "Copy sessions into a trace that replays and verifies alone",
		Long: `Copy sessions, all of them by default, into a new folder. They keep their
numbers, their notes and the API server's answers to binds and evictions.

--redact replaces names and label values, alike in every session. It runs each
session on its redacted input, and writes nothing if one decides differently.`,
		Example: `  kubectl vcdebug trace save incident --from 30 --to 45
  kubectl vcdebug replay --trace incident

  # For a bug report; names.txt stays with you
  kubectl vcdebug trace save report --last 20 --redact --names names.txt`,
		Args: cobra.ExactArgs(1),
	}
	o := &saveOptions{sessionRange: addRangeFlags(cmd), output: addOutputFlag(cmd)}
	o.source.AllowDamage = true
	cmd.Flags().BoolVar(&o.redact, "redact", false, "Replace names and label values, keeping the decisions")
	cmd.Flags().StringVar(&o.namesFile, "names", "", "With --redact, list the old and new names in this new `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) }
	return cmd
}

// check refuses early what would otherwise fail after a long read.
func (o *saveOptions) check(dir string) error {
	if o.namesFile != "" {
		names, err := filepath.Abs(o.namesFile)
		copied, _ := filepath.Abs(dir) // It fails only as the other does.
		_, absent := os.Lstat(names)
		switch _, noFolder := os.Stat(filepath.Dir(names)); {
		case err != nil:
			return err
		case !o.redact:
			return errors.New("--names needs --redact")
		case names == copied || filepath.Dir(names) == copied:
			return errors.New("--names would be shared with the copy; name a file outside its folder")
		case noFolder != nil:
			return fmt.Errorf("cannot write %s: %w", o.namesFile, errors.Unwrap(noFolder))
		case !errors.Is(absent, fs.ErrNotExist):
			return fmt.Errorf("%s exists; name a new file", o.namesFile)
		}
	}
	return trace.CheckNewFolder(dir)
}

func (o *saveOptions) run(cmd *cobra.Command, dir string) error {
	if err := o.check(dir); err != nil {
		return err
	}
	src, history, list, err := o.open(cmd)
	if err != nil {
		return err
	}
	var names []redact.Renaming
	meter := newMeter(cmd.ErrOrStderr())
	options := rerun.SaveOptions{Redact: o.redact, Progress: func(done float64) {
		meter.show("Saving %s: %.0f%%", text.Count(len(list.Sessions), "session"), 100*done)
	}}
	if o.namesFile != "" {
		options.Renamed = func(name redact.Renaming) { names = append(names, name) }
	}
	saved, err := rerun.Save(cmd.Context(), dir, history, list, options)
	meter.stop()
	switch {
	case errors.Is(err, trace.ErrNoneInRange):
		return fmt.Errorf("%w; trace ls lists them", err)
	case errors.Is(err, context.Canceled):
		return err
	case err != nil:
		return fmt.Errorf("%w\nNothing was written", err)
	}
	answer := struct {
		Source   cluster.Origin `json:"source"`
		Path     string         `json:"path"`
		Redacted bool           `json:"redacted"`
		trace.Saved
	}{list.Source, dir, o.redact, saved}
	err = o.output.print(cmd, answer, func(w io.Writer, term report.Terminal) error {
		src.writeTraceSource(w, term)
		fmt.Fprintln(w, report.Hang("", report.Saved(saved, dir, o.redact), term.Width))
		fmt.Fprintln(w, "  "+text.Safe(text.Command("kubectl", "vcdebug", "replay", "--trace", dir)))
		report.Damage(w, term, history.Damage())
		return nil
	})
	if err == nil && saved.Lost > 0 {
		err = fmt.Errorf("%s could not be read; the copy has the rest", text.Count(saved.Lost, "session"))
	}
	return errors.Join(err, writeNames(cmd, o.namesFile, names))
}
