package inspect

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

// This file holds the causes that only other releases than v1.15.1 give.

// program names the release that the session follows.
func (in *Inspector) program() string { return in.scheduler.Profile().Program() }

// remedyFor names the behaviour that follows a cluster's release, if one does.
func remedyFor(d cluster.Doubt, from cluster.Origin) string {
	switch release, exact, known := profile.NearestTo(d.Subject); {
	case d.Code != cluster.DoubtRelease || !known:
		return d.Remedy(from)
	case exact:
		return fmt.Sprintf("Pass --behavior %s to follow that release.", release.Behavior())
	default:
		return fmt.Sprintf("If it decides as %s does, pass --behavior %s.", release, release.Behavior())
	}
}

// doubtGroupRefusal is for a closed queue that holds a job only by a webhook which the release lacks.
func (d *diagnosis) doubtGroupRefusal() {
	refused := func(c Cause) bool { return c.Code == QueueNotOpen && len(c.Refusals) > 0 }
	if d.in.scheduler.Profile().GroupsUnchecked && d.in.VolcanoJobOf(d.w) == nil && slices.ContainsFunc(d.answer.Causes, refused) {
		d.withdraw(d.in.program()+" makes a PodGroup in a queue that is not Open, which is not simulated", refused)
	}
}

// checkCrash finds that Volcano panics before it has bound the job's pods.
func (d *diagnosis) checkCrash() {
	at := d.probed.outline().Crash
	if at == NoEvent || d.belongsToOthers() || d.asksForeignPod() || d.allBound() {
		return
	}
	c := newCause(SchedulerNotRunning)
	c.warning, c.def.words = d.outcome.Session.Events[at].Detail.(*trace.Warning), sayCrash
	c.Rule, c.Subject, c.Event = c.warning.Code, c.warning.Subject, d.in.outline().Crash
	d.add(c)
}

func sayCrash(_ *diagnosis, c *Cause, w *wording) {
	w.sayNamed("%s", c.warning.Message)
	w.say("it does so again after each restart; look for the panic in the log of the scheduler's previous container")
}

// checkBackfill finds that backfill stopped at another job's pod before it came to this one's.
func (d *diagnosis) checkBackfill() {
	at := d.outcome.Skip(trace.CodeBackfillStopped)
	if at == NoEvent {
		return
	}
	misfit := d.probed.cluster.Pods().Named(d.outcome.Session.Events[at].Detail.(*trace.Skip).Subject)
	if misfit.Job() == d.w.Group {
		return // What refuses that pod is the cause.
	}
	c := newCause(PlacementOrder)
	c.Rule, c.Subject, c.Event = trace.CodeBackfillStopped, cluster.NameOf(misfit), d.recorded.Skip(trace.CodeBackfillStopped)
	c.Objects, c.Outlook = []Object{d.in.jobRef(misfit.Job())}, uncertain
	c.def.words, c.def.blocker, c.def.traits, c.def.actor = sayBackfillStopped, firstObject, unevictable, Admin
	c.aside = len(d.refusedByNodes()) > 0 || len(lists.Filter(d.waiting, d.probed.scheduler.Backfills))+len(d.outcome.Bound) < len(d.waiting)
	d.add(c)
}

func sayBackfillStopped(d *diagnosis, c *Cause, w *wording) {
	w.sayNamed("backfill never gets to its pods, because it stops at pod %s, which fits no node", c.Subject)
	w.say("in %s the first such pod blocks all the pods behind it that request nothing", d.in.program())
	w.say("a pod that requests something is placed by allocate, which goes on")
}

// checkUnseenPods finds a pod that the release leaves out of its sessions for want of a claim.
func (d *diagnosis) checkUnseenPods() {
	unseen := lists.Filter(d.probed.scheduler.UnseenPods(d.w.Group), (*cluster.Pod).Waiting)
	if len(unseen) == 0 {
		return
	}
	blocked, known := *d.probeAlone(unseen[0]), len(d.answer.Causes)
	blocked.Pods = unseen[:1]
	d.checkNodes(&blocked)
	for i := known; i < len(d.answer.Causes); i++ {
		c := &d.answer.Causes[i]
		c.def.rank, c.permanent = rankRefused, false // It is why the gang is short.
	}
	d.note("%s does not see a pod whose claim does not exist, so it reports nothing on %s.", d.in.program(), podsPhrase(unseen))
}

// overdrawnTree fills in a cause for a queue's figure that is above the one which it draws on.
func (d *diagnosis) overdrawnTree(c *Cause, limits []trace.Limit) {
	parent := c.Subject
	c.Limits, c.Objects, c.def.words = lists.Map(limits, limitOf), []Object{queueRef(c.Subject)}, sayOverdrawnTree
	if c.Rule == trace.CodeTreeCapability {
		parent = d.in.parentOf(c.Subject)
		c.Objects = append(c.Objects, queueRef(parent))
	}
	if l := limits[0]; parent == cluster.RootQueue && near(l.Bound, d.in.outline().Total.Of(l.Resource)) {
		c.MoreNodes = MayHelp
	}
}

func sayOverdrawnTree(d *diagnosis, c *Cause, w *wording) {
	l, parent := c.Limits[0], c.Objects[len(c.Objects)-1].Name
	wanted, bound := text.Quantity(l.Resource, l.Wanted), "only "+text.Amount(l.Resource, l.Bound)
	if l.Bound == 0 {
		bound = "none"
	}
	fault := map[trace.Code]string{
		trace.CodeTreeCapability: "queue %[1]q has a capability of %[2]s, and its parent %[3]q has %[4]s",
		trace.CodeTreeDeserved:   "the children of queue %[3]q deserve %[2]s, and it deserves %[4]s",
		trace.CodeTreeGuarantee:  "the children of queue %[3]q are guaranteed %[2]s, and it is guaranteed %[4]s",
	}[c.Rule]
	w.say("%s", frozenBecause+fmt.Sprintf(fault, c.Subject, wanted, parent, bound))
	w.say("in %s, %s refuses every job until the figures of the whole tree add up", d.in.program(), c.Plugin)
	switch {
	case l.Wanted == 0:
		w.say("a parent must name every resource that its children name, even one of which they state 0")
	case c.MoreNodes != NoHelp:
		w.say("the figure of root is the cluster's total, so losing a node can bring this on")
	case parent == cluster.RootQueue && c.Rule != trace.CodeTreeCapability:
		w.say("the scheduler fills in the deserved and the guarantee of root once, and they go stale as the cluster and its queues change")
	}
}
