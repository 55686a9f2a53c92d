package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newTraceGrepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grep TERMS",
		Short: "List every step that meets a breakpoint's terms",
		Long: `List the steps at which a breakpoint with these terms would stop, in all sessions
by default. Sessions in a row that repeat each other share a line; JSON and YAML
list each. replay --session N --step N opens a hit.

Files, or a cluster that runs stock Volcano, are simulated until nothing changes,
as in replay.

Finding nothing is no error, even for a name that no session has. Terms that can
never be met are, and so are a session that cannot be read and a condition that
cannot be evaluated.`,
		Example: `  kubectl vcdebug trace grep 'evict node=gpu-*' --trace run
  kubectl vcdebug trace grep 'job=lab/train discard' --last 100 -o json
  kubectl vcdebug trace grep 'allocate if node.idle.cpu < 1' -f cluster.yaml`,
		Args: cobra.MinimumNArgs(1),
	}
	r, output := addRangeFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := seek.ParseBreakpoint(strings.Join(args, " "))
		if err != nil {
			return err
		}
		g := &grep{breakpoint: b}
		src, err := g.open(cmd, r)
		if err != nil {
			return err
		}
		w := bufio.NewWriter(cmd.OutOrStdout())
		if output.isText() {
			term := report.TerminalOf(cmd.OutOrStdout())
			if src.Recorded {
				src.writeTraceSource(w, term)
			} else {
				report.Source(w, term, src.line()+", and simulated until nothing changes", src.Origin().WarningTexts)
			}
			err = g.writeText(cmd.Context(), w, term)
		} else {
			err = g.writeData(cmd.Context(), w, *output, src.Origin())
		}
		stderr := cmd.ErrOrStderr()
		err = errors.Join(err, w.Flush())
		if err == nil {
			err = g.warn(cmd, !output.isText())
		}
		report.Damage(stderr, report.TerminalOf(stderr), g.scene.History().Damage())
		return cmp.Or(err, g.incomplete())
	}
	return cmd
}

// grep writes as it searches, since a trace can hold more hits than memory does.
type grep struct {
	// scene is that of the chosen session, or the last that was simulated.
	scene      *seek.Scene
	sessions   []trace.Summary
	breakpoint seek.Breakpoint
	tally      seek.Tally
	// fault is the first thing that could not be read or tested.
	fault string
	// unsettled is set if a simulation was cut short.
	unsettled string
}

// open finds the sessions to search, and refuses terms that they cannot answer for.
func (g *grep) open(cmd *cobra.Command, r *sessionRange) (*opened, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	// As in replay, --session picks one of the simulated sessions of files.
	only := r.source.Session
	if len(r.source.Files) > 0 {
		r.source.Session = 0
	}
	src, err := r.source.open(cmd)
	if err != nil {
		return nil, err
	}
	if only != 0 && !src.Recorded && src.ID != 0 { // It picked the input that they are simulated from.
		r.Range, only = trace.Range{}, 0
	}
	history, simulate, err := src.Replay()
	if err != nil {
		return nil, err
	}
	ctx, doing, chosen := cmd.Context(), readingTrace, src.Session
	if simulate != nil {
		doing, chosen = "Simulating", func() (*trace.Session, error) { return trace.Latest(history) }
	}
	return patiently(ctx, meterOf(cmd), saying(doing), func() (*opened, error) {
		if err := g.simulate(ctx, simulate); err != nil {
			return nil, err
		}
		if _, err := history.Tail(r.Within); err != nil {
			return nil, err
		}
		if g.sessions = trace.NewList(history, src.Origin(), r.Range).Sessions; only != 0 && len(g.sessions) == 0 {
			return nil, fmt.Errorf("there is no session %d: the simulation has %d", only, len(history.Summaries()))
		}
		session, err := chosen()
		if err != nil {
			return nil, err
		}
		g.scene = seek.NewScene(history, step.NewTree(session))
		return src, seek.Answerable(ctx, g.scene, g.breakpoint)
	})
}

func (g *grep) simulate(ctx context.Context, updates func(context.Context) iter.Seq[trace.Update]) error {
	if updates == nil {
		return nil
	}
	for update := range updates(ctx) {
		if update.Lost {
			return errors.New(update.Notice)
		}
		g.unsettled = update.Notice
	}
	return ctx.Err()
}

