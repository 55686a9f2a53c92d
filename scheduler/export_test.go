package scheduler

import (
	"math"

	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// RunUnshared computes each pod's table, and each search for victims, afresh.
func (s *Scheduler) RunUnshared(options Options) *Result {
	unshared := options.forSession()
	unshared.Unshared = true
	return s.run(unshared)
}

// RunAfter lets meddle at the session, unrecorded, before its actions begin.
func (s *Scheduler) RunAfter(meddle func(*session.Session)) *Result {
	return s.RunAfterRecorded(func(ssn *session.Session) { ssn.Unrecorded(func() { meddle(ssn) }) })
}

// RunAfterRecorded is RunAfter with the events of the meddling.
func (s *Scheduler) RunAfterRecorded(meddle func(*session.Session)) *Result {
	ssn := s.open(session.Options{Tracing: true, RowLimit: math.MaxInt})
	meddle(ssn)
	actions.Run(ssn, nil)
	return resultOf(ssn)
}

// RunProbed is the run in which Probe asks its questions about every job.
func (s *Scheduler) RunProbed() *Result {
	p := newProber(s, func(string) bool { return true })
	actions.Run(p.ssn, p)
	return resultOf(p.ssn)
}

// Dimensions returns the width of every vector.
func (s *Scheduler) Dimensions() int { return s.index.Space.Len() }
