package fix

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// amendOutlook adds what the search has shown to what the answer says of waiting
// and of more nodes. It runs on larger clusters than their trials, and tries other nodes.
func (s *search) amendOutlook() {
	a := s.answer
	if a.HoldsLaterPods() {
		return
	}
	shown := func(said *inspect.Prospect, verified bool) {
		if verified {
			*said = inspect.Helps
		} else if *said == inspect.NoHelp {
			*said = inspect.MayHelp
		}
	}
	if s.baseline.outcome == inspect.Runs {
		shown(&a.Waiting, s.caveat(s.baseline) == "")
		a.Deadlock = nil
	}
	otherThanNode := func(c inspect.Change) bool {
		return c.Op != simulation.OpCreate || c.Key().Kind != cluster.KindNode && c.Key().Kind != cluster.KindCSINode
	}
	for _, fix := range a.Fixes {
		if len(fix.Changes) > 0 && !slices.ContainsFunc(fix.Changes, otherThanNode) {
			shown(&a.MoreNodes, fix.Verified && fix.Outcome != inspect.Admitted)
		}
	}
}
