package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// hasLaterPods reports whether the job's first pods can be placed, and its owner
// will then make more: a task that depends on another, or a StatefulSet's next ordinal.
func (d *diagnosis) hasLaterPods() bool {
	return d.answer.State == Schedulable && d.only == nil && d.shared.depth >= depthLater && len(d.waiting) > 0 && d.w.Group != "" &&
		simulation.Modelled(d.in.cluster, d.in.Owners(d.w)[0]) && d.podsWanted() > max(d.podsExisting(), len(d.waiting))
}

// followLaterPods plays the controllers on, and gives the jobs whose later pods
// then wait the causes of that wait.
func (in *Inspector) followLaterPods(all []*diagnosis) {
	all = lists.Filter(all, (*diagnosis).hasLaterPods)
	if len(all) == 0 {
		return
	}
	sim := in.controllers.Start(in.scheduler)
	// A StatefulSet takes a session for each pod.
	for left := in.trialSessions(all[0].shared.depth); left > 0 && !sim.Settled() && in.ctx.Err() == nil; left -= in.costOfSession(sim) {
		sim.Step(scheduler.Options{Untraced: true})
	}
	if !sim.Settled() {
		for _, d := range all {
			d.note(`Its pods are created in turn, and this covers only %d of %d; "simulate" tries the rest.`,
				max(d.podsExisting(), len(d.waiting)), d.podsWanted())
		}
		return
	}
	all = lists.Filter(all, func(d *diagnosis) bool { return sim.Cluster().PodGroups().Named(d.w.Group) != nil })
	if len(all) == 0 {
		return
	}
	then := rerun(sim.Scheduler(), in.session.Origin)
	workloads := lists.Map(all, func(d *diagnosis) *workload.Workload { return then.Group(d.w.Group) })
	for i, later := range then.diagnose(all[0].shared.depth, workloads...) {
		if later.answer.State == Pending {
			all[i].adopt(later.answer)
		}
	}
}

// adopt takes what will block the job from an answer of that time.
func (d *diagnosis) adopt(later *JobAnswer) {
	now := *d.answer
	*d.answer = *later
	a := d.answer
	a.Source, a.Workload, a.Pods, a.Since, a.Reported, a.Evictions = now.Source, now.Workload, now.Pods, now.Since, now.Reported, now.Evictions
	a.Verdict = "its first pods can be placed, but not those that follow: " + later.Verdict
	a.Causes = slices.Clone(a.Causes)
	for i := range a.Causes {
		a.Causes[i].Event, a.Causes[i].Next = NoEvent, true
	}
}
