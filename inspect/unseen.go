package inspect

import (
	"cmp"
	"fmt"
	"time"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// checkScheduler finds waiting pods that are another scheduler's to place.
func (d *diagnosis) checkScheduler() {
	foreign := lists.Filter(d.waiting, func(pod *cluster.Pod) bool { return !d.in.schedules(pod) })
	if len(foreign) == 0 || d.only != nil && d.w.Group == "" {
		return
	}
	other := cmp.Or(foreign[0].Spec.SchedulerName, "default-scheduler")
	ours := "volcano"
	if names := d.in.session.Input.Setup.SchedulerNames; len(names) > 0 {
		ours = text.Either(names)
	}
	c := Cause{
		Code: OtherScheduler, Stage: StagePodGroup, rank: rankUnseen, Event: NoEvent, Subject: other, Outlook: hopeless,
		Headline: fmt.Sprintf("%s %s to %s, not to %s", podsPhrase(foreign), agree(len(foreign), "belongs", "belong"), other, ours),
		Facts:    []string{fmt.Sprintf("spec.schedulerName is %q, so no gang or queue rule applies", other)},
		Objects:  d.in.podRefs(foreign),
	}
	switch {
	case d.w.Group == "":
		// Nothing suggests that the pods were meant for Volcano.
		c.rank, c.Outlook = rankAfter, Outlook{MayHelp, MayHelp}
	case len(foreign) < len(d.waiting):
		c.Facts = append(c.Facts, fmt.Sprintf("Volcano does not count such a pod towards the gang's minimum of %d while it waits", d.answer.Pods.Minimum))
	case d.w.PodGroup != nil && !d.hasPlacedPods():
		c.Facts = append(c.Facts, "to Volcano the PodGroup looks empty, yet once admitted it keeps its reservation")
	}
	d.add(c)
}

// noteForeignPods points out a gang that runs only because Volcano was bypassed.
func (d *diagnosis) noteForeignPods() {
	foreign := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return isPlaced(pod) && !d.in.schedules(pod) })
	if d.w.Group != "" && len(foreign) > 0 {
		d.note(fmt.Sprintf("%s, not Volcano, placed %s, so no gang or queue rule applied.",
			cmp.Or(foreign[0].Spec.SchedulerName, "default-scheduler"), podsPhrase(foreign)))
	}
}

// checkPodGroup finds why the job has no PodGroup.
func (d *diagnosis) checkPodGroup() {
	ours := lists.Filter(d.waiting, d.in.schedules)
	if d.w.PodGroup != nil || len(ours) == 0 && len(d.waiting) > 0 {
		return
	}
	if d.checkCreation() || d.checkOwnersQueue() {
		return
	}
	if d.in.isUnread(cluster.KindPodGroup) {
		d.answer.State, d.answer.Verdict = Unknown, "no PodGroups were read, so its gang cannot be judged"
		return
	}
	c := Cause{Code: PodGroupMissing, Stage: StagePodGroup, rank: rankUnseen, Event: NoEvent, Outlook: hopeless}
	switch {
	case d.w.Group != "":
		d.describeMissingGroup(&c, ours)
	case len(ours) > 0:
		c.Headline = podsPhrase(ours) + agree(len(ours), " names", " name") + " no PodGroup, so the scheduler never considers it"
		c.Facts = []string{"Volcano's controller normally gives such a pod one within seconds; check that it runs"}
		c.Objects = d.in.podRefs(ours)
	case d.w.Owner.Kind == cluster.KindVolcanoJob:
		c.Headline = "Volcano's controller has made no PodGroup for the Job, so the scheduler never considers it"
		c.Facts = []string{"no warning event says why; check that the controller runs, and its log"}
	case d.awaitsOperator():
		d.answer.State = Unknown
		d.doubt(fmt.Sprintf("the controller of %s is not simulated, and the input has neither its PodGroup nor its pods", kindAndName(d.w.Owner)))
		return
	case d.in.wantsPodsHere(d.in.cluster.Get(d.w.Owner)) || templatesOf(d.in.cluster.Get(d.w.Owner)) == nil:
		c.Headline = kindAndName(d.w.Owner) + " has neither a PodGroup nor pods, so the scheduler has nothing to consider"
		c.Facts = []string{"no warning event says why; check its status and its controller's log"}
	default:
		d.answer.State, d.answer.Verdict = Unknown, "it has no pods, and its template does not name Volcano as its scheduler"
		return
	}
	if d.isFresh() {
		c.Waiting = MayHelp
	}
	d.add(c)
}

// awaitsOperator reports whether the owner is a manifest that no controller,
// real or simulated, has seen.
func (d *diagnosis) awaitsOperator() bool {
	owner, unmodelled := d.in.cluster.Get(d.w.Owner).(*cluster.Owner)
	return unmodelled && cluster.HandWritten(owner)
}

func (d *diagnosis) describeMissingGroup(c *Cause, pods []*cluster.Pod) {
	key := groupKey(d.w.Group)
	var names []string
	for group := range d.in.cluster.PodGroups().In(key.Namespace).All() {
		names = append(names, group.Name)
	}
	who := "its template names"
	if len(pods) > 0 {
		who = podsPhrase(pods) + agree(len(pods), " names", " name")
	}
	c.Subject, c.Objects = d.w.Group, []Object{ObjectFor(key)}
	c.Headline = fmt.Sprintf("PodGroup %s does not exist, so the scheduler never considers its pods", d.w.Group)
	c.Facts = []string{
		fmt.Sprintf("%s it in the annotation %s%s", who, cluster.GroupAnnotation, text.DidYouMean(key.Name, names)),
		"Volcano creates no PodGroup for a pod that already names one",
	}
}

// checkOwnersQueue finds the missing queue for which Volcano's controller
// makes no PodGroup.
func (d *diagnosis) checkOwnersQueue() bool {
	_, isVolcanoJob := d.in.cluster.Get(d.w.Owner).(*vcbatch.Job)
	return isVolcanoJob && d.checkQueueExists()
}

// isFresh reports whether the job is so new that controllers may not have
// reacted to it yet.
func (d *diagnosis) isFresh() bool { return d.in.isRecent(d.waitingSince()) }

// JustArrived reports whether a job is so new that its owner may not have seen
// what becomes of it.
func (in *Inspector) JustArrived(w *Workload) bool { return in.isRecent(w.created()) }

func (in *Inspector) isRecent(t time.Time) bool { return !t.IsZero() && in.now().Sub(t) < settleTime }
