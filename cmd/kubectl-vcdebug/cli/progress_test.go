package cli

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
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
