package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// isUnread reports whether objects of a kind may exist although the input has
// none. Hand-written files are taken to be whole, but for their nodes.
func (in *Inspector) isUnread(kind cluster.Kind) bool {
	origin := in.session.Origin
	return slices.Contains(origin.Unread, kind) && (!origin.HandWritten || kind == cluster.KindNode)
}

// unread returns the names of those kinds that are unread.
func (in *Inspector) unread(kinds ...cluster.Kind) []string {
	return mapped(filter(kinds, in.isUnread), cluster.Kind.Name)
}

// howToAdd gives the command that saves the kinds beside files that lack them.
func (in *Inspector) howToAdd(kinds []cluster.Kind) string {
	if in.session.Origin.Kind != cluster.FromFiles {
		return ""
	}
	resources := mapped(kinds, func(kind cluster.Kind) string {
		info, _ := kind.Info()
		return info.Resource
	})
	return fmt.Sprintf(` Add the output of "kubectl get %s -A -o yaml" with another -f.`, strings.Join(resources, ","))
}

// doubt records why the real scheduler might decide otherwise.
func (d *diagnosis) doubt(why string) { d.answer.Doubt = cmp.Or(d.answer.Doubt, why) }

// noteDoubts says what the answer could not know, and withdraws a state that
// rests on it.
func (d *diagnosis) noteDoubts() {
	a := d.answer
	if a.State != Pending && a.State != Schedulable && a.State != Unknown {
		return
	}
	d.noteUnread()
	d.noteUncreated()
	d.checkModelled()
	d.noteSource()
	if d.has(BindFailed) {
		d.doubt("its binds fail, which a re-run cannot reproduce")
	}
	if d.has(SchedulerNotRunning) {
		d.doubt("the scheduler is not running")
	}
	switch {
	case a.State == Pending:
	case d.asCaptured:
	case a.Doubt != "" && d.allBound():
		a.State, a.Verdict = Unknown, "the re-run places it, but "+a.Doubt
	case a.Doubt != "":
		a.State, a.Verdict = Unknown, a.Doubt
	case a.State == Schedulable:
		d.noteContradiction()
	}
}

func (d *diagnosis) noteUnread() {
	if d.in.isUnread(cluster.KindNode) {
		d.withdraw("no nodes were read, so neither room nor any share of the cluster can be judged", func(c Cause) bool {
			return c.Stage == StageNodes && c.Code != Volume || c.Code == QueueOverused
		})
	}
	if d.in.isUnread(cluster.KindCSINode) && slices.ContainsFunc(d.answer.Causes, lacksDriver) {
		d.withdraw("its pods use CSI volumes, and no CSINode was read, so the nodes cannot be judged", func(c Cause) bool {
			return lacksDriver(c) || slices.ContainsFunc(c.Limits, func(l Limit) bool { return isVolumeSlot(string(l.Resource)) })
		})
	}
	if d.queueUnread() {
		d.withdraw(fmt.Sprintf("queue %q was not read, so its state and limits cannot be judged", d.answer.Queue), d.restsOnQueues)
	}
	if namespace := d.in.session.Origin.Namespace; namespace != "" {
		d.doubt(fmt.Sprintf("only the namespace %s could be read, so the room and shares that other namespaces take are not counted", namespace))
		d.note("Only the namespace " + namespace + " could be read. What other namespaces hold is missing from every figure, " +
			"so nodes and queues may be fuller than shown.")
		d.noteQueueStatus()
	}
	if kinds := filter(d.decidingKinds(), d.in.isUnread); len(kinds) > 0 {
		d.note(fmt.Sprintf("No %s objects were read. If the cluster has any, they could change this answer.%s",
			text.Either(mapped(kinds, cluster.Kind.Name)), d.in.howToAdd(kinds)))
	}
	if d.in.isUnread(cluster.KindPod) && d.in.session.Origin.Kind != cluster.FromFiles {
		d.doubt("no pods could be read, so every node looks empty")
	}
}

// restsOnQueues reports whether a cause might not hold under the real queues.
// Those that stand in have no limits, so other jobs may take room that they
// would really be denied.
func (d *diagnosis) restsOnQueues(c Cause) bool {
	switch c.Stage {
	case StageNodes:
		return c.rank != rankNever && len(d.judge.arrivals()) > 0
	case StageQueue, StageShare:
		return true
	default:
		return c.Code == QueueCapability || c.Code == ClusterOvercommitted || c.Code == WaitingForRelease
	}
}

func isVolumeSlot(resource string) bool {
	return strings.HasPrefix(resource, corev1.ResourceAttachableVolumesPrefix)
}

