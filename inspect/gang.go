package inspect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// checkPods finds why the gang has too few pods that may be tried.
func (d *diagnosis) checkPods() {
	d.checkGated()
	if d.w.PodGroup == nil || d.has(OtherScheduler) {
		return
	}
	refused := d.checkCreation()
	onTheirWay := d.synthesized && d.isFresh()
	if len(d.w.Waiting) == 0 && d.w.admitted() && !refused && !onTheirWay {
		d.addNoPods()
	}
	if d.finding != nil && len(d.waiting) > 0 && !d.allBound() {
		for _, check := range d.finding.Valid {
			d.addTooFewPods(check, refused)
		}
	}
}

func (d *diagnosis) podsMissing() Cause {
	c := Cause{Code: PodsMissing, Stage: StagePods, rank: rankPods, Outlook: hopeless, Event: d.recorded.rejection(trace.PointJobValid)}
	if !d.admitted() {
		c.rank, c.Next = rankPodsLater, true
	}
	if d.w.Owner.Kind != cluster.KindPodGroup {
		c.Objects = []Object{ObjectFor(d.w.Owner)}
	}
	if d.isFresh() {
		c.Waiting = MayHelp
	}
	return c
}

func (d *diagnosis) addNoPods() {
	c := d.podsMissing()
	minimum := float64(max(d.answer.Pods.Minimum, 1))
	c.Rule, c.Limits = trace.CodeTooFewPods, []Limit{{Resource: corev1.ResourcePods, Wanted: minimum, Shortfall: minimum}}
	c.Headline = "it is admitted, but has no pods"
	switch {
	case d.in.isUnread(cluster.KindPod):
		d.answer.State, d.answer.Verdict = Unknown, "it is admitted, and no pods were read"
		return
	case d.w.Owner.Kind == cluster.KindPodGroup:
		c.Facts = []string{"nothing owns the PodGroup and no pod names it, so it may be a leftover"}
	case d.in.cluster.Get(d.w.Owner) == nil:
		c.Facts = []string{"its owner, " + kindAndName(d.w.Owner) + ", was not read or no longer exists"}
	default:
		c.Facts = []string{"no event of " + kindAndName(d.w.Owner) + " says why; check that its controller runs, and its log"}
	}
	if reserved := d.minResources(); len(reserved) > 0 && d.in.scheduler.Config().HasAction(enqueue) {
		c.Facts = append(c.Facts, "it still reserves "+quantities(reserved)+", which can keep other jobs out")
	}
	d.add(c)
}

// minResources returns what the PodGroup asks enqueue for, of the resources
// that nodes offer.
func (d *diagnosis) minResources() cluster.Resources {
	if d.w.PodGroup == nil || d.w.PodGroup.Spec.MinResources == nil {
		return nil
	}
	return lists.Filter(cluster.ResourcesOf(*d.w.PodGroup.Spec.MinResources), func(a cluster.Amount) bool {
		return a.Value > 0 && a.Name != corev1.ResourcePods && d.in.outline().total.Of(a.Name) > 0
	})
}

func (d *diagnosis) addTooFewPods(check scheduler.Check, refused bool) {
	if d.has(PodsMissing) && !d.synthesized {
		return
	}
	c := d.podsMissing()
	c.Plugin, c.Rule, c.Subject, c.Limits = check.Plugin, check.Code, check.Subject, lists.Map(check.Limits, limitOf)
	c.Headline = "it has too few pods for its gang"
	if len(c.Limits) > 0 {
		minimum, count := int(c.Limits[0].Wanted), int(c.Limits[0].Bound)
		need, have, exist := text.Count(minimum, "pod"), fmt.Sprint("only ", count), agree(max(count, 1), "exists", "exist")
		if check.Code == trace.CodeTooFewOfRole {
			need += fmt.Sprintf(" of role %q", check.Subject)
		}
		if count == 0 {
			have = "none"
		}
		if d.synthesized {
			exist = "would be created"
		}
		c.Headline = fmt.Sprintf("its gang needs %s, and %s %s", need, have, exist)
	}
	field := fmt.Sprintf("minMember is %d", d.answer.Pods.Minimum)
	if check.Code == trace.CodeTooFewOfRole {
		field = "minTaskMember sets a minimum for each role"
	}
	c.Facts = []string{field + "; until that many pods exist, no node is tried for any of them"}
	if c.Follows = refused; !refused {
		why := d.whyPodsAreMissing()
		if c.Facts, d.podsAccountedFor = append(c.Facts, why), why != ""; d.podsAccountedFor && d.answer.Pods.Failed == 0 {
			c.Waiting = NoHelp
		}
	}
	d.add(c)
}

