package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vcdebug/vcdebug/inspect/derive"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
	"github.com/vcdebug/vcdebug/tui"
)

// processOptions are the flags of attach that go with --pid.
type processOptions struct {
	flags          *pflag.FlagSet
	pid            int
	job, traceOut  string
	until          string
	terms          seek.Breakpoint
	budget         probe.Budget
	yes, noCompare bool
}

func addProcessFlags(cmd *cobra.Command) *processOptions {
	o := &processOptions{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	o.flags.IntVar(&o.pid, "pid", 0, "Capture what the scheduler process with this `ID` decides")
	o.flags.IntVar(&o.budget.Sessions, "sessions", 1, "With --pid, capture `N` sessions")
	o.flags.StringVar(&o.job, "job", "", "With --pid, follow only the PodGroup, or its owner, of this `name`")
	o.flags.StringVar(&o.until, "until", "", "With --pid, wait for a session that meets a breakpoint's `terms`, such as 'job=late commit'")
	o.flags.StringVar(&o.traceOut, "trace-out", "", "With --pid, keep the capture in this `folder` instead of showing it")
	o.flags.DurationVar(&o.budget.Pause, "max-pause", capture.DefaultPause,
		"With --pid, let go after stopping it for `DURATION` in all, or with --until in a minute")
	o.flags.IntVar(&o.budget.Hits, "max-hits", capture.DefaultHits, "With --pid, let go after `N` stops")
	o.flags.DurationVar(&o.budget.Timeout, "timeout", 0, "With --pid, let go after `DURATION` (default 1m, or 1h with --until)")
	o.flags.BoolVar(&o.noCompare, "no-compare", false, "With --pid, do not compare the process's view with the API server's")
	o.flags.BoolVarP(&o.yes, "yes", "y", false, "With --pid, attach without asking")
	cmd.Flags().AddFlagSet(o.flags)
	return o
}

// given returns the name of one of the flags that was given, or "".
func (o *processOptions) given() (name string) {
	o.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

// check refuses what it can before the process is looked at.
func (o *processOptions) check(cmd *cobra.Command, view *tui.Options) error {
	for _, name := range []string{"filename", "trace", "scheduler-url", "session", "rerun", "scheduler-conf", "behavior", "seed", "now"} {
		if cmd.Flags().Changed(name) && o.flags.Changed("pid") {
			return fmt.Errorf("--%s does not go with --pid, which shows what the process itself decides", name)
		}
	}
	waits := o.flags.Changed("until")
	if !o.flags.Changed("timeout") {
		if o.budget.Timeout = time.Minute; waits {
			o.budget.Timeout = untilTimeout
		}
	}
	var err error
	if waits {
		o.terms, err = seek.ParseBreakpoint(o.until)
	}
	switch b := o.budget; {
	case !o.flags.Changed("pid"):
		return fmt.Errorf("--%s needs --pid", o.given())
	case o.pid <= 0:
		return errors.New("--pid needs the ID of a process")
	case b.Sessions <= 0 || b.Hits <= 0 || b.Timeout <= 0 || b.Pause <= 0:
		return errors.New("--sessions, --max-hits, --max-pause and --timeout must be above 0")
	case err != nil:
		return fmt.Errorf("--until: %w", err)
	case waits && o.job != "":
		return errors.New("--job does not go with --until; write job=NAME among its terms")
	case len(view.Breakpoints) > 0 && o.traceOut != "":
		return errors.New("--break is for the view, which --trace-out replaces; " + tryUntil(view.Breakpoints))
	case view.Step != 0:
		return errors.New("--step does not go with --pid; give it to replay")
	case o.traceOut == "" && !onTerminal(cmd):
		return errors.New("without a terminal to show the capture in, --pid needs --trace-out")
	}
	return view.Check()
}

func (o *processOptions) run(cmd *cobra.Command, flags *sourceFlags, view tui.Options) error {
	if err := o.check(cmd, &view); err != nil {
		return err
	}
	if len(view.Breakpoints) > 0 && o.until == "" {
		paragraphs(cmd.ErrOrStderr())("", "--break searches only the sessions that come next; %s.", tryUntil(view.Breakpoints))
	}
	tracer, err := capture.Start(cmd.Context(), o.pid)
	if err != nil {
		return err
	}
	defer tracer.Close()
	if err := o.agree(cmd, tracer.Target); err != nil {
		return err
	}
	if o.traceOut != "" {
		if err := capture.Write(o.traceOut, nil, nil); err != nil {
			return fmt.Errorf("--trace-out: %w", err)
		}
	}
	result, err := o.capture(cmd, tracer, flags)
	if err != nil {
		return err
	}
	o.writeCapture(cmd.OutOrStdout(), result)
	failure := errors.Join(cmd.Context().Err(), result.Err())
	if o.traceOut != "" && len(result.Sessions) > 0 {
		if err := capture.Write(o.traceOut, result.Sessions, o.notes(result, time.Now())); err != nil {
			return errors.Join(fmt.Errorf("--trace-out: %w", err), failure)
		}
	}
	history := derive.History(cmd.Context(), trace.NewMemory(result.Sessions...))
	if len(result.Sessions) == 0 {
		return failure
	}
	view.Session = result.Sessions[0].ID
	if cmd.Context().Err() == nil {
		view.Step = o.writeFindings(cmd.OutOrStdout(), history)
	}
	switch {
	case o.traceOut != "":
		o.writeReopening(cmd.OutOrStdout(), view)
	case cmd.Context().Err() == nil:
		failure = errors.Join(browse(cmd, history, view), failure)
	}
	return failure
}

// agree refuses terms that the target can never meet, and has the user accept the risk.
func (o *processOptions) agree(cmd *cobra.Command, target probe.Target) error {
	if o.until != "" {
		if err := o.terms.Awaitable(capture.StockCodes(target)); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
	}
	stderr := cmd.ErrOrStderr()
	o.writeRisk(stderr, target)
	if o.yes {
		return nil
	}
	if !isTerminal(cmd.InOrStdin()) {
		return errors.New("not attached: there is no terminal to ask on; --yes accepts the risk")
	}
	fmt.Fprint(stderr, "Attach? [y/N] ")
	defer fmt.Fprintln(stderr)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not attached")
		}
		return nil
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	}
}

