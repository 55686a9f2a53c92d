package seek

import "context"

// A Trigger decides what a breakpoint's terms cannot: a condition, or a change
// of a watched value. It is asked only about the steps that meet the terms.
type Trigger interface {
	Reads() Reads
	// In returns its test of one session's steps. It may be slow, and may be
	// called for several sessions at once, in any order.
	In(ctx context.Context, s *Scene) (Test, error)
}

// A Test says whether to stop at a step, and may say why. It gets the steps in
// ascending order. An error stops there too, as in Delve.
type Test func(step int) (stops bool, why string, err error)

// Reads says what a breakpoint's stops depend on, and so which sessions have
// the stops of the one before and need not be read.
type Reads uint8

// Each includes those before it.
const (
	// Events are those of the session.
	Events Reads = iota
	// Objects are the input's, in the session and in the one before it.
	Objects
	// Everything adds the session's number and time, and the history's notes.
	Everything
)

// When returns a breakpoint that asks a trigger about every step.
func When(text string, t Trigger) Breakpoint { return Breakpoint{text: text, triggers: []Trigger{t}} }

// ReadBy returns the most that any of the breakpoints reads.
func ReadBy(breakpoints []Breakpoint) (most Reads) {
	for _, b := range breakpoints {
		for _, t := range b.triggers {
			most = max(most, t.Reads())
		}
	}
	return most
}

// Cheap reports whether the breakpoints have only terms, which cost some tens of nanoseconds a step.
func Cheap(breakpoints []Breakpoint) bool {
	for _, b := range breakpoints {
		if len(b.triggers) > 0 {
			return false
		}
	}
	return true
}
