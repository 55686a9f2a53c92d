package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// A meter keeps one line of a terminal up to date, once work has taken a
// second. It is safe for concurrent use.
type meter struct {
	mu    sync.Mutex
	w     io.Writer
	due   time.Time
	shown string
}

func newMeter(w io.Writer) *meter {
	if !isTerminal(w) {
		w = io.Discard
	}
	return &meter{w: w, due: time.Now().Add(time.Second)}
}

// meterOf returns the meter for working out a command's answer. It shows nothing beside one that a program reads.
func meterOf(cmd *cobra.Command) *meter {
	if flag := cmd.Flag("output"); !isTerminal(cmd.OutOrStdout()) || flag != nil && !new(output(flag.Value.String())).isText() {
		return newMeter(io.Discard)
	}
	return newMeter(cmd.ErrOrStderr())
}

// patiently shows what is being done, and for how long, until work returns. If ctx ends
// first it returns at once, so work must have nothing to tidy up.
func patiently[T any](ctx context.Context, m *meter, doing func() string, work func() (T, error)) (T, error) {
	defer m.stop()
	var result, none T
	done, began, ticks := make(chan error, 1), time.Now(), time.Tick(250*time.Millisecond)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	for {
		select {
		case <-ticks:
			m.show("%s (%s)", doing(), time.Since(began).Truncate(time.Second))
		case <-ctx.Done():
			return none, ctx.Err()
		case err := <-done:
			if ctx.Err() != nil { // It may have been cut short.
				return none, ctx.Err()
			}
			return result, err
		}
	}
}

func saying(words string) func() string { return func() string { return words } }

// show uses no escape sequence, which not every terminal has.
func (m *meter) show(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().After(m.due) {
		m.shown, m.due = fmt.Sprintf("%-*s", len(m.shown), fmt.Sprintf(format, args...)), time.Now().Add(200*time.Millisecond)
		fmt.Fprint(m.w, "\r", m.shown)
	}
}

// stop clears the line for good.
func (m *meter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown != "" {
		fmt.Fprintf(m.w, "\r%*s\r", len(m.shown), "")
	}
	m.w = io.Discard
}
