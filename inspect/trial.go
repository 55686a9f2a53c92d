package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// A trial changes most of the cluster, so it costs as much as loading it.
// Past these sizes the outlook is left at what the causes say.
const (
	maxTrialPods  = 30_000
	maxTrialNodes = 2_000
)

// leadSessions is enough for a job to be admitted, to evict and to be bound.
const leadSessions = 4

// trials holds the futures of diagnoses that are made together.
type trials struct {
	// present has run no session, and waiting lets the jobs that run end.
	present, waiting *future
	standstill       *standstill
}

// suitsTrials reports whether a trial can show when the job runs, and prepares one if so.
func (d *diagnosis) suitsTrials() bool {
	c, t := d.in.cluster, &d.shared.trials
	if d.answer.State != Pending || d.answer.Doubt != "" || d.w.PodGroup == nil || d.asCaptured || d.in.ctx.Err() != nil ||
		c.Pods().Len() > maxTrialPods || c.Nodes().Len() > maxTrialNodes ||
		slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.isExternal() || c.later }) {
		return false
	}
	if t.present == nil {
		kept := ""
		if d.shared.depth == depthFull {
			kept = d.w.Group
		}
		t.present = newFuture(d.in, kept, d.in.trialSessions(d.shared.depth))
		t.waiting = t.present.branch(finite)
		t.waiting.lead = leadSessions
	}
	return t.present.follows(d)
}

// mayBeDeadlocked reports whether a job that is one of many is worth a trial.
func (d *diagnosis) mayBeDeadlocked() bool {
	if d.answer.State != Pending || d.w.PodGroup == nil || d.hasPermanentCause() {
		return false
	}
	suspect := func(c Cause) bool {
		return c.Code == NamespaceQuota && c.Waiting != NoHelp || slices.ContainsFunc(c.Limits, func(l Limit) bool {
			return c.Code == QueueShare && len(l.Queues) > 0 && c.need(l) > l.Bound ||
				slices.ContainsFunc(l.Holders, func(h Holder) bool { return h.Stuck != "" })
		})
	}
	return (d.in.halfStarted() || slices.ContainsFunc(d.answer.Causes, suspect)) && d.isStalled()
}

func (d *diagnosis) hasPermanentCause() bool {
	return slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.permanent })
}

// isStalled reports whether the job does no work until more of its pods are placed than the session binds.
func (d *diagnosis) isStalled() bool {
	return (len(d.outcome.Bound) == 0 || d.podsAreRefused()) && stallOf(d.w.PodGroup, append(d.in.owedTo(d.w.PodGroup), d.w.Pods...), d.in.drivers()) != ""
}

// tryWaiting lets the other jobs end, then those that may not, then the services
// too. It returns nothing if a trial is left undecided.
func (d *diagnosis) tryWaiting() Prospect {
	a, t := d.answer, &d.shared.trials
	switch shown := t.waiting.shows(d); {
	case shown == Helps:
		return d.helpAtMost(func(o Outlook) Prospect { return o.Waiting })
	case shown != NoHelp:
		return ""
	case a.Waiting == NoHelp && slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.permanent && c.Waiting == NoHelp }):
		return NoHelp
	case slices.ContainsFunc(a.Causes, mayPassUnaided) || d.ownPodsMayMakeRoom():
		return MayHelp
	case d.shared.depth < depthFull && slices.ContainsFunc(a.Causes, d.couldSwapPlaces):
		return MayHelp // A list tries no other draws.
	case d.hasPermanentCause() && a.Waiting == NoHelp:
		return NoHelp
	}
	if t.standstill == nil {
		t.standstill = standstillOf(t.waiting, newFuture(d.in, t.present.kept, d.in.trialSessions(d.shared.depth)))
	}
	s := t.standstill
	sure, unsure := s.holdersOf(d)
	if shown := s.after(doubtful, unsure...).shows(d); shown != NoHelp {
		return worse(shown, MayHelp)
	}
	if d.isStalled() && s.frees(d, sure...) {
		if a.Deadlock = s.deadlockOf(d, sure); a.Deadlock != nil {
			a.Root().Blocker = blockerName(a.Deadlock.Remove[0])
			return NoHelp
		}
		if *s.sessions <= 0 {
			d.note("It is in a deadlock, or behind one: it waits for jobs that will never end. The trials ran out before they showed which to remove.")
			return NoHelp
		}
	}
	shown := s.after(serving).shows(d)
	d.outlastsOthers = shown == ""
	if shown == Helps {
		d.note("It would not run even once all other jobs have ended; a service, such as a Deployment, would have to shrink too.")
	}
	return worse(shown, MayHelp)
}