func lacksDriver(c Cause) bool { return c.Code == ResourceNotOffered && isVolumeSlot(c.Subject) }

// withdraw drops the causes that rest on what was not read, and those about
// making room for them.
func (d *diagnosis) withdraw(why string, restsOnIt func(Cause) bool) {
	a := d.answer
	a.Causes = slices.DeleteFunc(a.Causes, func(c Cause) bool { return restsOnIt(c) || c.Stage == StageEviction })
	if len(a.Causes) > 0 || a.Doubt != "" {
		d.note(sentence(why))
	}
	if d.doubt(why); len(a.Causes) == 0 {
		a.State = Unknown
	}
}

// noteQueueStatus draws on the queue's status, which counts every namespace.
func (d *diagnosis) noteQueueStatus() {
	queue := d.queue()
	if queue == nil || d.has(QueueCapability) || d.w.PodGroup == nil || d.w.PodGroup.Spec.MinResources == nil || d.hasPlacedPods() {
		return
	}
	limits := exceeded(cluster.ResourcesOf(*d.w.PodGroup.Spec.MinResources), cluster.ResourcesOf(queue.Status.Allocated), cluster.ResourcesOf(queue.Spec.Capability))
	for _, l := range first(limits, 1) {
		d.note(fmt.Sprintf("By its own status, queue %s is too full for the job, which is a likely cause: %s (its capability).", queue.Name, sum(l)))
	}
}

// decidingKinds returns the kinds that bear on this job, beyond nodes and pods.
func (d *diagnosis) decidingKinds() []cluster.Kind {
	var kinds []cluster.Kind
	config := d.in.scheduler.Config()
	unexplained := d.has(PodsMissing) && !d.podsAccountedFor || d.foreseen && d.admitted()
	if !d.has(NamespaceQuota, AdmissionRefused) && (unexplained || config.Plugin("resourcequota") != nil && !d.admitted()) {
		kinds = append(kinds, cluster.KindResourceQuota)
	}
	if unexplained || d.has(PodGroupMissing) {
		kinds = append(kinds, cluster.KindEvent)
	}
	if d.w.PodGroup != nil && d.w.PodGroup.Spec.PriorityClassName != "" {
		kinds = append(kinds, cluster.KindPriorityClass)
	}
	if slices.ContainsFunc(d.waiting, usesClaims) {
		kinds = append(kinds, cluster.KindClaim, cluster.KindVolume, cluster.KindStorageClass, cluster.KindCSINode)
	}
	if config.Plugin("pdb") != nil && d.has(WaitingForRelease, EvictionBlocked) {
		kinds = append(kinds, cluster.KindDisruptionBudget)
	}
	return kinds
}

func usesClaims(pod *cluster.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
}

// checkModelled finds the plugins and fields that the session left out.
func (d *diagnosis) checkModelled() {
	if d.only != nil && !d.in.schedules(d.only) {
		return
	}
	if at := d.recorded.skip(trace.CodeNotModelled); at != NoEvent {
		field := d.in.session.Events[at].Detail.(*trace.Skip).Subject
		d.answer.State, d.answer.Verdict = Pending, ""
		d.add(Cause{
			Code: NotModelled, Stage: StageModel, rank: rankUnseen, Event: at, Rule: trace.CodeNotModelled, Subject: field, Outlook: hopeless,
			Headline: fmt.Sprintf("it uses %s, which vcdebug-scheduler does not implement", field),
			Facts:    []string{"the job is left waiting rather than placed as if the field were absent"},
		})
		return
	}
	for _, at := range slices.Concat(d.did.events, d.judge.outline().warnings) {
		if warning, ok := d.did.session.Events[at].Detail.(*trace.Warning); ok {
			d.noteWarning(at, warning)
		}
	}
}

func (d *diagnosis) noteWarning(at int, warning *trace.Warning) {
	if d.isMoot(warning) {
		return
	}
	if warning.Code != trace.CodeNotModelled || d.in.session.Origin.Kind == cluster.FromScheduler {
		if note := sentence(warning.Message); !slices.Contains(d.answer.Notes, note) {
			d.note(note)
		}
		return
	}
	if d.judge != d.in {
		at = NoEvent
	}
	d.doubt(warning.Subject + " is not modelled")
	d.add(Cause{
		Code: NotModelled, Stage: StageModel, rank: rankNotModelled, Event: at, Rule: warning.Code, Subject: warning.Subject,
		Headline: warning.Message, Facts: []string{"the re-run leaves it out, so Volcano may decide otherwise"},
	})
}

