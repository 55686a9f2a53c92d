package source

import (
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/trace"
)

func (s *Source) openTrace(path string, session uint64) error {
	log, err := trace.OpenLog(path)
	if err != nil {
		return err
	}
	history := amended(log)
	if s.View, err = recordedView(history, session, "of "+path); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.Log = history
	if !log.Closed() {
		s.follow = func(ctx context.Context, yield func(Update) bool) error {
			return followFolder(ctx, log, history, yield)
		}
	}
	return nil
}

func followFolder(ctx context.Context, log *trace.Log, history trace.History, yield func(Update) bool) error {
	for pause(ctx) {
		changed, err := log.Refresh()
		if err != nil {
			return err
		}
		if changed && !yield(Update{Log: history}) {
			return nil
		}
		if log.Closed() {
			yield(Update{Notice: "The scheduler has closed its trace."})
			return nil
		}
	}
	return nil
}
