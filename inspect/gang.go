package inspect

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// checkPods finds why the gang has too few pods that may be tried.
func (d *diagnosis) checkPods() {
	if d.w.PodGroup == nil || d.belongsToOthers() {
		return
	}
	refused := d.checkCreation()
	onTheirWay := d.synthesized && d.isFresh()
	if len(d.w.Waiting) == 0 && d.w.Admitted() && !refused && !onTheirWay {
		d.addNoPods()
	}
	if d.finding != nil && len(d.waiting) > 0 && !d.allBound() && len(d.finding.Valid) > 0 {
		d.addTooFewPods(d.finding.Valid[0].Verdict, refused)
	}
}

func (d *diagnosis) podsMissing(verdict trace.Verdict) Cause {
	c := causeBy(verdict, StagePods)
	c.Event, c.Next, c.Limits = d.recorded.Rejection(trace.PointJobValid), !d.admitted(), lists.Map(verdict.Limits, limitOf)
	if d.w.Owner.Kind != cluster.KindPodGroup {
		c.Objects = []Object{ObjectFor(d.w.Owner)}
	}
	if d.isBeingCreated() || len(d.waiting) == 0 && d.isFresh() {
		c.Waiting = MayHelp
	}
	return c
}

func (d *diagnosis) addNoPods() {
	if d.in.IsUnread(cluster.KindPod) {
		d.gaps = append(d.gaps, podsUnread)
		return
	}
	minimum := trace.Limit{Resource: corev1.ResourcePods, Wanted: float64(max(d.answer.Pods.Minimum, 1))}
	c := d.podsMissing(trace.Verdict{Code: trace.CodeTooFewPods, Limits: []trace.Limit{minimum}})
	c.def.words = sayNoPods
	if c.pods = lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return pod.DeletionTimestamp != nil }); len(c.pods) > 0 {
		c.Outlook, c.def.words = uncertain, sayPodsLeaving // Its next pods will need room.
	}
	d.add(c)
}

func sayPodsLeaving(_ *diagnosis, c *Cause, w *wording) {
	w.say("%s %s terminating, and it has no other yet", podsPhrase(c.pods), text.Agree(len(c.pods), "is", "are"))
}

func sayNoPods(d *diagnosis, _ *Cause, w *wording) {
	w.say("it is admitted, but has no pods")
	d.sayStrays(w)
	switch {
	case d.w.Owner.Kind == cluster.KindPodGroup:
		w.say("nothing owns the PodGroup and no pod names it, so it may be a leftover")
	case d.in.cluster.Get(d.w.Owner) == nil && !d.in.isRerun() && d.in.session.Origin.Context == "":
		w.say("why is not known: the scheduler saw neither its owner, %s, nor an event of it; a re-run (--rerun) reads both",
			kindAndName(d.w.Owner))
	case d.in.cluster.Get(d.w.Owner) == nil:
		w.say("its owner, %s, was not read or no longer exists", kindAndName(d.w.Owner))
	default:
		w.say("no event of %s says why; check that its controller runs, and its log", kindAndName(d.w.Owner))
	}
	if reserved := d.minResources(); len(reserved) > 0 && d.in.scheduler.Config().HasAction(enqueue) {
		w.say("it still reserves %s, which can keep other jobs out", quantities(reserved))
	}
}

// addTooFewPods takes a plugin's verdict on the gang. refused is set if the API
// server refuses the pods that it lacks.
func (d *diagnosis) addTooFewPods(verdict trace.Verdict, refused bool) {
	c := d.podsMissing(verdict)
	c.Follows = refused
	_, waitsForItself := d.dependentTask()
	byDesign := waitsForItself || d.isRollingOut() || d.createsInOrder() || mayCreateItsPods(d.w)
	d.podsAccountedFor = !refused && (byDesign || d.answer.Pods.Failed > 0)
	if d.podsAccountedFor && d.answer.Pods.Failed == 0 {
		c.Waiting = NoHelp
	}
	evicted := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool {
		_, goes := d.in.outline().Evicted[cluster.NameOf(pod)]
		return goes && (c.Rule != trace.CodeTooFewOfRole || pod.Role() == c.Subject)
	})
	if len(evicted) > 0 && len(c.Limits) > 0 && float64(len(evicted)) >= c.Limits[0].Shortfall {
		c.pods, c.aside, c.Outlook = evicted, true, uncertain // It had enough when the session began.
	}
	d.add(c)
}

