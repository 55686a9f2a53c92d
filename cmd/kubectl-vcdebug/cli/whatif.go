package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

type whatIfOptions struct {
	source    *sourceFlags
	output    *output
	scenario  rerun.Scenario
	manifests []string
	// sessions is zero without --sessions.
	sessions          trace.Range
	verbose, exitCode bool
}

func newWhatIfCommand() *cobra.Command {
	o := whatIfOptions{}
	cmd := &cobra.Command{
		Use:   "whatif",
		Short: "Say which decisions a change would alter",
		Long: `Simulate the cluster twice, as it is and with your changes, each until it
settles, and print the jobs that fare differently and the queues' shares.
Nothing is applied.

--exit-code gives 2 unless every workload that you apply or patch is known to
start. Without such a workload, it gives 2 unless it is known that no job is
evicted or made to wait. A change that would be refused always gives 2.

With --sessions, each of those recorded sessions is instead run once more, from
its own input with the changes made.`,
		Example: `  # Would this job start, and at whose cost?
  kubectl vcdebug whatif --apply job.yaml --exit-code

  kubectl vcdebug whatif --delete vcjob/oversized -n vision
  kubectl vcdebug whatif --patch 'queue/lab={"spec":{"weight":3}}'
  kubectl vcdebug whatif --drain gpu-1 --uncordon gpu-7 --add-nodes gpu-2=3

  # What would another configuration have decided?
  kubectl vcdebug whatif --trace ./trace --sessions all --config new.conf`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.source = addSourceFlags(cmd)
	o.output = addOutputFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&o.manifests, "apply", nil, "Add or replace the objects at this `path` (repeatable)")
	flags.StringArrayVar(&o.scenario.Patch, "patch", nil, "Merge a patch into an object: `KIND/NAME=PATCH` (repeatable)")
	flags.StringSliceVar(&o.scenario.Delete, "delete", nil, "Delete the object `KIND/NAME` and what it owns (repeatable)")
	flags.StringSliceVar(&o.scenario.AddNodes, "add-nodes", nil, "Add nodes like an existing one: `NODE[=COUNT]` (repeatable)")
	flags.StringSliceVar(&o.scenario.Drain, "drain", nil, "Cordon this `node` and evict its pods (repeatable)")
	flags.StringSliceVar(&o.scenario.Uncordon, "uncordon", nil, "Let this `node` take pods again (repeatable)")
	flags.StringVar(&o.scenario.ConfigFile, "config", "", "Swap the scheduler's configuration for the one in this `file`")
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

func (o *whatIfOptions) run(cmd *cobra.Command) error {
	if err := o.check(); err != nil {
		return err
	}
	src, err := o.source.open(cmd)
	if err != nil {
		return err
	}
	warnings, err := o.readScenario(cmd, src.namespace)
	if err != nil {
		return err
	}
	answer, err := patiently(cmd.Context(), meterOf(cmd), saying("Simulating"), func() (*rerun.WhatIf, error) { return o.answer(cmd, src) })
	if err != nil {
		return err
	}
	answer.Source = rerun.SourceOf(src.Input(), src.Origin())
	answer.Notes = append(answer.Notes, answer.Source.Caveats()...)
	answer.Source.Warnings = cluster.JoinWarnings(src.Origin().Warnings, warnings)
	err = o.output.print(cmd, answer, func(w io.Writer, term report.Terminal) error {
		report.Source(w, term, src.line(), answer.Source.WarningTexts)
		report.WhatIf(w, term, answer, report.Options{Verbose: o.verbose})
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
	case len(o.manifests)+len(s.Patch)+len(s.Delete)+len(s.AddNodes)+len(s.Drain)+len(s.Uncordon)+len(s.ConfigFile) == 0:
		return errors.New("say what to change, with --apply, --patch, --delete, --add-nodes, --drain, --uncordon or --config; " +
			"-f and --scheduler-conf give the cluster as it is")
	case o.exitCode && o.sessions.From != 0:
		return errors.New("--exit-code judges where the cluster ends up, and --sessions runs each session apart; use --session")
	case slices.Contains(o.manifests, "-") && slices.Contains(o.source.Files, "-"):
		return errors.New("-f and --apply cannot both read standard input")
	}
	return nil
}

func (o *whatIfOptions) readScenario(cmd *cobra.Command, namespace string) (warnings cluster.Warnings, err error) {
	o.scenario.Namespace = namespace
	if len(o.manifests) > 0 {
		in, origin, err := cluster.Reader{Stdin: cmd.InOrStdin(), Namespace: o.source.Namespace, Kinds: o.source.Kinds}.Read(o.manifests...)
		if err != nil {
			return warnings, fmt.Errorf("--apply: %w", err)
		}
		o.scenario.Apply = slices.DeleteFunc(slices.Collect(in.Cluster.All()), cluster.Implied)
		// These files are not meant to be a whole cluster.
		warnings = origin.WarningsExcept(cluster.WarnMissingKinds, cluster.WarnNoController)
		if len(o.scenario.Apply) == 0 {
			return warnings, errors.New(strings.Join(append([]string{"--apply: " + origin.Name + " holds nothing that scheduling reads"},
				warnings.WarningTexts...), "\n"))
		}
	}
	if path := o.scenario.ConfigFile; path != "" {
		if o.scenario.Config, err = source.ReadConfig(path); err != nil {
			return warnings, fmt.Errorf("--config: %w", err)
		}
	}
	return warnings, nil
}

func (o *whatIfOptions) answer(cmd *cobra.Command, src *opened) (*rerun.WhatIf, error) {
	if o.sessions.From == 0 {
		base, err := src.Scheduler()
		if err != nil {
			return nil, err
		}
		return o.scenario.Settle(cmd.Context(), base, src.Origin())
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
