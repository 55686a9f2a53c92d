package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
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

// show uses no escape sequence, which not every terminal has, so lines must only grow.
func (m *meter) show(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().After(m.due) {
		m.shown, m.due = fmt.Sprintf(format, args...), time.Now().Add(200*time.Millisecond)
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
