package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

func (d *diagnosis) note(format string, args ...any) {
	d.answer.Notes = append(d.answer.Notes, fmt.Sprintf(format, args...))
}

// noteScope says which queue, and which of the job's pods, the answer is not about.
func (d *diagnosis) noteScope() {
	d.noteAskedQueue()
	d.noteLateAdmission()
	d.noteRejectingNodes()
	d.notePendingPolicy()
	foreign := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return pod.Placed() && d.in.isForeign(pod) })
	switch bound := len(d.outcome.Bound); {
	case d.w.Group != "" && len(foreign) > 0 && !d.waits():
		d.note("%s, not Volcano, placed %s, so no gang or queue rule applied.", schedulerOf(foreign[0]), podsPhrase(foreign))
	case bound == 0 || !d.triesPods() || d.has(WaitingForRelease):
	case d.synthesized:
		d.note("Once created, %d of its %d pods can be placed, which completes its gang; this is about the others.", bound, len(d.waiting))
	default:
		d.note("The session places %d of its %d waiting pods, which completes its gang; this is about the others.", bound, len(d.waiting))
	}
}

func (d *diagnosis) noteOtherGroups() {
	others := d.w.OtherGroups()
	if d.w.Job != nil { // A Job that has ended has none, though its pods name one.
		others = lists.Filter(others, func(group string) bool { return d.in.cluster.PodGroups().Get(d.w.Owner.Namespace, group) != nil })
	}
	if len(others) == 0 || d.only != nil {
		return
	}
	d.note("This is about the PodGroup %s. %s also has %s; ask for podgroup/NAME to see %s.",
		d.answer.PodGroup, kindAndName(d.w.Owner), text.List(others, maxNames), text.Agree(len(others), "that", "one of those"))
}

// noteUncreated says what the session cannot show of pods that do not exist yet.
func (d *diagnosis) noteUncreated() {
	d.noteNamespaceQueue()
	d.doubtServiceName()
	if !d.synthesized {
		return
	}
	if pod, found := lists.Find(d.waiting, func(pod *cluster.Pod) bool { return pod.Node != "" }); found {
		// Such a pod counts as held, so its queue seems to refuse it.
		d.withdraw(fmt.Sprintf("its template sets nodeName to %s, so pod %s would bypass the scheduler", pod.Node, pod.Name),
			func(c Cause) bool { return c.Code == QueueOverused })
	}
}

// doubt records why the real scheduler might decide otherwise.
func (d *diagnosis) doubt(why string) { d.answer.Doubt = cmp.Or(d.answer.Doubt, why) }

// noteGaps says what the checks could not judge.
func (d *diagnosis) noteGaps() {
	a := d.answer
	if owner, ok := d.in.cluster.Get(d.w.Owner).(*cluster.Owner); ok && owner.Fault != "" {
		d.note("Of %s, only the metadata could be read: %s.", kindAndName(d.w.Owner), owner.Fault)
	}
	if c, found := lists.Find(a.Causes, func(c Cause) bool { return c.malformed }); found {
		d.doubt(kindAndName(c.Objects[0].Key()) + " could not be read whole")
	}
	for _, gap := range d.gaps {
		switch gap {
		case podsUnread:
			a.State, a.Verdict = Unknown, "it is admitted, and no pods were read"
		case podGroupsUnread:
			a.State, a.Verdict = Unknown, "no PodGroups were read, so its gang cannot be judged"
		case claimsUnread:
			d.doubt("its pods use volume claims, and none were read")
		case volumesUnread:
			d.doubt("its pods use persistent volumes, and none were read")
		case controllerUnknown:
			a.State = Unknown
			d.doubt("the controller of " + kindAndName(d.w.Owner) + " is not simulated, and the input has neither its PodGroup nor its pods")
			if !cluster.HandWritten(d.in.cluster.Get(d.w.Owner)) {
				d.note("It may be suspended or have ended, or Volcano's webhook may refuse its PodGroup, as for a queue that does not exist. " +
					"Check its spec, its status and its operator's log.")
			}
		case partUnread:
			d.doubtPart()
		case templateForeign:
			a.State, a.Verdict = Unknown, "it has no pods, and its template does not name Volcano as its scheduler"
		}
	}
}

