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
	"slices"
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

Finding nothing is no error. Terms that can never be met are, and so are a
session that cannot be read and a condition that cannot be evaluated.`,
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
		src, history, list, err := r.open(cmd)
		if err != nil {
			return err
		}
		g := &grep{history: history, sessions: list.Sessions, breakpoint: b}
		note, err := g.vet(cmd, src, src.Follow != nil && r.source.Trace == "")
		if err != nil {
			return err
		}
		w := bufio.NewWriter(cmd.OutOrStdout())
		if output.isText() {
			term := report.TerminalOf(cmd.OutOrStdout())
			src.writeTraceSource(w, term)
			err = g.writeText(cmd.Context(), w, term)
		} else {
			err = g.writeData(cmd.Context(), w, *output, list.Source)
		}
		stderr := cmd.ErrOrStderr()
		err = errors.Join(err, w.Flush())
		if note != "" && g.tally.Hits == 0 {
			fmt.Fprintln(stderr, "Warning:", text.Safe(note))
		}
		report.Damage(stderr, report.TerminalOf(stderr), history.Damage())
		return cmp.Or(err, g.incomplete())
	}
	return cmd
}

// grep writes as it searches, since a trace can hold more hits than memory does.
type grep struct {
	history    trace.History
	sessions   []trace.Summary
	breakpoint seek.Breakpoint
	tally      seek.Tally
	// fault is the first thing that could not be read or tested.
	fault string
}

func (g *grep) vet(cmd *cobra.Command, src *opened, live bool) (note string, err error) {
	scene, err := sceneOf(src)
	if err != nil {
		return "", err
	}
	return patiently(cmd.Context(), meterOf(cmd), saying(readingTrace), func() (string, error) {
		return seek.Vet(cmd.Context(), scene, live, g.breakpoint)
	})
}

// keepHits narrows the events of a session to a breakpoint's stops, and to the steps above and below them.
func keepHits(ctx context.Context, src *opened, terms string, events []int) ([]int, error) {
	b, err := seek.ParseBreakpoint(terms)
	if err != nil {
		return nil, err
	}
	scene, err := sceneOf(src)
	if err != nil {
		return nil, err
	}
	stops, err := scene.Stops(ctx, []seek.Breakpoint{b})
	if err == nil && len(stops) == 0 {
		_, err = seek.Vet(ctx, scene, false, b)
	}
	kept := make([]bool, scene.Len())
	for _, stop := range stops {
		if stop.Failure != "" {
			return nil, fmt.Errorf("step %d cannot be tested: %s", stop.Step+1, stop.Failure)
		}
		for i := stop.Step; i < scene.Next(stop.Step); i++ {
			kept[i] = true
		}
		for _, i := range scene.Stack(stop.Step) {
			kept[i] = true
		}
	}
	return slices.DeleteFunc(events, func(i int) bool { return !kept[i] }), err
}

func sceneOf(src *opened) (*seek.Scene, error) {
	session, err := src.Session()
	if err != nil {
		return nil, err
	}
	history, err := src.History()
	return seek.NewScene(history, step.NewTree(session)), err
}

// each calls write with the hits of each run of sessions, until it fails.
func (g *grep) each(ctx context.Context, write func(run seek.Found, hits []seek.Hit) error) error {
	for run := range seek.Runs(ctx, g.history, g.sessions, []seek.Breakpoint{g.breakpoint}) {
		if g.tally.Add(run, nil); run.Err != nil {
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
	if gaps := g.tally.Gaps(); gaps != "" {
		return fmt.Errorf("the list may lack hits, since %s: %s", gaps, g.fault)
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
	begin, end := "hits: [", "\n  ]\nsessions: %d\nuntested: %d\nunread: %d\n"
	if isJSON {
		begin, end = ",\n  \"hits\": [", "\n  ],\n  \"sessions\": %d,\n  \"untested\": %d,\n  \"unread\": %d\n}\n"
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
		fmt.Fprintf(w, end, g.tally.Searched, g.tally.Untested, g.tally.Unread)
	}
	return err
}