// capture attaches between two readings of the cluster.
func (o *processOptions) capture(cmd *cobra.Command, tracer *capture.Tracer, flags *sourceFlags) (*capture.Capture, error) {
	request := capture.Request{Focus: probe.Focus(o.job), Budget: o.budget, Until: o.until}
	if namespace := *flags.kube.Namespace; namespace != "" && o.job != "" && !strings.Contains(o.job, "/") {
		request.Focus = probe.Focus(namespace + "/" + o.job)
	}
	var before, after capture.Reading
	var unread error
	if !o.noCompare {
		before, unread = readCluster(cmd, flags)
	}
	show, stop := o.showWaiting(cmd.ErrOrStderr())
	request.Waiting = show
	result, err := tracer.Capture(cmd.Context(), request)
	stop()
	if err != nil || o.noCompare || len(result.Sessions) == 0 || cmd.Context().Err() != nil {
		return result, err
	}
	if unread == nil {
		after, unread = readCluster(cmd, flags)
	}
	if unread != nil {
		firstLine, _, _ := strings.Cut(unread.Error(), "\n")
		result.Comparison = &capture.Comparison{Failure: firstLine}
	} else {
		result.Comparison = capture.Compare(result.Sessions[len(result.Sessions)-1], before, after)
	}
	return result, nil
}

func readCluster(cmd *cobra.Command, flags *sourceFlags) (capture.Reading, error) {
	flags.Rerun = true
	src, err := flags.open(cmd)
	if err != nil {
		return capture.Reading{}, err
	}
	return capture.Reading{Input: src.Input(), Origin: src.Origin()}, nil
}

func (o *processOptions) writeReopening(w io.Writer, view tui.Options) {
	args := []string{"kubectl", "vcdebug", "replay", "--trace", o.traceOut}
	if view.Step > 0 {
		args = append(args, "--session", fmt.Sprint(view.Session), "--step", fmt.Sprint(view.Step))
	}
	fmt.Fprintf(w, "\nRead it with replay, trace show or explain:\n  %s\n", text.Safe(text.Command(args...)))
}
