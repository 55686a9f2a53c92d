package fix

import (
	"context"
	"runtime"
	"sync"
)

// A lookahead has other cores begin the steps that a search is about to take. The
// search still takes them one by one, and pays only for those that it takes, so
// its answer is the same on any number of cores.
type lookahead struct {
	// steps is how many may be under way, the present one included.
	steps   int
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// newLookahead also returns the context for the steps.
func newLookahead(ctx context.Context) (*lookahead, context.Context) {
	// Each holds a session in memory, and the further ahead, the likelier in vain.
	const most = 4
	ctx, cancel := context.WithCancel(ctx)
	return &lookahead{steps: min(runtime.GOMAXPROCS(0), most), cancel: cancel}, ctx
}

// begin takes a step that was made by [sync.OnceFunc].
func (l *lookahead) begin(step func()) {
	l.running.Go(func() {
		defer func() { _ = recover() }() // It panics again when the search takes it.
		step()
	})
}

// end gives up the steps that were not taken.
func (l *lookahead) end() {
	l.cancel()
	l.running.Wait()
}
