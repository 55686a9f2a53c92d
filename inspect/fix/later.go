package fix

import (
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// lacksLaterPods reports whether a simulation has left pods unplaced, of a workload that makes some
// only after others. It never gets to those that wait for an end, since its own pods run for ever.
func (g *goal) lacksLaterPods(sim *simulation.Simulation) bool {
	c := sim.Cluster()
	o, staged := c.Get(g.staged).(*custom.Object)
	if !staged {
		return false
	}
	plan := simulation.NewControllers(sim.Scheduler().Input()).PlanFor(o)
	lacking := plan.PodCount()
	for pod := range c.Pods().In(g.namespace()).All() {
		if pod.Node != "" && g.includes(c, pod) {
			lacking--
		}
	}
	// The plan of a JobFlow leaves out the steps that have begun.
	return (lacking > 0 || o.MakesVolcanoJobs()) && len(plan.LaterPods()) > 0
}

// followLaterPods finds out whether a trial has placed the first pods in vain.
func (s *search) followLaterPods(ctx context.Context, t *trial, meter *scheduler.Meter) {
	if meter.Exceeded() || !s.goal.lacksLaterPods(t.sim) || s.goal.reached(t.sim, t.gang) == "" {
		return
	}
	t.leavesLater = true
	// Only a job that waits has causes, so it is asked about as it is before the first session.
	start, err := s.start.Try(t.edited, new(scheduler.Meter))
	if err != nil {
		return
	}
	now, work := s.situationIn(ctx, t, start)
	if t.work += work; now.answer != nil && now.answer.HoldsLaterPods() {
		t.stranded = &now
	}
}

// isLater reports whether a pod is one of those that the job gets only after its present ones.
func (s *situation) isLater(pod *cluster.Pod) bool {
	return s.goal.staged.Name != "" && s.cluster().Get(cluster.KeyOf(pod)) == nil &&
		!slices.ContainsFunc(s.everyPod(), func(other *cluster.Pod) bool { return other.Name == pod.Name })
}