// isMoot reports whether a warning adds nothing to the answer.
func (d *diagnosis) isMoot(warning *trace.Warning) bool {
	if warning.Code == trace.CodeUnreadable {
		// Every capture lacks some detail; these leave out whole parts.
		return !slices.Contains([]string{"the rest of the session", "other jobs", "the cache"}, warning.Subject)
	}
	return slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Code == QueueTreeInvalid && c.Rule == warning.Code })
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
	case source.AssumedConfig && d.w.PodGroup != nil:
		d.note("No scheduler configuration was found, so the Helm chart's default is assumed. Another could decide otherwise; " +
			"pass it with --scheduler-conf.")
	}
	if d.foreseen && slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Pod != nil }) {
		d.note("It has no pods yet; those named here are what its template would create.")
	}
}

func (d *diagnosis) noteDisagreement() {
	if d.in.log == nil {
		return
	}
	for _, note := range slices.Backward(d.in.log.Notes()) {
		about := func(pod *cluster.Pod) bool { return cluster.NameOf(pod) == note.Subject }
		if note.Kind == trace.NoteShadow && note.After <= d.in.session.ID && (note.Subject == d.w.Group || slices.ContainsFunc(d.w.Pods, about)) {
			d.note("The two have disagreed on " + note.Subject + ": " + sentence(note.Text))
			return
		}
	}
}

// noteContradiction speaks up when a re-run places a job that the cluster's
// scheduler has had ample time to place.
func (d *diagnosis) noteContradiction() {
	a, live := d.answer, d.in.isLive()
	// A dump does not say when it was made, so only a complaint shows that the job was seen.
	if !d.in.isRerun() || d.w.Group == "" || !live && a.Reported == nil || live && d.waited() < settleTime {
		return
	}
	reasons := []string{"room may have come free only moments ago", "its binds may be failing"}
	if a.Reported == nil {
		reasons = slices.Insert(reasons, 0, "the scheduler may be down or stuck, as it has reported nothing on this job")
	} else {
		reasons = append(reasons, "the scheduler may have stopped, or have a stale cache")
	}
	if d.in.outline().firstTie != NoEvent {
		reasons = append(reasons, "Volcano may be less lucky among equally good nodes")
	}
	reasons = append(reasons, "it may run another version or configuration, or a plugin that is not modelled")
	d.note("The re-run places this job, and Volcano had not. Likely reasons: " + strings.Join(reasons, "; ") + ".")
	if live {
		a.State = Unknown
		a.Verdict = fmt.Sprintf("the re-run finds nothing that blocks it, yet it has waited for %s", text.Age(d.waited()))
		d.doubt("the cluster's scheduler has not placed a job that the re-run places")
	}
}

// The other seeds that are tried: fewer once a session is costly.
const (
	chanceSeeds      = 8
	chanceSeedsLarge = 2
)

// noteChance says if other choices among equally good nodes end differently.
func (d *diagnosis) noteChance() {
	decided := d.answer.State == Schedulable || d.has(PlacementOrder, Fragmentation, InsufficientResources, PodAffinity, TopologySpread, HostPort)
	tie := d.judge.outline().firstTie
	if !decided || tie == NoEvent || len(d.waiting) == 0 || len(d.did.events) == 0 || d.asCaptured || !d.admitted() {
		return
	}
	seeds, placed := chanceSeeds, 0
	if d.in.isLarge() {
		seeds = chanceSeedsLarge
	}
	input := d.judge.session.Input
	for range seeds {
		input.Seed++
		binds := filter(d.judge.forkScheduler(input).Run(scheduler.Options{Untraced: true}).Binds, func(b scheduler.Bind) bool { return d.isOwn(b.Pod) })
		placed += oneIf(len(binds) >= len(d.waiting))
	}
	if d.allBound() && placed == seeds || !d.allBound() && placed == 0 {
		return
	}
	d.answer.Chance = &Chance{Tried: seeds, Placed: placed}
	d.note(fmt.Sprintf("This depends on chance: Volcano picks at random among equally good nodes, and %d of %d other draws place the job.", placed, seeds))
	switch {
	case d.allBound():
	case d.in.isLive() && d.waited() > settleTime:
		d.answer.Waiting = MayHelp
		d.note("Volcano draws anew in every session and has not been lucky, so something that the re-run cannot see may hold the job too.")
	default:
		d.answer.Waiting = Helps
	}
}

func (d *diagnosis) noteOtherGroups() {
	if d.w.Group == "" || d.only != nil {
		return
	}
	others := mapped(d.w.OtherGroups, func(group string) string { return groupKey(group).Name })
	d.note(fmt.Sprintf("This is about the PodGroup %s. %s also has %s; ask for podgroup/NAME to see %s.",
		d.answer.PodGroup, kindAndName(d.w.Owner), text.List(others, maxNames), agree(len(others), "that", "one of those")))
}
