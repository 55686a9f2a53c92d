package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// hasLaterPods reports whether the job's first pods can be placed, and its owner will then make
// more: a task that depends on another, a StatefulSet's next ordinal, or a driver's executors.
func (d *diagnosis) hasLaterPods() bool {
	if d.answer.State != Schedulable || d.only != nil || d.shared.depth < depthLater || len(d.waiting) == 0 || d.w.Group == "" {
		return false
	}
	return simulation.Modelled(d.in.cluster, d.in.Owners(d.w)[0]) && d.podsWanted() > max(d.podsExisting(), len(d.waiting)) ||
		d.described != nil && d.w.Job == nil && d.in.controllers.PlanFor(d.described).PodCount() > max(d.podsExisting(), len(d.waiting))
}

// checkLaterPods finds the pods that an operator has yet to make, and that no node would ever take. A
// simulation does not get as far as those of a job that waits, nor as those that follow another's end.
func (d *diagnosis) checkLaterPods() {
	if d.described == nil || d.only != nil {
		return
	}
	plan, a := d.in.controllers.PlanFor(d.described), d.answer
	pods := lists.First(plan.LaterPods(), maxShapes)
	if !d.described.MakesVolcanoJobs() && !d.w.HasOtherGroups() && d.podsExisting() >= plan.PodCount() {
		pods = nil
	}
	known, repeats := len(a.Causes), len(d.repeats)
	for _, pod := range lists.Filter(pods, d.in.Schedules) {
		if blocked := *d.probeAlone(pod); blocked.Fitting == 0 {
			blocked.Pods = []*cluster.Pod{pod}
			d.checkNodes(&blocked)
		}
	}
	// The other rules may be met by the time that the pods before it run.
	lasting := lists.Filter(a.Causes[known:], func(c Cause) bool {
		return c.order() == rankPermanent && slices.Contains([]Code{PodTooLarge, ResourceNotOffered, NodeSelector, NodeTaint}, c.Code)
	})
	for i := range lasting {
		lasting[i].Event, lasting[i].Next, lasting[i].later = NoEvent, true, true
	}
	if a.Causes, d.repeats = append(a.Causes[:known], lasting...), d.repeats[:repeats]; len(lasting) > 0 {
		d.note("Pod %s does not exist yet: it is made once the pods before it run or have ended.", lasting[0].Pod.Name)
	}
}

// HoldsLaterPods reports whether no node would take a pod that is made only after those that wait.
// That those are placed then shows nothing.
func (a *JobAnswer) HoldsLaterPods() bool {
	return slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.later })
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
	ofOwner := map[cluster.Key]*workload.Workload{}
	workloads := lists.Map(all, func(d *diagnosis) *workload.Workload {
		same := then.Group(d.w.Group)
		if d.described == nil || len(same.Waiting) > 0 {
			return same
		}
		if ofOwner[d.w.Owner] == nil {
			ofOwner[d.w.Owner] = then.Of(d.w.Owner)
		}
		// Later pods may have a PodGroup of their own. One that exists already has its own answer.
		if next := ofOwner[d.w.Owner]; next != nil && in.cluster.PodGroups().Named(next.Group) == nil {
			return next
		}
		return same
	})
	for i, later := range then.diagnose(all[0].shared.depth, workloads...) {
		switch d, pods := all[i], later.answer.Pods; {
		case later.answer.State == Pending:
			d.adopt(later.answer)
		case d.described != nil && d.w.Job == nil && pods.Running+pods.Starting == d.in.controllers.PlanFor(d.described).PodCount():
			d.note("In a simulation all its %d pods find nodes, also those that are made later.", pods.Running+pods.Starting)
		}
	}
}

// adopt takes what will block the job from an answer of that time.
func (d *diagnosis) adopt(later *JobAnswer) {
	now := *d.answer
	*d.answer = *later
	a := d.answer
	a.Source, a.Workload, a.Pods, a.Since, a.Reported, a.Evictions = now.Source, now.Workload, now.Pods, now.Since, now.Reported, now.Evictions
	if d.described != nil && d.w.Job == nil {
		a.Request = now.Request // That has the later pods too.
	}
	a.Verdict = "its first pods can be placed, but not those that follow: " + later.Verdict
	a.Causes = slices.Clone(a.Causes)
	for i := range a.Causes {
		a.Causes[i].Event, a.Causes[i].Next = NoEvent, true
	}
}
