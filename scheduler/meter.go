package scheduler

import (
	"context"
	"sync/atomic"
)

// A Meter counts work, in the rows of a session's tables and their like. The count is the
// same on every machine, though not in every release. It is safe for concurrent use.
type Meter struct {
	// Limit, unless 0, is the count past which sessions are cut short.
	Limit int
	count atomic.Int64
}

// Count returns the work so far.
func (m *Meter) Count() int { return int(m.count.Load()) }

// Exceeded reports whether the count is past the limit.
func (m *Meter) Exceeded() bool { return m.Limit != 0 && m.Count() > m.Limit }

// WithMeter returns a scheduler whose sessions, probes and forks count on m, as do
// theirs. Once m is exceeded, what they return means nothing.
func (s *Scheduler) WithMeter(m *Meter) *Scheduler {
	metered := *s
	metered.meter = m
	return &metered
}

// WithContext returns a scheduler whose sessions and probes, and those of its
// forks, are cut short once ctx has ended. What they return then means nothing.
func (s *Scheduler) WithContext(ctx context.Context) *Scheduler {
	bound := *s
	bound.ctx = ctx
	return &bound
}

// spend counts work, and reports whether more may follow.
func (s *Scheduler) spend(rows int) bool {
	if s.meter != nil {
		s.meter.count.Add(int64(rows))
	}
	return (s.meter == nil || !s.meter.Exceeded()) && (s.ctx == nil || s.ctx.Err() == nil)
}
