package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

type simulateOptions struct {
	source   *sourceFlags
	output   *output
	run      rerun.SimulateOptions
	traceOut string
	verbose  bool
}

func newSimulateCommand() *cobra.Command {
	o := simulateOptions{}
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Run sessions on a cluster, with no API server",
		Long: `Run scheduling sessions one after another. Between them vcdebug plays the
controllers and kubelets: an admitted Job gets its pods, a bound pod runs, and an
evicted one is replaced.

Without --sessions it runs until nothing changes, and says so if 20 sessions do
not settle it.`,
		Example: `  kubectl vcdebug simulate -f cluster.yaml -f job.yaml

  # One session, with every node's score
  kubectl vcdebug simulate -f cluster.yaml --sessions 1 --scores -o json

  # Keep the trace, and step through it
  kubectl vcdebug simulate -f cluster.yaml --trace-out run
  kubectl vcdebug replay --trace run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.simulate(cmd) },
	}
	o.source = addSourceFlags(cmd)
	o.output = addOutputFlag(cmd)
	cmd.Flags().IntVar(&o.run.Sessions, "sessions", 0, "Run exactly this `number` of sessions")
	cmd.Flags().BoolVar(&o.run.Scores, "scores", false, "Give the total score of every node scored for a bound pod")
	cmd.Flags().StringVar(&o.traceOut, "trace-out", "", "Record the sessions in this `folder`, after any already there")
	cmd.Flags().BoolVar(&o.run.Unabridged, "unabridged", false, "Record every row of every table, however large the session")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "List every job and pod")
	return cmd
}

func (o *simulateOptions) simulate(cmd *cobra.Command) error {
	if cmd.Flags().Changed("sessions") && o.run.Sessions < 1 {
		return errors.New("--sessions must be at least 1")
	}
	began := time.Now()
	src, err := o.source.open(cmd)
	if err != nil {
		return err
	}
	read := time.Since(began)
	base, err := src.Scheduler()
	if err != nil {
		return err
	}
	indexed := time.Since(began) - read

	// A trace must be closed, and the simulation stops by itself.
	run, err := patiently(context.WithoutCancel(cmd.Context()), meterOf(cmd), saying("Simulating"), func() (*rerun.Simulation, error) {
		return recording(o.traceOut, func(record func(*trace.Session) error) (*rerun.Simulation, error) {
			o.run.Record = record
			return rerun.Simulate(cmd.Context(), base, src.Origin(), o.run)
		})
	})
	if err != nil {
		return err
	}
	run.Seconds.Read = read.Seconds()
	run.Seconds.Index += indexed.Seconds()
	return o.output.print(cmd, run, func(w io.Writer, term report.Terminal) error {
		src.writeSource(w, term)
		report.Simulation(w, term, run, report.Options{Verbose: o.verbose})
		writeReplayHint(w, term, o.traceOut)
		return nil
	})
}

func writeReplayHint(w io.Writer, term report.Terminal, dir string) {
	if dir != "" {
		fmt.Fprintf(w, "\nTo step through it:\n  %s\n", term.Accent(text.Command("kubectl", "vcdebug", "replay", "--trace", dir)))
	}
}

// recording gives run what records a session in the folder of --trace-out, or nil without one.
// The folder is opened for the first session, so that a run which cannot begin leaves nothing.
func recording[T any](dir string, run func(record func(*trace.Session) error) (T, error)) (T, error) {
	if dir == "" {
		return run(nil)
	}
	var log *trace.Writer
	var idle cluster.Delta
	var errOpen error
	result, err := run(func(session *trace.Session) error {
		if log == nil {
			if log, errOpen = trace.NewWriter(dir, trace.WriterOptions{}); errOpen != nil {
				return errOpen
			}
			idle.Remove = idleScripts(session.Input)
		}
		session.Input.Cluster = session.Input.Cluster.Apply(idle)
		return log.Append(session)
	})
	if errOpen != nil {
		return result, fmt.Errorf("--trace-out: %w", errOpen)
	} else if log != nil {
		err = errors.Join(err, log.Close())
	}
	return result, err
}
