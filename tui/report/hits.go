package report

import (
	"cmp"
	"fmt"
	"io"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/internal/text"
)

// SessionRange writes "3", or "3-17".
func SessionRange(first, last uint64) string {
	if first == last {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

// Hits writes each hit as it is found, so its columns are as wide as any can be.
type Hits struct {
	W    io.Writer
	Term Terminal
	// Newest is the last session that is searched.
	Newest uint64
	begun  bool
}

// Add writes a hit that the sessions up to last have too.
func (h *Hits) Add(hit seek.Hit, last uint64) {
	columns := func(session string, step any, action string) string {
		return fmt.Sprintf("%-*s  %6v  %-8s  ", max(len("SESSION"), 2*len(fmt.Sprint(h.Newest))+1), session, step, action)
	}
	if !h.begun {
		h.begun = true
		fmt.Fprintln(h.W, h.Term.Dim(columns("SESSION", "STEP", "ACTION")+"WHY"))
	}
	fmt.Fprintln(h.W, Hang(columns(SessionRange(hit.Session, last), hit.Step, cmp.Or(text.Safe(hit.Action), "-")), hit.Why, h.Term.Width))
}