func (d *diagnosis) whyPodsAreMissing() string {
	if job, ok := d.in.cluster.Get(d.w.Owner).(*vcbatch.Job); ok {
		for _, task := range job.Spec.Tasks {
			created := slices.ContainsFunc(d.w.Pods, func(pod *cluster.Pod) bool { return pod.Role() == task.Name })
			if task.DependsOn != nil && len(task.DependsOn.Name) > 0 && !created {
				return fmt.Sprintf("the pods of task %s are created only once %s runs (dependsOn), yet they count in the "+
					"minimum, so each waits for the other", task.Name, text.List(task.DependsOn.Name, maxNames))
			}
		}
	}
	switch {
	case d.answer.Pods.Failed > 0:
		return subject(d.answer.Pods.Failed, "pod", "has failed, and does", "have failed, and do") + " not count"
	case d.w.Owner.Kind == cluster.KindDeployment && len(d.w.OtherGroups) > 0:
		return "a rolling update creates only maxSurge new pods at a time, and waits for them to run"
	case d.w.Owner.Kind == cluster.KindPod || d.w.Owner.Kind.Name() == "SparkApplication":
		return "if this pod is to create the others, as a Spark driver does, the minimum must be 1"
	}
	return ""
}

func (d *diagnosis) checkGated() {
	gated := lists.Filter(d.waiting, func(pod *cluster.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 })
	if len(gated) == 0 {
		return
	}
	c := causeBy(trace.Verdict{Code: trace.CodeGated, Subject: gated[0].Spec.SchedulingGates[0].Name}, StagePods)
	c.Event, c.pods, c.Objects = d.recorded.skip(trace.CodeGated), gated, d.in.podRefs(gated)
	if d.w.PodGroup != nil {
		c.aside = len(gated) <= d.podsAboveMinimum() && len(gated)+len(d.outcome.bound) < len(d.waiting)
		c.Next = !c.aside && !d.admitted()
	}
	d.add(c)
}

func sayGated(_ *diagnosis, c *Cause, w *wording) {
	gates := lists.Map(c.pods[0].Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
	w.say("%s %s held by the scheduling %s %s", podsPhrase(c.pods), agree(len(c.pods), "is", "are"),
		agree(len(gates), "gate", "gates"), text.List(gates, maxNames))
	w.say("no scheduler tries a gated pod; whatever set the gate must remove it")
}

// placingAction returns the action that would place a pod.
func (d *diagnosis) placingAction(pod *cluster.Pod) string {
	requests := slices.ContainsFunc(d.probed.scheduler.Request(pod), func(a cluster.Amount) bool { return a.Name != corev1.ResourcePods })
	if requests || d.in.session.Input.Setup.Behavior == cluster.KubeBatch {
		return allocate
	}
	return backfill
}

// checkActions finds pods that no configured action places.
func (d *diagnosis) checkActions() {
	for _, action := range []string{allocate, backfill} {
		if d.in.scheduler.Config().HasAction(action) {
			continue
		}
		pods := lists.Filter(d.waiting, func(pod *cluster.Pod) bool { return d.placingAction(pod) == action })
		if len(pods) == 0 {
			continue
		}
		c := Cause{
			Code: ActionDisabled, Stage: StagePods, rank: rankPods, Event: NoEvent, Subject: action, Outlook: hopeless,
			Headline: "allocate is not among the scheduler's actions, so no pod that requests anything is placed",
			Facts:    []string{d.actionsFact()},
		}
		if action == backfill {
			c.Headline = fmt.Sprintf("%s %s nothing, and backfill, which places such pods, is not among the scheduler's actions",
				podsPhrase(pods), agree(len(pods), "requests", "request"))
			c.Objects = d.in.podRefs(pods)
		}
		if len(pods)+len(d.outcome.bound) < len(d.waiting) {
			c.rank = rankAside // Such pods count towards the gang while they wait.
		}
		d.add(c)
	}
}

func (d *diagnosis) actionsFact() string {
	return "the configuration lists only " + text.List(d.in.scheduler.Config().Actions, 0)
}
