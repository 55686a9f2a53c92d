package source

import (
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/trace"
)

func openTrace(_ context.Context, spec Spec) (*Source, error) {
	log, err := trace.OpenLog(spec.Trace)
	if err != nil {
		return nil, err
	}
	s, err := recorded(amended(log), spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Trace, err)
	}
	if log.Closed() {
		return s, nil
	}
	s.Follow = following(func(ctx context.Context, yield func(trace.Update) bool) error {
		for !log.Closed() {
			if !pause(ctx) {
				return nil
			}
			if changed, err := log.Refresh(); err != nil || changed && !yield(trace.Update{History: s.history}) {
				return err
			}
		}
		yield(trace.Update{Notice: "The scheduler has closed its trace."})
		return nil
	})
	return s, nil
}
