package source

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/vcdebug/vcdebug/trace"
)

// Update is news from a source that is being followed.
type Update struct {
	// Log holds the sessions so far. It is another History than before when a
	// new leader or a restart has begun a new trace, and nil if unchanged.
	Log trace.History
	// Notice is a sentence about the connection, if there is something to say.
	Notice string
	// Lost is set if no sessions arrive for now, and Notice says why.
	Lost bool
}

// A follower yields updates until ctx ends, yield declines, or the source can
// have no more. It returns an error only if trying again is pointless.
type follower func(ctx context.Context, yield func(Update) bool) error

// period is how often a followed source is looked at or reconnected.
const period = time.Second

// CanFollow reports whether the source can have further sessions.
func (s *Source) CanFollow() bool { return s.follow != nil }

// Follow yields an update whenever there are new sessions, and reconnects by
// itself. On stock Volcano it watches the cluster and re-runs each change.
// It ends with ctx, or when a trace's writer has closed it.
func (s *Source) Follow(ctx context.Context) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		if s.follow == nil {
			yield(Update{}, errors.New("this source has no further sessions to follow"))
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		err := s.follow(ctx, func(update Update) bool { return yield(update, nil) })
		if err != nil && ctx.Err() == nil {
			yield(Update{}, err)
		}
	}
}

// pause waits one period, and reports whether ctx is still live.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(period):
		return true
	}
}
