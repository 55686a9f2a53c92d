package record

import (
	"context"
	"sync"
	"time"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/trace"
)

// Captions says what changed at the rows of a timeline. It reads only the
// sessions of the rows last asked for. It is safe for concurrent use.
type Captions struct {
	mu     sync.Mutex
	known  map[Ref]caption
	wanted []wantedCaption
	asked  chan struct{}

	// working is held while a row is described.
	working sync.Mutex
	briefer rerun.Briefer
}

type caption struct {
	stretch rerun.Stretch
	words   string
	// failed is when the sessions could not be fetched, if so.
	failed time.Time
}

type wantedCaption struct {
	row     Ref
	stretch rerun.Stretch
	history trace.History
}

// NewCaptions returns captions of which none is known.
func NewCaptions() *Captions {
	return &Captions{known: map[Ref]caption{}, asked: make(chan struct{}, 1)}
}

// Forget drops the rows that were asked for and are not yet described, as the next frame may show others.
func (c *Captions) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wanted = nil
}

// Of returns at once what is known of a run, and asks for the rest.
func (c *Captions) Of(t *Timeline, e *Entry) (words string, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := (wantedCaption{e.First, e.stretch, t.logs[e.First.Log]}); c.lacks(w) {
		c.wanted = append(c.wanted, w)
		select {
		case c.asked <- struct{}{}:
		default:
		}
	}
	found, known := c.known[e.First]
	return found.words, known
}

func (c *Captions) lacks(w wantedCaption) bool {
	const retryAfter = 10 * time.Second
	found, known := c.known[w.row]
	return !known || found.stretch != w.stretch || !found.failed.IsZero() && time.Since(found.failed) > retryAfter
}

// Await describes the next row that is asked for, unless ctx ends first. It returns how long the work took.
func (c *Captions) Await(ctx context.Context) time.Duration {
	for {
		if began := time.Now(); c.describe(ctx) {
			return time.Since(began)
		}
		select {
		case <-c.asked:
		case <-ctx.Done():
			return 0
		}
	}
}

// describe describes one row, and reports whether any was asked for.
func (c *Captions) describe(ctx context.Context) bool {
	c.working.Lock()
	defer c.working.Unlock()
	w, found := c.next()
	if !found {
		return false
	}
	words, err := c.briefer.Describe(ctx, w.history, w.stretch)
	described := caption{stretch: w.stretch, words: words}
	if err != nil {
		described.words, described.failed = "what changed is unknown: "+err.Error(), time.Now()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[w.row] = described
	return true
}

func (c *Captions) next() (wantedCaption, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; len(c.wanted) > 0; c.wanted = c.wanted[1:] {
		if c.lacks(c.wanted[0]) {
			return c.wanted[0], true
		}
	}
	return wantedCaption{}, false
}
