// Package inspect answers questions about a scheduling session: above all,
// why a job is not running.
//
// It knows no scheduling rule. What was decided it reads from the session's
// events, and what the session never asked it has the scheduler probe.
package inspect

// A rank places a cause among a job's others: the lowest is the root cause.
type rank uint8