// warn says what an answer that stands may still mislead about.
func (g *grep) warn(cmd *cobra.Command, withGaps bool) error {
	warnings := []string{g.unsettled}
	switch {
	case g.incomplete() != nil:
	case g.tally.Abridged > 0 && withGaps:
		warnings = append(warnings, "the list may lack hits, since "+g.tally.Gaps())
	case g.tally.Hits == 0:
		warnings = append(warnings, seek.WhyNone(cmd.Context(), g.scene, g.sessions, g.breakpoint))
	}
	for _, warning := range warnings {
		if warning != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", text.Safe(warning))
		}
	}
	return cmd.Context().Err()
}

// each calls write with the hits of each run of sessions, until it fails.
func (g *grep) each(ctx context.Context, write func(run seek.Found, hits []seek.Hit) error) error {
	for run := range seek.Runs(ctx, g.scene.History(), g.sessions, []seek.Breakpoint{g.breakpoint}) {
		if g.tally.Add(run); run.Err != nil {
			g.fault = cmp.Or(g.fault, run.Err.Error())
		}
		var hits []seek.Hit
		for _, stop := range run.Stops {
			if stop.Failure == "" {
				hits = append(hits, run.Hit(stop))
			} else if g.fault == "" {
				g.fault = fmt.Sprintf("at step %d of session %d, %s", stop.Step+1, run.First, stop.Failure)
			}
		}
		if err := write(run, hits); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (g *grep) incomplete() error {
	if g.fault != "" {
		return fmt.Errorf("the list may lack hits, since %s: %s", g.tally.Gaps(), g.fault)
	}
	return nil
}

func (g *grep) writeText(ctx context.Context, w *bufio.Writer, term report.Terminal) error {
	table := report.Hits{W: w, Term: term}
	if len(g.sessions) > 0 {
		table.Newest = g.sessions[len(g.sessions)-1].ID
	}
	err := g.each(ctx, func(run seek.Found, hits []seek.Hit) error {
		for _, hit := range hits {
			table.Add(hit, run.Last)
		}
		return w.Flush()
	})
	if gaps := g.tally.Gaps(); err == nil && gaps != "" {
		fmt.Fprintf(w, "Found %s, but %s.\n", g.tally, gaps)
	} else if err == nil {
		fmt.Fprintf(w, "Found %s.\n", g.tally)
	}
	return err
}

// writeData gives each hit a line of JSON, which is YAML too.
func (g *grep) writeData(ctx context.Context, w io.Writer, format output, origin cluster.Origin) error {
	var head bytes.Buffer
	if err := format.encode(&head, struct {
		Source cluster.Origin `json:"source"`
		Terms  string         `json:"terms"`
	}{origin, g.breakpoint.String()}); err != nil {
		return err
	}
	// What could not be made YAML was left as JSON.
	opening, isJSON := strings.CutSuffix(head.String(), "\n}\n")
	begin, end := "hits: [", "\n  ]\nsessions: %d\nuntested: %d\nunread: %d\nabridged: %d\n"
	if isJSON {
		begin, end = ",\n  \"hits\": [", "\n  ],\n  \"sessions\": %d,\n  \"untested\": %d,\n  \"unread\": %d,\n  \"abridged\": %d\n}\n"
	}
	fmt.Fprint(w, opening, begin)
	separator := ""
	err := g.each(ctx, func(run seek.Found, hits []seek.Hit) error {
		for id := run.First; id <= run.Last && len(hits) > 0 && ctx.Err() == nil; id++ {
			for _, hit := range hits {
				hit.Session = id
				line, _ := json.Marshal(hit) // It holds only strings and numbers.
				if _, err := fmt.Fprintf(w, "%s\n    %s", separator, text.SafeJSON(line)); err != nil {
					return err
				}
				separator = ","
			}
		}
		return nil
	})
	if err == nil {
		fmt.Fprintf(w, end, g.tally.Searched, g.tally.Untested, g.tally.Unread, g.tally.Abridged)
	}
	return err
}
