package session

import (
	"cmp"
	"fmt"

	"github.com/vcdebug/vcdebug/trace"
)

// Crash records that Volcano panics here, in the plugin or action that subject names.
// Nothing is committed after that, and no PodGroup's status is written.
func (s *Session) Crash(subject, format string, args ...any) {
	if s.crashedIn == "" {
		s.crashedIn = subject
		s.Warn(trace.CodeCrash, subject, "%s panics in %s: %s", s.Program(), subject, fmt.Sprintf(format, args...))
	}
}

// CrashedIn returns the subject of the session's crash, or "".
func (s *Session) CrashedIn() string { return s.crashedIn }

// ByChance records that Volcano leaves something that bears on job to the order of a map.
func (s *Session) ByChance(job *Job, what string) {
	job.ByChance = cmp.Or(job.ByChance, what)
	s.rec.add(trace.Event{Kind: trace.KindWarning, Queue: job.Queue.Name, Job: job.Name, Detail: &trace.Warning{
		Code: trace.CodeByChance, Subject: what, Message: fmt.Sprintf("%s leaves %s to chance", s.Program(), what),
	}})
}

// Program names the release that the session follows.
func (s *Session) Program() string { return s.Profile.Program() }