// dependentTask returns a task of a Volcano Job whose pods are created only once another runs.
func (d *diagnosis) dependentTask() (vcbatch.TaskSpec, bool) {
	job, isVolcanoJob := d.in.cluster.Get(d.w.Owner).(*vcbatch.Job)
	if !isVolcanoJob {
		return vcbatch.TaskSpec{}, false
	}
	return lists.Find(job.Spec.Tasks, func(task vcbatch.TaskSpec) bool {
		created := slices.ContainsFunc(d.w.Pods, func(pod *cluster.Pod) bool { return pod.Role() == task.Name })
		return task.DependsOn != nil && len(task.DependsOn.Name) > 0 && !created
	})
}

func (d *diagnosis) isRollingOut() bool {
	return d.w.Owner.Kind == cluster.KindDeployment && d.w.HasOtherGroups()
}

func (d *diagnosis) createsInOrder() bool {
	set, ok := d.in.cluster.Get(d.w.Owner).(*appsv1.StatefulSet)
	return ok && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && int(ptr.Deref(set.Spec.Replicas, 1)) > len(d.w.Pods)
}

// mayCreateItsPods reports whether the job may be a driver, which creates the rest of its pods once it runs.
func mayCreateItsPods(w *workload.Workload) bool {
	return w.Owner.Kind == cluster.KindPod || w.Owner.Kind.Name() == "SparkApplication" ||
		slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return pod.Labels["spark-role"] == "driver" })
}

func sayTooFewPods(d *diagnosis, c *Cause, w *wording) {
	role, field := "", fmt.Sprint("minMember is ", d.answer.Pods.Minimum)
	if c.Rule == trace.CodeTooFewOfRole {
		role, field = fmt.Sprintf(" of role %q", c.Subject), "minTaskMember sets a minimum for each role"
	}
	if len(c.Limits) == 0 {
		w.say("it has too few pods for its gang")
	} else {
		minimum, count := int(c.Limits[0].Wanted), int(c.Limits[0].Bound)
		have, exist := fmt.Sprint("only ", count), text.Agree(max(count, 1), "exists", "exist")
		if count == 0 {
			have = "none"
		}
		if d.synthesized {
			exist = "would be created"
		}
		w.say("its gang needs %s%s, and %s %s", text.Count(minimum, "pod"), role, have, exist)
	}
	w.sayNamed("%s; until that many pods exist, no node is tried for any of them", field)
	d.sayStrays(w)
	switch task, dependent := d.dependentTask(); {
	case len(c.pods) > 0:
		w.say("that leaves out %s, which the session evicts", podsPhrase(c.pods))
	case !d.podsAccountedFor:
	case dependent:
		w.say("the pods of task %s are created only once %s runs (dependsOn), yet they count in the minimum, so each waits for the other",
			task.Name, text.List(task.DependsOn.Name, maxNames))
	case d.answer.Pods.Failed > 0:
		w.say("%s not count", subject(d.answer.Pods.Failed, "pod", "has failed, and does", "have failed, and do"))
	case d.isRollingOut():
		w.say("a rolling update creates only maxSurge new pods at a time, and waits for them to run")
	case d.createsInOrder():
		w.say("unless its podManagementPolicy is Parallel, a StatefulSet creates a pod only once the one before it runs")
	case mayCreateItsPods(d.w):
		w.say("if this pod is to create the others, as a Spark driver does, the minimum must be 1")
	}
}

func (d *diagnosis) checkGated() {
	gated := lists.Filter(d.waiting, func(pod *cluster.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 })
	if len(gated) == 0 {
		return
	}
	c := causeBy(trace.Verdict{Code: trace.CodeGated, Subject: gated[0].Spec.SchedulingGates[0].Name}, StagePods)
	c.Event, c.pods, c.Objects = d.recorded.Skip(trace.CodeGated), gated, d.in.podRefs(gated)
	if d.w.PodGroup != nil {
		c.aside = len(gated) <= d.podsAboveMinimum() && len(gated)+len(d.outcome.Bound) < len(d.waiting)
		c.Next = !c.aside && !d.admitted()
	}
	d.add(c)
}

func sayGated(d *diagnosis, c *Cause, w *wording) {
	gates := lists.Map(c.pods[0].Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
	w.say("%s %s held by the scheduling %s %s", podsPhrase(c.pods), text.Agree(len(c.pods), "is", "are"),
		text.Agree(len(gates), "gate", "gates"), text.List(gates, maxNames))
	if d.in.scheduler.Profile().GatesUnknown {
		w.say("%s knows no gates, but the API server refuses to bind a gated pod; whatever set the gate must remove it", d.in.program())
		return
	}
	w.say("no scheduler tries a gated pod; whatever set the gate must remove it")
}
