package inspect

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// belongsToOthers reports whether some waiting pod is another scheduler's to
// place, unless the question is about such a pod alone.
func (d *diagnosis) belongsToOthers() bool {
	return (d.only == nil || d.w.Group != "") && slices.ContainsFunc(d.waiting, d.in.isForeign)
}

func (in *Inspector) isForeign(pod *cluster.Pod) bool { return !in.Schedules(pod) }

func schedulerOf(pod *cluster.Pod) string {
	return cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
}

func (d *diagnosis) checkScheduler() {
	if !d.belongsToOthers() {
		return
	}
	c := newCause(OtherScheduler)
	c.pods = lists.Filter(d.waiting, d.in.isForeign)
	c.Subject, c.Objects = schedulerOf(c.pods[0]), d.in.podRefs(c.pods)
	if d.w.Group == "" {
		// Nothing suggests that the pods were meant for Volcano.
		c.def.rank, c.Outlook = rankAfter, uncertain
	}
	d.add(c)
}

// deferToDefaultScheduler withdraws the only cause of a job that shows no sign of
// being meant for Volcano: belonging to Kubernetes' own scheduler keeps no pod waiting.
func (d *diagnosis) deferToDefaultScheduler() {
	a := d.answer
	isDefault := func(pod *cluster.Pod) bool { return schedulerOf(pod) == corev1.DefaultSchedulerName }
	if len(a.Causes) != 1 || a.Causes[0].Code != OtherScheduler || d.w.Group != "" || len(lists.Filter(d.waiting, isDefault)) < len(d.waiting) {
		return
	}
	if !d.in.namesQueue(d.w) {
		a.Causes, a.State = a.Causes[:0], Unknown
		d.doubt("its pods belong to " + corev1.DefaultSchedulerName + ", which is not simulated; no node rule keeps them out")
		d.note("If the job is meant for Volcano, set its %s.", d.volcanoField())
	}
}

func sayOtherScheduler(d *diagnosis, c *Cause, w *wording) {
	ours := cmp.Or(text.Either(d.in.session.Input.Setup.SchedulerNames), "volcano")
	w.say("%s %s to %s, not to %s", podsPhrase(c.pods), text.Agree(len(c.pods), "belongs", "belong"), c.Subject, ours)
	w.sayNamed("spec.schedulerName is %q, so no gang or queue rule applies", c.Subject)
	switch {
	case d.flagIsOff() != "":
		w.say("%s", d.flagIsOff())
	case d.w.Group != "" && len(c.pods) < len(d.waiting):
		w.say("Volcano does not count such a pod towards the gang's minimum of %d while it waits", d.answer.Pods.Minimum)
	case d.w.PodGroup != nil && !d.hasPlacedPods():
		w.say("to Volcano the PodGroup looks empty, yet once admitted it keeps its reservation")
	}
}

// checkPodGroup finds why the job has no PodGroup.
func (d *diagnosis) checkPodGroup() {
	ours := lists.Filter(d.waiting, d.in.Schedules)
	if d.w.PodGroup != nil || len(ours) == 0 && len(d.waiting) > 0 {
		return
	}
	owner := d.in.cluster.Get(d.w.Owner)
	if d.checkSubmission() || d.checkCreation() {
		return
	}
	_, unmodelled := owner.(*cluster.Owner)
	bare := d.w.Group == "" && len(ours) == 0 && d.w.Job == nil
	switch {
	case d.in.IsUnread(cluster.KindPodGroup):
		d.gaps = append(d.gaps, podGroupsUnread)
	case bare && unmodelled:
		d.gaps = append(d.gaps, controllerUnknown)
	case bare && !d.in.WantsPodsHere(owner) && simulation.Modelled(d.in.cluster, d.w.Owner) && owner != nil:
		d.gaps = append(d.gaps, templateForeign)
	default:
		c := newCause(PodGroupMissing)
		c.Subject, c.pods, c.Objects = d.w.Group, ours, d.in.podRefs(ours)
		if d.w.Group != "" {
			c.Objects = []Object{ObjectFor(cluster.KindPodGroup.Named(d.w.Group))}
		}
		if d.isBeingCreated() {
			c.Waiting = MayHelp
		}
		d.add(c)
	}
}

func sayPodGroupMissing(d *diagnosis, c *Cause, w *wording) {
	whoNames := "its template names"
	if len(c.pods) > 0 {
		whoNames = podsPhrase(c.pods) + text.Agree(len(c.pods), " names", " name")
	}
	switch group := cluster.KindPodGroup.Named(c.Subject); {
	case c.Subject != "":
		w.say("PodGroup %s does not exist, so the scheduler never considers its pods", c.Subject)
		w.say("%s it in the annotation %s%s", whoNames, cluster.GroupAnnotation,
			text.DidYouMean(group.Name, namesIn(d.in.cluster.PodGroups().In(group.Namespace).All())))
		d.sayGroupElsewhere(group.Name, w)
		if d.describedQueue() != "" {
			w.say("its operator should have made it; check that that runs, and its log")
		} else {
			w.say("Volcano creates no PodGroup for a pod that already names one")
		}
	case len(c.pods) > 0:
		w.say("%s no PodGroup, so the scheduler never considers it", whoNames)
		w.say("Volcano's controller normally gives such a pod one within seconds; check that it runs")
	case d.w.Owner.Kind == cluster.KindVolcanoJob || d.w.Job != nil:
		w.say("Volcano's controller has made no PodGroup for the Job, so the scheduler never considers it")
		w.say("no warning event says why; check that the controller runs, and its log")
	case d.described != nil:
		sayOperatorIdle(d, w)
	default:
		w.sayNamed("%s has neither a PodGroup nor pods, so the scheduler has nothing to consider", kindAndName(d.w.Owner))
		w.say("no warning event says why; check its status and its controller's log")
	}
}

// isFresh reports whether the job is so new that controllers may not have
// reacted to it yet.
func (d *diagnosis) isFresh() bool { return d.in.isRecent(d.waitingSince()) }

// creationTime is how long a controller may take between two objects of one job.
const creationTime = 15 * time.Second

// isBeingCreated reports whether the job's controller may be about to make what it lacks.
func (d *diagnosis) isBeingCreated() bool {
	if d.synthesized || slices.ContainsFunc(d.w.Pods, func(pod *cluster.Pod) bool { return simulation.Simulated(pod) }) {
		return false // It has made all that it would.
	}
	last := d.waitingSince()
	for _, pod := range d.w.Pods {
		if pod.CreationTimestamp.After(last) {
			last = pod.CreationTimestamp.Time
		}
	}
	return !last.IsZero() && d.in.now().Sub(last) < creationTime
}

// JustArrived reports whether a job is so new that its owner may not have seen
// what becomes of it.
func (in *Inspector) JustArrived(w *workload.Workload) bool { return in.isRecent(w.Created()) }

func (in *Inspector) isRecent(t time.Time) bool { return !t.IsZero() && in.now().Sub(t) < settleTime }
