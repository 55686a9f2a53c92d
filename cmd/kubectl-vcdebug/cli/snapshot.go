package cli

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/redact"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/tui/report"
)

type snapshotOptions struct {
	source        *sourceFlags
	redact, force bool
	namesFile     string
}

func newSnapshotCommand() *cobra.Command {
	o := snapshotOptions{}
	cmd := &cobra.Command{
		Use:   "snapshot FILE",
		Short: "Save one file that reproduces the cluster's scheduling anywhere",
		Long: `Save what the scheduler reads, with its configuration and the time, in one file
that -f opens. It covers all namespaces, and holds no credential, environment,
command or argument. A FILE that ends in .gz is compressed; - is standard output.

--redact replaces names and label values. It then runs a session on both
versions, and writes nothing if they decide differently.`,
		Example: `  kubectl vcdebug snapshot prod.json.gz
  kubectl vcdebug pending -f prod.json.gz

  # For a bug report; names.txt stays with you
  kubectl vcdebug snapshot report.json.gz --redact --names names.txt`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.source = addSourceFlags(cmd)
	cmd.Flags().BoolVar(&o.redact, "redact", false, "Replace names and label values, keeping the decisions")
	cmd.Flags().StringVar(&o.namesFile, "names", "", "With --redact, list the old and new names in this `file`")
	cmd.Flags().BoolVar(&o.force, "force", false, "Overwrite files that exist")
	return cmd
}

func (o *snapshotOptions) run(cmd *cobra.Command, path string) error {
	if err := o.check(path); err != nil {
		return err
	}
	src, err := o.source.open(cmd)
	if err != nil {
		return err
	}

	in, origin := src.Input(), src.Origin()
	origin.Warnings = origin.WarningsExcept(cluster.WarnDiffers) // It is about a capture's steps, which a snapshot lacks.
	notes := slices.Concat(origin.WarningTexts, inspect.SourceOf(in, origin).Caveats())
	if o.redact {
		result, err := rerun.Redact(in, origin)
		if err != nil {
			return fmt.Errorf("%w\nNothing was written", err)
		}
		if err := writeNames(cmd, o.namesFile, result.Names); err != nil {
			return err
		}
		in, origin = result.Input, result.Origin
	} else if scripts := idleScripts(in); len(scripts) > 0 {
		note := fmt.Sprintf("The snapshot leaves out %s, which the configuration does not run.", text.Count(len(scripts), "scoring script"))
		in.Cluster = in.Cluster.Apply(cluster.Delta{Remove: scripts})
		origin.Warn(cluster.WarnLeftOut, note)
		notes = append(notes, note)
	}
	if err := writeFile(cmd, path, func(w io.Writer) error { return cluster.WriteSnapshot(w, in, origin) }); err != nil {
		return err
	}
	o.summarize(cmd.ErrOrStderr(), src.line(), path, in.Cluster, notes)
	return nil
}

// idleScripts returns the scripts of an input whose configuration runs none.
// Their code can hold anything, so it is stored only where a session reads it.
func idleScripts(in cluster.Input) []cluster.Key {
	var scripts []cluster.Key
	for script := range in.Cluster.Scores().All() {
		scripts = append(scripts, cluster.KeyOf(script))
	}
	if scripts == nil {
		return nil
	}
	if config, err := scheduler.ParseConfig(in.Setup); err == nil && config.Reads(cluster.KindScore) {
		return nil
	}
	return scripts
}

// check refuses early what would otherwise fail after a long read.
func (o *snapshotOptions) check(path string) error {
	switch {
	case o.namesFile != "" && !o.redact:
		return errors.New("--names needs --redact")
	case o.namesFile != "" && filepath.Clean(o.namesFile) == filepath.Clean(path):
		return errors.New("--names needs a file of its own")
	}
	for _, path := range []string{path, o.namesFile} {
		if path == "" || path == "-" {
			continue
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			return fmt.Errorf("%s is a folder; name a file", path)
		case info.Mode().IsRegular() && !o.force:
			return fmt.Errorf("%s exists; --force overwrites it", path)
		}
	}
	return nil
}

func writeNames(cmd *cobra.Command, path string, names []redact.Renaming) error {
	if path == "" {
		return nil
	}
	return writeFile(cmd, path, func(w io.Writer) error {
		out := bufio.NewWriter(w)
		for _, name := range names {
			if name.Original != name.Redacted && name.Original.Kind != cluster.KindEvent {
				_, redacted, _ := strings.Cut(name.Redacted.String(), " ")
				fmt.Fprintf(out, "%s = %s\n", text.Safe(name.Original.String()), text.Safe(redacted))
			}
		}
		return out.Flush()
	})
}

// summarize goes to stderr, since the snapshot may go to stdout.
func (o *snapshotOptions) summarize(w io.Writer, sourceLine, path string, c *cluster.Cluster, notes []string) {
	term := report.TerminalOf(w)
	if path == "-" {
		path = "standard output"
	}
	fmt.Fprintln(w, term.Dim(text.Safe(sourceLine)))
	fmt.Fprintf(w, "Wrote %s to %s.\n", text.List([]string{
		text.Count(c.Nodes().Len(), "node"), text.Count(c.Queues().Len(), "queue"),
		text.Count(c.PodGroups().Len(), "PodGroup"), text.Count(c.Pods().Len(), "pod"),
	}, 0), text.Safe(path))
	if o.redact {
		fmt.Fprintln(w, "Names and label values are replaced; a session decides the same on both.")
	}
	for _, note := range notes {
		fmt.Fprintln(w, report.Hang(term.Warn("Warning:")+" ", text.Safe(note), term.Width))
	}
}

// writeFile replaces a file only once its new content is complete. Only its
// owner may read it.
func writeFile(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(cmd.OutOrStdout())
	}
	if strings.HasSuffix(path, ".gz") {
		write = compressed(write)
	}
	// A link, a pipe or a device must stay what it is.
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeType != 0 {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}

func compressed(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		return errors.Join(write(packed), packed.Close())
	}
}
