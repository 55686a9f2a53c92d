package source

import (
	"context"
	"fmt"
	"iter"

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
	first, err := s.scheduler()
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
