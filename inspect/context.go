package inspect

import (
	"context"

	"github.com/vcdebug/vcdebug/trace"
)

// WithContext returns an Inspector that shares in's caches, and that neither
// runs a trial nor reads a past session once ctx has ended. The answer for a
// job, pod, queue or node is then the error of ctx.
func (in *Inspector) WithContext(ctx context.Context) *Inspector {
	bound := *in
	bound.ctx = ctx
	if in.log != nil {
		bound.log = cancellableHistory{in.log, ctx}
	}
	return &bound
}

// unlessCancelled withholds an answer that the end of ctx may have cut short.
func unlessCancelled[Answer any](ctx context.Context, answer *Answer) (*Answer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return answer, nil
}

type cancellableHistory struct {
	trace.History
	ctx context.Context
}

func (h cancellableHistory) Session(id uint64) (*trace.Session, error) {
	if err := h.ctx.Err(); err != nil {
		return nil, err
	}
	return h.History.Session(id)
}

func (h cancellableHistory) Events(id uint64) (*trace.Session, error) {
	if err := h.ctx.Err(); err != nil {
		return nil, err
	}
	return h.History.Events(id)
}
