package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// DescribedOwner returns the highest of a workload's owners that is of a described kind, or nil.
func (in *Inspector) DescribedOwner(w *workload.Workload) *custom.Object {
	if top, described := in.cluster.Get(w.Owner).(*custom.Object); described || len(in.cluster.CustomKinds()) == 0 {
		return top
	}
	for _, key := range slices.Backward(in.Owners(w)) {
		if o, described := in.cluster.Get(key).(*custom.Object); described {
			return o
		}
	}
	return nil
}

// describedState is [Inspector.ownerState] for an operator's workload.
func (in *Inspector) describedState(o *custom.Object, w *workload.Workload) (State, string) {
	d := o.Description()
	switch {
	case o.Passes(d.Failed):
		condition, _ := o.Condition(custom.ConditionType(d.Failed.Condition))
		return Failed, "its " + o.Kind + " has failed" + text.InBrackets(condition.Reason, quote(condition.Message))
	case o.Passes(d.Completed):
		return Completed, "its " + o.Kind + " has completed"
	case o.Suspended():
		return Suspended, fmt.Sprintf("its %s has %s set, and has no pods until that is cleared", o.Kind, cmp.Or(d.Suspend, "suspend"))
	case len(w.Pods) > 0 || w.PodGroup != nil:
		return "", ""
	case o.ManagedElsewhere():
		return Unknown, fmt.Sprintf("its %s leaves it to another controller, which may run it in another cluster", d.ManagedBy.Field)
	}
	if plan := in.controllers.PlanFor(o); d.Serves && plan.PodCount() == 0 && !plan.Stopped() {
		return Suspended, "it is scaled to 0 replicas"
	}
	return "", ""
}

// noteLeftovers says what an operator has left of a workload that no longer runs.
func (d *diagnosis) noteLeftovers() {
	if d.described == nil || d.w.Job != nil {
		return
	}
	placed, reserved := lists.Filter(d.w.Pods, (*cluster.Pod).Placed), d.minResources()
	switch {
	case len(placed) > 0:
		d.note("Yet %s still %s room on %s.", podsPhrase(placed), text.Agree(len(placed), "holds", "hold"),
			nameList(lists.Map(placed, func(pod *cluster.Pod) string { return pod.Node })))
	case d.w.PodGroup == nil && len(d.w.Pods) == 0 && d.answer.State != Completed && !d.queueUnread():
		// An operator may give up on a PodGroup that is refused, and will meet the same on resuming.
		for _, r := range admission.GroupRefusals(d.in.cluster, d.answer.Queue) {
			d.note("As things stand, Volcano's webhook refuses its PodGroup: %s.", r.Reason)
		}
	case len(reserved) > 0 && d.reserves():
		d.note("Its PodGroup is left, and still reserves %s, which can keep other jobs out.", quantities(reserved))
	}
}

// reserves reports whether enqueue counts the minResources of a PodGroup that has no pod on a node.
func (d *diagnosis) reserves() bool {
	inqueue := d.recorded.Admitted || d.w.Admitted() && d.w.AwaitsPods()
	return inqueue && d.in.scheduler.Config().HasAction(enqueue)
}

// describedQueue returns the queue of the PodGroup that the job's operator would make, if it would make one.
func (d *diagnosis) describedQueue() string {
	if d.described == nil {
		return ""
	}
	if group := d.in.controllers.PlanFor(d.described).GroupNamed(cluster.KindPodGroup.Named(d.w.Group).Name); group != nil {
		return d.in.session.Input.Setup.QueueOr(group.Spec.Queue)
	}
	return ""
}

// checkPlan reports whether the job's operator makes nothing of it.
func (d *diagnosis) checkPlan() bool {
	if d.described == nil || len(d.w.Pods) > 0 {
		return false
	}
	plan := d.in.controllers.PlanFor(d.described)
	if len(plan.Refusals) > 0 {
		d.addRefusals(d.described, plan.Refusals)
	}
	switch missing := plan.Missing; {
	case missing.Name == "":
		return len(plan.Refusals) > 0
	case !d.in.IsUnread(missing.Kind):
		c := newCause(PodGroupMissing)
		if !simulation.Served(d.described) && !d.described.MakesVolcanoJobs() {
			c = newCause(AdmissionRefused) // Its webhook looks for it.
		}
		c.Stage, c.Subject, c.Objects, c.def.words = StagePodGroup, missing.String(), []Object{ObjectFor(missing)}, sayPartMissing
		d.add(c)
	case len(plan.Refusals) == 0:
		d.gaps = append(d.gaps, partUnread)
	}
	return true
}

func sayPartMissing(d *diagnosis, c *Cause, w *wording) {
	missing := c.Objects[0].Key()
	w.sayNamed("%s does not exist, and its %s needs it", kindAndName(missing), d.described.Kind)
	if names := namesIn(d.in.cluster.Of(missing.Kind).In(missing.Namespace).All()); len(names) > 0 {
		w.say("there %s %s%s", text.Agree(len(names), "is only", "are"), text.List(names, maxObjects), text.DidYouMean(missing.Name, names))
	}
}

