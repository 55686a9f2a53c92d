package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

type whatIfOptions struct {
	source   *sourceFlags
	output   *output
	scenario rerun.Scenario
	traceOut string
	// sessions is zero without --sessions.
	sessions          trace.Range
	verbose, exitCode bool
}

func newWhatIfCommand() *cobra.Command {
	o := whatIfOptions{}
	cmd := &cobra.Command{
		Use:   "whatif [CHANGE...]",
		Short: "Say which decisions a change would alter",
		Long: `Simulate the cluster twice, as it is and with your changes, each until it
settles, and print the jobs that fare differently and the queues' shares.
Nothing is applied.

Give a change as a flag, or in the words that :whatif takes in replay:
"queue/lab weight=3" sets a field, "binpack.weight=9" changes the configuration,
and "behavior NAME" or "seed N" holds for the changed side alone.

--exit-code gives 2 unless every workload that you apply or patch is known to
start. Without such a workload, it gives 2 unless it is known that no job is
evicted or made to wait. A change that would be refused always gives 2.

With --sessions, each of those recorded sessions is instead run once more, from
its own input with the changes made.`,
		Example: `  # Would this job start, and at whose cost?
  kubectl vcdebug whatif --apply job.yaml --exit-code

  kubectl vcdebug whatif --delete vcjob/oversized -n vision
  kubectl vcdebug whatif --patch 'queue/lab={"spec":{"weight":3}}'
  kubectl vcdebug whatif queue/lab weight=3 --trace-out heavier
  kubectl vcdebug whatif --drain gpu-1 --uncordon gpu-7 --add-nodes gpu-2=3

  # What would another configuration have decided?
  kubectl vcdebug whatif --trace ./trace --sessions all --config new.conf`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	o.source = addSourceFlags(cmd)
	o.output = addOutputFlag(cmd)
	flags := cmd.Flags()
	for _, verb := range rerun.Verbs {
		if verb.Usage != "" {
			flags.Func(verb.Name, verb.Usage, func(value string) error { return verb.Add(&o.scenario, value) })
		}
	}
	flags.StringVar(&o.traceOut, "trace-out", "", "Record the changed sessions in this `folder`, after any already there")
	flags.Func("sessions", "Run these recorded sessions again: a `range` such as 10-20, 10- or all", o.setSessions)
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "List every job, pod and share that differs")
	flags.BoolVar(&o.exitCode, "exit-code", false, "Exit with 2 unless the workloads applied are known to start or, without any, no job is harmed")
	return cmd
}

func (o *whatIfOptions) setSessions(value string) error {
	if value == "all" {
		value = "1-"
	}
	from, to, isRange := strings.Cut(value, "-")
	if !isRange {
		to = from
	}
	first, errFrom := strconv.ParseUint(from, 10, 64)
	last, errTo := strconv.ParseUint(cmp.Or(to, "0"), 10, 64)
	o.sessions = trace.Range{From: first, To: last}
	if errFrom != nil || errTo != nil || first == 0 || to != "" && last < first {
		return errors.New("use a range such as 10-20, 10- or all")
	}
	return nil
}

func (o *whatIfOptions) run(cmd *cobra.Command, changes []string) error {
	if err := o.scenario.Parse(changes); err != nil {
		return err
	}
	if err := o.check(); err != nil {
		return err
	}
	src, err := o.source.open(cmd)
	if err != nil {
		return err
	}
	o.scenario.Namespace = src.namespace
	warnings, err := o.scenario.Read(cluster.Reader{Stdin: cmd.InOrStdin(), Namespace: o.source.Namespace, Kinds: o.source.Kinds})
	if err != nil {
		return err
	}
	waiting := cmd.Context()
	if o.traceOut != "" { // A trace must be closed, and the simulation stops by itself.
		waiting = context.WithoutCancel(waiting)
	}
	answer, err := patiently(waiting, meterOf(cmd), saying("Simulating"), func() (*rerun.WhatIf, error) { return o.answer(cmd, src) })
	if err != nil {
		return err
	}
	answer.Source = rerun.SourceOf(src.Input(), src.Origin())
	answer.Notes = append(answer.Notes, answer.Source.Caveats()...)
	answer.Source.Warnings = cluster.JoinWarnings(src.Origin().Warnings, warnings)
	err = o.output.print(cmd, answer, func(w io.Writer, term report.Terminal) error {
		report.Source(w, term, src.line(), answer.Source.WarningTexts)
		report.WhatIf(w, term, answer, report.Options{Verbose: o.verbose})
		writeReplayHint(w, term, o.traceOut)
		return nil
	})
	if err == nil && o.exitCode && !answer.Healthy {
		return errBlocked
	}
	return err
}

// check refuses early what would otherwise fail after a long read.
func (o *whatIfOptions) check() error {
	s := &o.scenario
	switch {
	case s.IsEmpty():
		return errors.New("say what to change, with KIND/NAME FIELD=VALUE, --apply, --patch, --delete, --add-nodes, --cordon, --drain, " +
			"--uncordon or --config; -f and --scheduler-conf give the cluster as it is")
	case o.traceOut != "" && o.sessions.From != 0:
		return errors.New("--trace-out keeps one simulation, and --sessions runs each session apart; use --session")
	case sameFile(o.traceOut, folderOf(o.source.Trace)):
		return errors.New("--trace-out needs a folder of its own: a what-if would become the latest session of the trace that it reads")
	case o.exitCode && o.sessions.From != 0:
		return errors.New("--exit-code judges where the cluster ends up, and --sessions runs each session apart; use --session")
	case slices.Contains(s.Manifests, "-") && slices.Contains(o.source.Files, "-"):
		return errors.New("-f and --apply cannot both read standard input")
	}
	return nil
}

// folderOf returns the folder of a trace, which may be given by one of its files.
func folderOf(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return filepath.Dir(path)
	}
	return path
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (o *whatIfOptions) answer(cmd *cobra.Command, src *opened) (*rerun.WhatIf, error) {
	if o.sessions.From == 0 {
		base, err := src.Scheduler()
		if err != nil {
			return nil, err
		}
		return recording(o.traceOut, func(record func(*trace.Session) error) (*rerun.WhatIf, error) {
			o.scenario.From, o.scenario.Record = src.ID, record
			return o.scenario.Settle(cmd.Context(), base, src.Origin())
		})
	}
	if !src.Recorded {
		return nil, errors.New("--sessions picks recorded sessions, and a re-run has none")
	}
	log, _ := src.History() // Only a re-run can fail.
	if _, err := log.Tail(o.sessions.Within); err != nil {
		return nil, err
	}
	chosen := trace.NewList(log, src.Origin(), o.sessions).Sessions
	if len(chosen) == 0 {
		all := log.Summaries()
		return nil, fmt.Errorf("--sessions: the trace holds sessions %d to %d", all[0].ID, all[len(all)-1].ID)
	}
	return o.scenario.Over(cmd.Context(), log, chosen)
}