// noteDoubts says what the answer could not know, and withdraws a state that
// rests on it.
func (d *diagnosis) noteDoubts() {
	a := d.answer
	if a.State == Running {
		d.doubtRunning()
	}
	if a.State != Pending && a.State != Schedulable && a.State != Unknown {
		return
	}
	d.noteUnread()
	d.noteUncreated()
	d.doubtPodless()
	d.checkModelled()
	d.noteSource()
	d.doubtSource()
	// A fix that keeps the job from the nodes which reject it leaves nothing to reproduce.
	if d.has(BindFailed) && len(d.in.RejectingNodes(d.w)) == 0 {
		d.doubt("its binds fail, which a re-run cannot reproduce")
	}
	if d.has(SchedulerNotRunning) && d.probed.outline().Crash == NoEvent {
		d.doubt("the scheduler is not running")
	}
	d.doubtWrittenPods()
	d.doubtAdmission()
	d.doubtQuotaRace()
	d.doubtPlan()
	d.doubtGangFlag()
	d.doubtGroupRefusal()
	switch {
	case a.State == Pending || d.asCaptured:
	case a.Doubt == "" && a.State == Schedulable:
		d.noteContradiction()
	case a.Doubt == "":
	case d.allBound():
		a.State, a.Verdict = Unknown, d.in.decider()+" places it, but "+a.Doubt
	case a.State == Schedulable && d.recorded.Admitted:
		a.State, a.Verdict = Unknown, d.in.decider()+" admits it, but "+a.Doubt
	default:
		a.State, a.Verdict = Unknown, a.Doubt
	}
}

// decider names what made the session's decisions.
func (in *Inspector) decider() string {
	switch {
	case in.isRerun():
		return "the re-run"
	case in.isShadow():
		return "the shadow"
	}
	return "the session"
}

// doubtSource raises those of the source's doubts that could decide for this job.
func (d *diagnosis) doubtSource() {
	source := d.answer.Source
	// What the cluster's scheduler was seen to do rests on nothing that we read.
	seen := !d.in.predicts() && d.answer.State == Schedulable && !d.synthesized
	for _, doubt := range d.in.doubtsWith(d.telltaleKinds()...) {
		if (!seen || doubt.Code == cluster.DoubtOutOfDate) && d.couldDecide(doubt) {
			d.answer.DoubtIsCommon = d.answer.DoubtIsCommon || d.answer.Doubt == "" && doubt.AboutAll()
			d.doubt(doubt.Reason())
			d.answer.Doubts = append(d.answer.Doubts, doubt)
		}
	}
	d.answer.Notes = append(d.answer.Notes, source.notesOn(d.answer.Doubts)...)
}

// volcanoKinds do not bear on a pod of another scheduler.
var volcanoKinds = []cluster.Kind{cluster.KindPodGroup, cluster.KindQueue, cluster.KindNodeMetrics, cluster.KindPriorityClass}

func (d *diagnosis) couldDecide(doubt cluster.Doubt) bool {
	switch {
	case d.asksForeignPod() && (!doubt.AboutObjects() || slices.Contains(volcanoKinds, doubt.Kind)):
		return false
	case doubt.AboutAll():
		return true
	case doubt.Code == cluster.DoubtUnread && doubt.Subject == d.w.Owner.Namespace:
		return false
	case doubt.Kind == cluster.KindResourceQuota && d.synthesized:
		// A fix that has the job admitted would have its pods meet the quota.
		return true
	}
	return slices.Contains(d.decidingKinds(), doubt.Kind)
}

// doubtRunning withholds Running if a waiting pod may be on a page that is missing.
func (d *diagnosis) doubtRunning() {
	for _, doubt := range d.answer.Source.Doubts {
		if doubt.Code == cluster.DoubtPaged && (doubt.Kind == "" || doubt.Kind == cluster.KindPod) {
			d.answer.State = Unknown
			d.doubt(d.answer.Verdict + ", but others may wait: " + doubt.Reason())
			return
		}
	}
}

