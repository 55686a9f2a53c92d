package inspect

import "github.com/vcdebug/vcdebug/scheduler/simulation"

// Fix is a way to make a job run. Nothing here ever applies one.
type Fix struct {
	Summary string `json:"summary"`
	// Verified means that a simulation with exactly Changes, the controllers'
	// reactions and all competitors present, reached Outcome.
	Verified bool       `json:"verified"`
	Outcome  FixOutcome `json:"outcome,omitempty"`
	// Harm says who is evicted, deleted or made to wait.
	Harm []string `json:"harm"`
	// Notes holds what else a person should know first.
	Notes []string `json:"notes,omitempty"`
	// Commands are what a person runs, and Changes their effect on the
	// objects that were read.
	Commands []string `json:"commands"`
	Changes  []Change `json:"changes"`
}

// FixOutcome is how far a job gets once a fix is applied.
type FixOutcome string

// The outcomes.
const (
	// Runs means that every waiting pod binds and stays.
	Runs FixOutcome = "runs"
	// Partial means that the gang's minimum does.
	Partial FixOutcome = "partial"
	// Admitted is as far as a job with neither pods nor a template can be followed.
	Admitted FixOutcome = "admitted"
)

// Change is an edit of one object.
type Change = simulation.Change
