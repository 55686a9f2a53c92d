// Package tui steps through scheduling sessions in a terminal, forwards and
// backwards, recorded or live. It asks package inspect for every answer and
// knows no scheduling rule.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/record"
)

// Options says where to begin. Its zero value opens the newest session on
// the process's terminal.
type Options struct {
	// Session is the ID of the session to open.
	Session uint64
	// Step, if set, is the step of that session to open, counted from 1.
	Step int
	// Reopening is what Y copies.
	Reopening Reopening
	// Breakpoints, such as "job=lab/train discard", are set and run to, from
	// Session or else the first.
	Breakpoints []string
	// Namespace, if set, narrows the list of waiting jobs.
	Namespace string
	// KubectlArgs, such as --context, go into the commands of fixes.
	KubectlArgs []string
	// Reader reads the manifests that a branch applies.
	Reader cluster.Reader
	// Updates, if set, yields whenever the history has grown, until it is
	// complete or ctx ends.
	Updates func(ctx context.Context) iter.Seq[trace.Update]
	// Live makes the view follow the newest session.
	Live bool

	Input  io.Reader
	Output io.Writer
}

// Check reports a mistake in o, so that a caller can do so before it has
// read anything.
func (o Options) Check() error {
	if o.Step < 0 {
		return errors.New("steps are counted from 1")
	}
	_, err := o.breakpoints()
	return err
}

func (o Options) breakpoints() ([]seek.Breakpoint, error) {
	breakpoints := make([]seek.Breakpoint, len(o.Breakpoints))
	for i, terms := range o.Breakpoints {
		var err error
		if breakpoints[i], err = seek.ParseBreakpoint(terms); err != nil {
			return nil, fmt.Errorf("breakpoint %q: %w", terms, err)
		}
	}
	return breakpoints, nil
}

// Run shows a history until the user quits or ctx ends.
func Run(ctx context.Context, history trace.History, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m, err := newModel(ctx, history, o)
	if err != nil {
		return err
	}
	options := []tea.ProgramOption{tea.WithContext(ctx)}
	if o.Input != nil {
		options = append(options, tea.WithInput(o.Input))
	}
	if o.Output != nil {
		options = append(options, tea.WithOutput(o.Output))
	}
	_, err = tea.NewProgram(m, options...).Run()
	failed := err != nil && ctx.Err() == nil && !errors.Is(err, tea.ErrInterrupted)
	cancel()
	saving.Lock()
	defer saving.Unlock()
	if failed {
		return err
	}
	return m.failure
}

// supply keeps feed up to date for as long as there are updates.
func (o Options) supply(ctx context.Context, feed *record.Feed) {
	if o.Updates != nil {
		feed.Refresh()
		for update := range o.Updates(ctx) {
			feed.Update(update.History, update.Notice, update.Lost)
		}
	}
	feed.Finish()
}