func (d *diagnosis) noteSource() {
	switch source := d.answer.Source; {
	case source.Kind == cluster.FromShadow:
		d.note("This is the view of a shadow scheduler, which writes nothing. The cluster's own scheduler makes the real decisions.")
		d.noteDisagreement()
	case d.asCaptured:
		d.doubt("a re-run of the captured session ends differently for it")
		d.note("A re-run of the captured session ends differently for this job, by chance or by a rule that is not modelled. " +
			"So this is only what the capture shows, and there may be further causes.")
	case source.AssumedConfig && d.w.PodGroup != nil && !source.doubts(cluster.DoubtConfiguration):
		d.note("No scheduler configuration was found, so the Helm chart's default is assumed. Another could decide otherwise; " +
			"pass it with --scheduler-conf.")
	}
	if d.synthesized && slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Pod != nil }) {
		d.note("It has no pods yet; those named here are what its template would create.")
	}
}

func (d *diagnosis) noteDisagreement() {
	if d.in.log == nil {
		return
	}
	if _, read := d.in.pastSince(d.born()); !read {
		d.doubt("the earlier sessions, in which the two may have disagreed on it, cannot be read")
	}
	for _, note := range slices.Backward(d.in.log.Notes()) {
		about := func(pod *cluster.Pod) bool { return cluster.NameOf(pod) == note.Subject }
		if note.Kind == trace.NoteShadow && note.After <= d.in.session.ID &&
			(note.Subject == d.w.Group || slices.ContainsFunc(d.w.Pods, about)) {
			d.note("The two have disagreed on %s: %s", note.Subject, clause{text: note.Text, named: true}.sentence())
			if d.answer.State == Schedulable {
				d.doubt("the cluster's scheduler has decided otherwise for it")
			}
			return
		}
	}
}

// noteContradiction speaks up when a re-run or a shadow places a job that the cluster's
// scheduler has had ample time to place.
func (d *diagnosis) noteContradiction() {
	a, live, decider := d.answer, d.in.isLive(), d.in.decider()
	// A dump does not say when it was made, so only a complaint shows that the job was seen.
	if !d.in.predicts() || d.w.Group == "" || !live && a.Reported == nil || live && d.waited() < settleTime {
		return
	}
	reasons := []string{"room may have come free only moments ago", "its binds may be failing"}
	if a.Reported == nil {
		reasons = slices.Insert(reasons, 0, "the scheduler may be down or stuck, as it has reported nothing on this job")
	} else {
		reasons = append(reasons, "the scheduler may have stopped, or have a stale cache")
	}
	if d.in.outline().FirstTie != NoEvent {
		reasons = append(reasons, "Volcano may be less lucky among equally good nodes")
	}
	reasons = append(reasons, "it may run another version or configuration, or a plugin that is not modelled")
	d.note("%s", clause{text: decider + " places this job, and Volcano had not. Likely reasons: " + strings.Join(reasons, "; ")}.sentence())
	if live {
		d.doubt("the cluster's scheduler has not placed a job that " + decider + " places")
		a.State, a.Verdict = Unknown, decider+" finds nothing that blocks it, yet it has waited for "+text.Age(d.waited())
	}
}

// doubtPlacedPod withholds Schedulable from a pod that is placed while others
// of its job are not.
func (d *diagnosis) doubtPlacedPod(answer *PodAnswer) {
	if !d.in.predicts() && !d.answer.Source.doubts(cluster.DoubtOutOfDate) {
		answer.Doubt, answer.Doubts = "", nil
		return
	}
	if created := d.only.CreationTimestamp.Time; d.in.isLive() && !created.IsZero() && d.in.now().Sub(created) >= settleTime {
		answer.Doubt = cmp.Or(answer.Doubt, "the cluster's scheduler has left it waiting for "+text.Age(d.in.now().Sub(created)))
	}
	if answer.Doubt != "" {
		answer.State, answer.Verdict = Unknown, d.in.decider()+" places it, but "+answer.Doubt
	}
}

// doubtPodless withholds Schedulable from a gang whose minResources find no
// room. That is no cause, since its pods may ask for less or tolerate more.
func (d *diagnosis) doubtPodless() {
	why := "plain pods that share its minResources would find no room"
	if d.plainUntried {
		why = "they are too many to try plain ones"
	}
	if (d.plainUntried || d.plainRefused) && d.answer.State == Schedulable {
		d.doubt("it has no pods yet, and " + why)
		d.note("Ask again once its pods exist, or add their manifests with -f.")
	}
}
