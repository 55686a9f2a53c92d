package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui"
)

func TestTheMeterShowsOnlySlowWork(t *testing.T) {
	for took, want := range map[time.Duration]string{900 * time.Millisecond: "", 3 * time.Second: "\r2 of 3\r      \r"} {
		synctest.Test(t, func(t *testing.T) {
			var screen strings.Builder
			m := newMeter(io.Discard)
			m.w = &screen
			m.show("%d of 3", 1)
			time.Sleep(took)
			m.show("%d of 3", 2)
			m.stop()
			time.Sleep(time.Minute)
			if m.show("%d of 3", 3); screen.String() != want {
				t.Errorf("after %s: %q, want %q", took, screen.String(), want)
			}
		})
	}
}

func TestWorkThatTakesNoContextIsShownAndGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		m := newMeter(io.Discard)
		m.w = &screen
		ctx, cancel := context.WithTimeout(t.Context(), 1400*time.Millisecond)
		defer cancel()
		stuck := make(chan int)
		defer close(stuck)
		_, err := patiently(ctx, m, saying("Reading"), func() (int, error) { return <-stuck, nil })
		if want := "\rReading (1s)\r            \r"; !errors.Is(err, context.DeadlineExceeded) || screen.String() != want {
			t.Errorf("got %v and %q, want %q", err, &screen, want)
		}
	})
}

// A stuckHistory is listed only once its channel is closed.
type stuckHistory struct {
	trace.History
	stuck chan trace.Tail
}

func (h stuckHistory) Tail(func([]trace.Summary) bool) (trace.Tail, error) { return <-h.stuck, nil }

func TestListingALongTraceIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		cmd, history := new(cobra.Command), stuckHistory{stuck: make(chan trace.Tail)}
		defer close(history.stuck)
		cmd.SetContext(ctx)
		if err := browse(cmd, history, tui.Options{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
