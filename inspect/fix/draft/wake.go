package draft

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// wake touches each workload whose operator would not notice that a queue now takes its PodGroup.
func (s *script) wake() {
	if !slices.ContainsFunc(s.edits, func(e *edit) bool { return e.key.Kind == cluster.KindQueue }) {
		return
	}
	for _, key := range s.served {
		o, described := s.in.Cluster.Get(key).(*custom.Object)
		if !described || !simulation.Served(o) || s.byKey[key] != nil {
			continue
		}
		if plan := s.controllers.PlanFor(o); plan.GivesUp && plan.Group != nil && s.in.Cluster.PodGroups().Get(key.Namespace, plan.Group.Name) == nil {
			s.run(patching, "annotate", s.target(key), flags("--overwrite", "vcdebug.io/woken-at-version="+o.ResourceVersion))
		}
	}
}
