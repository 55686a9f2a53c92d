package probe

import "time"

// Target describes a process that passed every check.
type Target struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	// Version is empty if the binary does not say.
	Version string `json:"version,omitempty"`
	// Series is that of the table that suits it.
	Series string `json:"series,omitempty"`
	// RenewDeadline is how long it may fail to renew its lease before it exits, or 0 if it elects no leader.
	RenewDeadline time.Duration `json:"renewDeadline,omitempty"`
}

// graceSeconds is the time that a working tracer has to notice a spent budget, before the kernel kills it.
const graceSeconds = 1

// SafePause returns how long a leader may be stopped within any RenewDeadline, whatever the
// budget. That leaves it half to renew its lease in, and a quarter if the tracer must be killed.
func (t Target) SafePause() time.Duration {
	return min(t.RenewDeadline/2, t.RenewDeadline*3/4-graceSeconds*time.Second)
}

// Budget bounds a capture. It ends when any part is spent.
type Budget struct {
	Sessions int `json:"sessions"`
	Hits     int `json:"hits"`
	// Pause is the time for which the process may be stopped, in all. For a [Waiter],
	// it holds for each session, and for those of the last minute together.
	Pause time.Duration `json:"pause"`
	// Timeout is the time for which it may be traced.
	Timeout time.Duration `json:"timeout"`
}

// Outcome says how a capture ended and what it cost the process.
type Outcome struct {
	Ending Ending `json:"ending"`
	// Failure says what went wrong, if the ending is [Failed].
	Failure string `json:"failure,omitempty"`
	Hits    int    `json:"hits"`
	// Paused is the sum of the pauses: one to attach, and one at each hit.
	Paused       time.Duration `json:"paused"`
	LongestPause time.Duration `json:"longestPause"`
}

// Ending is the reason that a capture ended, in words.
type Ending string

// The endings. After all but Exited, the process runs on.
const (
	Complete    Ending = "the sessions asked for were captured"
	HitsSpent   Ending = "the budget of hits was spent"
	PauseSpent  Ending = "the budget of paused time was spent"
	LeaseAtRisk Ending = "a longer pause would endanger the leader's lease"
	TimedOut    Ending = "the time limit passed"
	Interrupted Ending = "the capture was interrupted"
	Exited      Ending = "the process exited"
	Failed      Ending = "the tracer failed"
)

// EndedError lets an ending travel through the code that reads memory.
type EndedError struct{ Ending Ending }

func (e EndedError) Error() string { return string(e.Ending) }
