package rerun

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// An update is an edit of an operator's stored workload.
type update struct {
	fields []custom.Field
	// stale holds the pods that it has, if those stay as they are although their template changes.
	stale []*cluster.Pod
}

func updateOf(c *cluster.Cluster, before, after *custom.Object) (u update) {
	if before.MakesVolcanoJobs() || before.Description().Part {
		return u // The edit is for Jobs to come.
	}
	controllers := simulation.NewControllers(cluster.Input{Cluster: c})
	next := controllers.PlanFor(after)
	u.fields = controllers.PlanFor(before).Differences(next)
	if slices.Contains(u.fields, custom.FieldTemplate) && len(next.Pods) > 0 && (next.Restarts == nil || !next.Restarts(before)) {
		for _, o := range simulation.OwnershipIn(c).Dependents(cluster.KeyOf(before)) {
			if pod, ok := o.(*cluster.Pod); ok && pod.Active() {
				u.stale = append(u.stale, pod)
			}
		}
	}
	return u
}

// takesResubmission reports whether an operator would refuse an edit or not act on it. A new template
// does nothing for the pods that exist, so a workload is also made again if that loses nothing.
func takesResubmission(c *cluster.Cluster, before, after *custom.Object) bool {
	u := updateOf(c, before, after)
	return slices.ContainsFunc(u.fields, func(field custom.Field) bool { return !slices.Contains(before.Description().Patchable, field) }) ||
		len(u.stale) > 0 && !slices.ContainsFunc(u.stale, (*cluster.Pod).Placed)
}

// noteStale tells of the pods that an edit in place leaves with their old template.
func (s *staging) noteStale(old, edited cluster.Object) {
	before, wasDescribed := old.(*custom.Object)
	after, isDescribed := edited.(*custom.Object)
	if !wasDescribed || !isDescribed {
		return
	}
	if stale := updateOf(s.sim.Cluster(), before, after).stale; len(stale) > 0 {
		const most = 3
		s.notes = append(s.notes, fmt.Sprintf("The operator of %s gives a new template only to pods that it makes from now on, so %s %s as before.",
			cluster.KeyOf(old), text.List(lists.Map(stale, (*cluster.Pod).GetName), most), text.Agree(len(stale), "stays", "stay")))
	}
}
