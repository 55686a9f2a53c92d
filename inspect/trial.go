package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A trial changes most of the cluster, so it costs as much as loading it.
// Past these sizes the outlook is left at what the causes say.
const (
	maxTrialPods   = 30_000
	maxTrialNodes  = 2_000
	maxTrialRounds = 16
)

// suitsTrials reports whether sessions alone decide when the job runs. They do
// not follow what a quota counts, nor what happens before or after them.
func (d *diagnosis) suitsTrials() bool {
	c := d.in.cluster
	return d.answer.State == Pending && d.answer.Doubt == "" && d.finding != nil && !d.asCaptured &&
		c.Pods().Len() <= maxTrialPods && c.Nodes().Len() <= maxTrialNodes &&
		!slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.is(external) && !c.aside })
}

// try runs sessions on the probed cluster, after edits. A trial that is cancelled
// shows nothing more, and the answer that it was for is dropped.
func (d *diagnosis) try(sessions int, observe func(*simulation.Simulation, *scheduler.Result) (more bool), edits ...simulation.Edit) {
	sim := simulation.WithoutControllers(d.probed.scheduler)
	if d.in.ctx.Err() != nil || sim.Apply(edits...) != nil {
		return
	}
	options := simulation.Options{Options: scheduler.Options{Untraced: true}, Sessions: sessions}
	// Its only error is the context's, which the answer reports.
	_ = sim.Run(d.in.ctx, options, func(result *scheduler.Result) bool { return observe(sim, result) })
}

// ownBinds counts the job's pods that a session bound.
func (d *diagnosis) ownBinds(result *scheduler.Result) int {
	return len(lists.Filter(result.Binds, func(b scheduler.Bind) bool { return d.isOwn(b.Pod) }))
}

// advances reports whether the job gets further than it did: with so many pods
// bound or, if it has none, by being admitted in result.
func (d *diagnosis) advances(bound int, result *scheduler.Result) bool {
	if len(d.waiting) > 0 {
		return bound > len(d.outcome.Bound)
	}
	return slices.ContainsFunc(result.Jobs, func(job scheduler.JobOutcome) bool {
		return job.Name == d.w.Group && workload.IsAdmitted(job.Phase)
	})
}

// tryWaiting lets the other jobs end, and then the services too.
func (d *diagnosis) tryWaiting() {
	a := d.answer
	isDaemon := func(pod *cluster.Pod) bool {
		return simulation.Overdue(pod, d.in.now()) || simulation.OnEveryNode(pod) && pod.DeletionTimestamp == nil
	}
	isService := func(pod *cluster.Pod) bool {
		owner, _ := cluster.NamedOwner(pod)
		replicated := owner.Kind == cluster.KindReplicaSet || owner.Kind == cluster.KindStatefulSet
		return isDaemon(pod) || replicated && pod.DeletionTimestamp == nil
	}
	a.Waiting = d.outlasts(isService)
	switch {
	case a.Waiting != NoHelp:
	case d.outlasts(isDaemon) != NoHelp:
		a.Waiting = MayHelp
		d.note("It would not run even once all other jobs have ended; a Deployment or StatefulSet would have to shrink too.")
	case d.hasMinimum() || slices.ContainsFunc(a.Causes, mayPassUnaided):
		a.Waiting = MayHelp
	}
}

// mayPassUnaided reports whether a cause can end by what no trial plays: a node
// recovers, a pod that is wanted nearby arrives, or an sla falls due.
func mayPassUnaided(c Cause) bool {
	return c.Waiting == MayHelp && (c.Stage == StageEnqueue || c.Stage == StageNodes && c.Code != PlacementOrder)
}

// outlasts ends the jobs that run, then those that take their place, and so
// on, until the job in question gets its turn or nobody does.
func (d *diagnosis) outlasts(stays func(*cluster.Pod) bool) Prospect {
	prospect, bound := MayHelp, 0
	d.try(maxTrialRounds, func(sim *simulation.Simulation, result *scheduler.Result) bool {
		bound += d.ownBinds(result)
		if d.advances(bound, result) {
			prospect = Helps
			return false
		}
		var admitted []string
		for _, job := range result.Jobs {
			// Such a job gets its pods next, and is taken to run.
			if job.Gang.Total == 0 && workload.IsAdmitted(job.Phase) && !workload.IsAdmitted(job.PodGroup.Status.Phase) {
				admitted = append(admitted, job.Name)
			}
		}
		ended := d.ending(sim.Cluster(), stays, admitted)
		if len(ended) == 0 && sim.Settled() {
			prospect = NoHelp
			return false
		}
		return sim.Apply(simulation.Remove(ended...)) == nil
	}, simulation.Remove(d.ending(d.probed.cluster, stays, nil)...))
	return prospect
}

// ending returns what goes when the other jobs that run, and the given jobs, end.
func (d *diagnosis) ending(c *cluster.Cluster, stays func(*cluster.Pod) bool, jobs []string) []cluster.Key {
	var keys []cluster.Key
	for pod := range c.Pods().All() {
		if pod.Node == "" || stays(pod) {
			continue
		}
		if !d.isOwn(pod) || pod.DeletionTimestamp != nil {
			keys = append(keys, cluster.KeyOf(pod))
		}
		if !d.isOwn(pod) && pod.Group() != "" {
			jobs = append(jobs, pod.Job())
		}
	}
	for _, job := range slices.Compact(slices.Sorted(slices.Values(jobs))) {
		keys = append(keys, cluster.KindPodGroup.Named(job))
		keys = append(keys, podKeys(lists.Filter(d.probed.scheduler.JobPods(job), (*cluster.Pod).Waiting))...)
	}
	return lists.Filter(keys, func(key cluster.Key) bool { return c.Get(key) != nil })
}

// tryMoreNodes adds enough of each kind of node to give every waiting pod its own.
// A failure proves nothing, as another kind of node might do.
func (d *diagnosis) tryMoreNodes() {
	a, c := d.answer, d.probed.cluster
	wanting := 0
	for group := range c.PodGroups().All() {
		pods := d.probed.scheduler.JobPods(cluster.NameOf(group))
		missing := int(group.Spec.MinMember) - len(lists.Filter(pods, (*cluster.Pod).Placed))
		wanting += max(len(lists.Filter(pods, (*cluster.Pod).Waiting)), missing)
	}
	kinds := simulation.KindsOfNode(c)
	copies := min(max(wanting, c.Nodes().Len()), maxTrialNodes/max(len(kinds), 1))
	var more []cluster.Object
	for _, node := range kinds {
		more = append(more, simulation.NodesLike(c, node, copies)...)
	}
	d.try(1, func(_ *simulation.Simulation, result *scheduler.Result) bool {
		if d.advances(d.ownBinds(result), result) {
			a.MoreNodes = Helps
		}
		return false
	}, simulation.Add(more...))
}
