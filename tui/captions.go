package tui

import "time"

// watchCaptions redraws as each row of the timeline gets its words. Beside a live
// scheduler it rests as long as it worked, so that a large cluster does not take a whole core.
func (o *overview) watchCaptions(rest time.Duration) {
	ctx, captions, live := o.m.ctx, o.captions, o.m.options.Live
	o.m.spawn(ctx, func() outcome {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
		}
		took := captions.Await(ctx)
		if !live {
			took = 0
		}
		return func() { o.watchCaptions(took) }
	})
}