// doubtPart is for a workload that is made from an object which was not read.
func (d *diagnosis) doubtPart() {
	missing := d.in.controllers.PlanFor(d.described).Missing
	d.answer.State = Unknown
	d.doubt("its pods come from " + kindAndName(missing) + ", which was not read")
	d.note("Add the manifest of %s with another -f.", kindAndName(missing))
}

// doubtPlan speaks up if the job's operator may make something else than is predicted, unless real pods are seen to fit.
func (d *diagnosis) doubtPlan() {
	if d.described == nil || d.answer.State == Schedulable && simulation.Served(d.described) && len(d.w.Pods) > 0 {
		return
	}
	if why := d.in.controllers.PlanFor(d.described).Doubt; why != "" {
		d.doubt(why)
	}
}

// refuser begins the sentence that gives a reason for which a workload is refused.
func (d *diagnosis) refuser() string {
	switch o := d.described; {
	case o == nil || d.w.Job != nil:
		return "Volcano's webhook would refuse it"
	case o.MakesVolcanoJobs():
		return "its " + o.Kind + " cannot make a Job"
	case simulation.Served(o):
		return "its operator makes nothing of it"
	}
	return "its operator would refuse it"
}

// isAboutQueue leaves out a queue that exists and is open, but that takes no Job.
func isAboutQueue(r *admission.Refusal) bool {
	return r.Rule == admission.QueueMissing || r.Rule == admission.QueueNotOpen
}

func sayOperatorIdle(d *diagnosis, w *wording) {
	o := d.described
	if o.MakesVolcanoJobs() {
		w.say("Volcano's controller has not made the next Job of %s", kindAndName(cluster.KeyOf(o)))
	} else {
		w.say("its operator has made neither a PodGroup nor pods for %s, so the scheduler has nothing to consider", kindAndName(cluster.KeyOf(o)))
	}
	if o.Status == nil {
		w.say("it has no status either, so check that its controller runs, and watches namespace %s", o.Namespace)
	} else {
		w.say("no warning event says why; check that its controller runs, and its log")
	}
}

// gangFlag says how the job's operator runs, if that is open.
func (d *diagnosis) gangFlag() (flag simulation.GangFlag, open bool) {
	if d.described == nil || d.described.Description().GangFlag == "" {
		return flag, false
	}
	return d.in.controllers.GangFlagOf(d.described), true
}

// flagIsOff says what shows that the job's operator makes no PodGroups, or returns "".
func (d *diagnosis) flagIsOff() string {
	flag, open := d.gangFlag()
	if !open || flag.On || flag.Witness == nil {
		return ""
	}
	witness := "it"
	if cluster.KeyOf(flag.Witness) != cluster.KeyOf(d.described) {
		witness = cluster.KeyOf(flag.Witness).String()
	}
	return fmt.Sprintf("its operator seems to run without %s, as it made pods for %s and no PodGroup", d.described.Description().GangFlag, witness)
}

// flagMakesGroup reports whether the operator's flag is enough for the job to get a PodGroup.
func (d *diagnosis) flagMakesGroup() bool {
	return operators.PlanFor(d.in.cluster, d.described).Group != nil
}

// volcanoField names what to set so that the job goes to Volcano.
func (d *diagnosis) volcanoField() string {
	if d.described != nil && d.described.Description().AsksForVolcano.Field != "" && !d.flagMakesGroup() {
		return string(d.described.Description().AsksForVolcano.Field)
	}
	return "schedulerName"
}

// doubtGangFlag speaks up if nothing shows how the operator of a manifest runs, and the answer rests on that.
func (d *diagnosis) doubtGangFlag() {
	flag, open := d.gangFlag()
	if !open || flag.Witness != nil || simulation.Served(d.described) {
		return
	}
	a, name := d.answer, d.described.Description().GangFlag
	// Without a PodGroup its pods would meet the same nodes and the same admission.
	holdsAnyway := func(c Cause) bool {
		return c.permanent || c.def.rank == rankRefused || c.Code == ResourceNotOffered || c.Code == NodeSelector
	}
	namesScheduler := func(t *corev1.PodTemplateSpec) bool { return t.Spec.SchedulerName != "" }
	switch {
	case !flag.On && len(d.waiting) > 0 && d.flagMakesGroup() && !slices.ContainsFunc(cluster.TemplatesOf(d.described), namesScheduler):
		d.note("If its operator runs with %s, it goes to Volcano all the same. No other workload here shows whether it does.", name)
	case flag.On && d.in.controllers.Real() && len(a.Causes) > 0 && !slices.ContainsFunc(a.Causes, holdsAnyway):
		a.DoubtSparesFixes = a.Doubt == ""
		d.doubt("no workload shows whether its operator runs with " + name)
		d.note("This takes its operator to run with %s, which no other workload here shows. Without that, the job has no gang, "+
			"and only its pods' template can name a queue.", name)
	}
}
