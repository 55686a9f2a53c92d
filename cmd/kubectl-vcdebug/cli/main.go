package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/capture"
	"github.com/vcdebug/vcdebug/tui/report"
)

// exitError is the error of a command that has said all it has to say and
// ends with this status.
type exitError int

const (
	errFailed      exitError = 1
	errInterrupted exitError = 130
)

func (s exitError) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// client-go logs what it also returns, and would write over an answer or the
// TUI. Its logger can safely be set only before any goroutine uses it.
func init() { klog.SetLogger(klog.Logger{}) }

// Main runs the process's command line and returns its exit status.
func Main() int {
	// The tracer must not exit on a signal before it has let its process go.
	if len(os.Args) == 3 && os.Args[1] == capture.TracerCommand {
		return int(statusOf(context.Background(), capture.ServeTracer(os.Args[2], compileUntil), os.Stderr))
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go stopOnSignal(cancel)
	root, understood := newRootCommand(), false
	root.SetArgs(arguments(os.Args))
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		err = fmt.Errorf("%w\nUsage: %s\nFor more, see '%s --help'", err, cmd.UseLine(), cmd.CommandPath())
	}
	return int(statusOf(ctx, err, os.Stderr))
}

// stopOnSignal gives a command a moment to tidy up, and ends one that is busy
// with work that takes no context. A second signal ends it at once.
func stopOnSignal(cancel context.CancelFunc) {
	const grace = 10 * time.Second
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	<-signals
	cancel()
	select {
	case <-signals:
	case <-time.After(grace):
	}
	os.Exit(int(errInterrupted))
}

// statusOf also prints the error.
func statusOf(ctx context.Context, err error, stderr io.Writer) exitError {
	var status exitError
	switch {
	case err == nil || errors.As(err, &status):
		return status
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return errInterrupted
	}
	fmt.Fprintln(stderr, report.TerminalOf(stderr).Bad("error:"), text.SafeLines(err.Error()))
	return errFailed
}