// mayPassUnaided reports whether a cause can end by what no trial plays: a node
// recovers, a pod that is wanted nearby arrives, or an sla falls due.
func mayPassUnaided(c Cause) bool {
	return c.Waiting == MayHelp && (c.Stage == StageEnqueue || c.Stage == StageNodes && c.Code != PlacementOrder && !c.minor)
}

// ownPodsMayMakeRoom reports whether the job's pods that run may end, and leave their room to those that wait.
func (d *diagnosis) ownPodsMayMakeRoom() bool {
	ends := func(pod *cluster.Pod) bool { return lifetimeOf(d.in.cluster, pod, d.in.now()) < serving }
	return !d.isStalled() && !d.hasPermanentCause() && slices.ContainsFunc(slices.Concat(d.w.Pods, d.waiting), ends)
}

// tryMoreNodes adds enough of each kind of node to give every waiting pod its own.
func (d *diagnosis) tryMoreNodes() Prospect {
	a, present := d.answer, d.shared.trials.present
	c, wanting := present.sim.Cluster(), len(d.waiting)
	for group := range c.PodGroups().All() {
		pods := present.sim.Scheduler().JobPods(cluster.NameOf(group))
		missing := int(group.Spec.MinMember) - len(lists.Filter(pods, (*cluster.Pod).Placed))
		wanting += max(len(lists.Filter(pods, (*cluster.Pod).Waiting)), missing)
	}
	kinds := simulation.KindsOfNode(c)
	copies := min(max(wanting, c.Nodes().Len()), maxTrialNodes/max(len(kinds), 1))
	var more []cluster.Object
	for _, node := range kinds {
		more = append(more, simulation.NodesLike(c, node, copies)...)
	}
	// A limit can take more nodes than there are pods, and a rule another kind of node.
	proves := copies >= wanting && !slices.ContainsFunc(a.Causes, func(c Cause) bool {
		return c.is(sharedLimit) && !c.Follows && c.MoreNodes != NoHelp || c.permanent || c.Stage == StageBind ||
			c.Stage == StageNodes && c.MoreNodes == MayHelp
	})
	grown := present.branch(timeless, simulation.Add(more...))
	switch shown := grown.shows(d); {
	case shown == Helps && a.MoreNodes == NoHelp && present.branch(timeless).shows(d) != NoHelp:
		// It gets as far without them, as when the session evicts the holders of its limit.
	case shown == Helps:
		return d.helpAtMost(func(o Outlook) Prospect { return o.MoreNodes })
	case shown == NoHelp && proves && !grown.sidetracks(d):
		return NoHelp
	}
	return ""
}

// sidetracks reports whether f holds the job by something new, which fewer new nodes might spare it: the
// promise of room that does not come free, or a limit, a place or a volume that other jobs have taken.
func (f *future) sidetracks(d *diagnosis) bool {
	othersGained := false
	for job, pods := range f.gained {
		othersGained = othersGained || pods > 0 && job != d.w.Group
	}
	if !othersGained {
		return false
	}
	then := rerun(f.sim.Scheduler(), f.in.session.Origin)
	return slices.ContainsFunc(then.diagnose(depthCauses, then.Group(d.w.Group))[0].answer.Causes, func(c Cause) bool {
		if c.Code == WaitingForRelease {
			return !d.has(WaitingForRelease)
		}
		met := slices.ContainsFunc(d.answer.Causes, func(k Cause) bool { return k.Code == c.Code && k.MoreNodes == NoHelp })
		return (c.is(sharedLimit|neighbour) || c.Rule == trace.CodeNoVolumeToBind) && !met
	})
}

// helpAtMost is what a trial shows that has got the job further: no sure help, if
// some of its pods fit no node, or if nothing is known of them.
func (d *diagnosis) helpAtMost(of func(Outlook) Prospect) Prospect {
	unfit := func(c Cause) bool { return c.permanent && of(c.Outlook) == NoHelp && d.canSpare(&c) }
	if d.hasUnreadTemplate() || slices.ContainsFunc(d.answer.Causes, unfit) {
		return MayHelp
	}
	return Helps
}
