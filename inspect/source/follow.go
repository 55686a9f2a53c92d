package source

import (
	"context"
	"fmt"
	"iter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Replay returns the recorded sessions or else an empty history, which simulate
// fills with the re-run and those that would follow it.
func (s *Source) Replay() (_ trace.History, simulate func(context.Context) iter.Seq[trace.Update], err error) {
	if s.Recorded {
		return s.history, nil, nil
	}
	first, err := s.Scheduler()
	if err != nil {
		return nil, nil, err
	}
	history := new(trace.Memory)
	return history, following(func(ctx context.Context, yield func(trace.Update) bool) error {
		sim, watched := simulation.Start(first), true
		err := sim.Run(ctx, simulation.Options{}, func(result *scheduler.Result) bool {
			result.Session.Origin = s.Origin()
			history.Add(result.Session)
			watched = yield(trace.Update{})
			return watched
		})
		if err == nil && watched && !sim.Settled() {
			yield(trace.Update{Notice: fmt.Sprintf("The simulation ends here: %d sessions did not settle it.", simulation.MaxSessions)})
		}
		return err
	}), nil
}

// followLog follows a trace's folder until its writer closes it.
func followLog(log *trace.Log, history trace.History) func(context.Context) iter.Seq[trace.Update] {
	return following(func(ctx context.Context, yield func(trace.Update) bool) error {
		for !log.Closed() {
			if !pause(ctx) {
				return nil
			}
			changed, err := log.Refresh()
			if err != nil || changed && !yield(trace.Update{History: history}) {
				return err
			}
		}
		yield(trace.Update{Notice: "The scheduler has closed its trace."})
		return nil
	})
}

// following makes a [Source.Follow] of a function that returns an error only
// if trying again is pointless.
func following(follow func(context.Context, func(trace.Update) bool) error) func(context.Context) iter.Seq[trace.Update] {
	return func(ctx context.Context) iter.Seq[trace.Update] {
		return func(yield func(trace.Update) bool) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if err := follow(ctx, yield); err != nil && ctx.Err() == nil {
				yield(trace.Update{Notice: "No more sessions can be read: " + err.Error(), Lost: true})
			}
		}
	}
}

// pause waits until a followed source is next looked at, and reports whether ctx is still live.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

// sentence words an error as a notice.
func sentence(err error) string {
	message := err.Error()
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:] + "."
}
