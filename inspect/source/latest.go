package source

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// News is what [Source.Latest] yields: a newer session, something to say of the connection, or both.
type News struct {
	Inspector *inspect.Inspector
	// Notice and Lost are those of a [trace.Update].
	Notice string
	Lost   bool
}

// Latest yields the chosen session and then, as [Source.Follow] tells of more, the
// newest. Those that pass while its reader is busy are skipped. An error ends it.
func (s *Source) Latest(ctx context.Context) iter.Seq2[News, error] {
	return func(yield func(News, error) bool) {
		first, err := s.Inspector()
		if !yield(News{Inspector: first}, err) || err != nil {
			return
		}
		last := &latest{recorded: s.Recorded, history: s.history, scheduler: first.Scheduler(), id: s.ID, time: s.Input().Now}
		for update := range s.Follow(ctx) {
			inspector, err := last.advance(update.History)
			if !yield(News{inspector, update.Notice, update.Lost}, err) || err != nil {
				return
			}
		}
	}
}

// latest is the session that was last inspected.
type latest struct {
	recorded  bool
	history   trace.History
	scheduler *scheduler.Scheduler
	id        uint64
	time      time.Time
}

// inspectAtLeast is how often a session that only repeats is inspected all the same, since some causes take time to show.
const inspectAtLeast = 10 * time.Second

// advance returns the inspector of a history's newest session, or nil if that has nothing new.
func (l *latest) advance(history trace.History) (*inspect.Inspector, error) {
	if history == nil || history == l.history && !l.differs(history) {
		return nil, nil
	}
	session, err := trace.Latest(history)
	if damage, damaged := errors.AsType[trace.Damage](err); err != nil && (damaged && damage.Unfinished || len(history.Summaries()) == 0) {
		return nil, nil // A new leader has yet to record a session.
	}
	if err != nil {
		return nil, err
	}
	if l.scheduler, err = l.scheduler.Fork(session.Input); err != nil {
		return nil, err
	}
	l.history, l.id, l.time = history, session.ID, session.Input.Now
	if !l.recorded {
		rerun := *session
		rerun.ID = 0
		return inspect.New(&rerun, inspect.Options{Scheduler: l.scheduler})
	}
	return inspect.New(session, inspect.Options{Scheduler: l.scheduler, Log: history})
}

func (l *latest) differs(history trace.History) bool {
	for s := range trace.Backward(history) {
		if s.ID <= l.id {
			break
		}
		if !l.recorded || !s.Repeats || s.Changed > 0 || s.Time.Sub(l.time) >= inspectAtLeast {
			return true
		}
	}
	return false
}
