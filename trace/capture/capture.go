// Package capture records what a running scheduler decides.
//
// The tracing is done by a second copy of this program, in a session of its
// own, so that suspending this one never holds the scheduler still, and so that
// the kernel can kill a tracer that overstays. It lets the scheduler go as soon
// as its standard input closes. If it dies, the kernel does.
package capture

import (
	"errors"
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
	"github.com/vcdebug/vcdebug/trace/capture/volcano"
)

// TracerCommand is the first argument with which [Start] runs this program
// again. The program must then pass the second to [ServeTracer].
const TracerCommand = "__tracer"

// Request says what to capture.
type Request struct {
	Focus  probe.Focus  `json:"focus,omitempty"`
	Budget probe.Budget `json:"budget"`
	// Until, if set, holds the terms that a session must meet to count, and to be kept.
	Until string `json:"until,omitempty"`
	// Waiting, if set, hears how that goes: first once no session can be missed any more.
	Waiting func(Progress) `json:"-"`
}

// Progress is how long a capture has waited, and at what cost.
type Progress struct {
	probe.Seen
	Paused time.Duration `json:"paused"`
}

// Terms are what a capture waits for. Their Take is the tracer's to fill in.
type Terms struct {
	probe.Wanted
	// MetBy judges a whole session, while the process runs.
	MetBy func(*trace.Session) (bool, error)
}

// A Compiler reads [Request.Until]. Terms are another layer's, so the tracer's program supplies it.
type Compiler func(terms string) (Terms, error)

// Capture is what was seen, and at what cost.
type Capture struct {
	probe.Outcome
	Target probe.Target
	// Sessions may end in one that was cut short. They are not numbered.
	Sessions []*trace.Session
	// Whole counts those that were not.
	Whole int
	// Seen is set if the capture waited for a session.
	Seen *probe.Seen
	// Comparison is for the caller to fill in.
	Comparison *Comparison
}

// Err says why the capture counts as a failure, if it does.
func (c *Capture) Err() error {
	switch {
	case c.Ending == probe.Failed:
		return fmt.Errorf("%s: %s", c.Ending, c.Failure)
	case c.Ending == probe.Exited || c.Ending == probe.Interrupted:
		return probe.EndedError{Ending: c.Ending}
	case len(c.Sessions) == 0 && c.Seen != nil:
		return errors.New("no session met the terms")
	case len(c.Sessions) == 0:
		return errors.New("nothing was captured")
	}
	return nil
}

// DefaultHits is enough for a few hundred placements by stock Volcano.
const DefaultHits = 5000

// DefaultPause is a budget of paused time that a liveness probe of ten seconds survives.
const DefaultPause = 5 * time.Second

// StockCodes returns the rules that a capture of the target can name, or nil if it is not stock Volcano and so has all.
func StockCodes(target probe.Target) []trace.Code {
	if target.Program != volcano.Table().Program {
		return nil
	}
	return volcano.Codes()
}

// Write adds sessions, which it numbers, and then notes to the trace in dir.
func Write(dir string, sessions []*trace.Session, notes []trace.Note) error {
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	if err != nil {
		return err
	}
	for i := 0; i < len(sessions) && err == nil; i++ {
		err = w.Append(sessions[i])
	}
	for i := 0; i < len(notes) && err == nil; i++ {
		err = w.AppendNote(notes[i])
	}
	return errors.Join(err, w.Close())
}
