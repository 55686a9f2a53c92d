package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// RefusedPod is a pod that the API server refuses to create, standing for those like it.
type RefusedPod struct {
	// Pod is nil if only an event tells of it.
	Pod      *cluster.Pod
	Refusals []admission.PodRefusal
}

// checkRefusedPods reports whether the objects show that the API server refuses the
// pods that the job lacks, whatever room its quotas have.
func (d *diagnosis) checkRefusedPods() bool {
	if d.synthesized {
		return d.addRefused(d.waiting, !d.admitted())
	}
	var pods []*cluster.Pod
	for _, denial := range d.denials() {
		pods = append(pods, denial.Refused...)
	}
	return d.addRefused(pods, false)
}

func (d *diagnosis) denials() []simulation.Denial {
	all := d.in.denials.get(d.w.Owner.Namespace, func(namespace string) map[cluster.Key][]simulation.Denial {
		return d.in.byTopOwner(d.in.controllers.DenialsIn(namespace))
	})
	return lists.Filter(all[d.w.Owner], func(denial simulation.Denial) bool { return !denial.Unexplained })
}

func (in *Inspector) byTopOwner(denials []simulation.Denial) map[cluster.Key][]simulation.Denial {
	byOwner := map[cluster.Key][]simulation.Denial{}
	for _, denial := range denials {
		top := in.Top(denial.Owner)
		byOwner[top] = append(byOwner[top], denial)
	}
	return byOwner
}

// checkPodsToCome finds what would refuse the pods of a job that has yet to get its PodGroup.
func (d *diagnosis) checkPodsToCome() { d.addRefused(d.podsToCome(), true) }

// podsToCome returns the first pods of a job that has neither pods nor a PodGroup, if its owner waits for the latter.
func (d *diagnosis) podsToCome() []*cluster.Pod {
	switch job := d.in.VolcanoJobOf(d.w); {
	case d.w.PodGroup != nil || len(d.w.Pods) > 0:
	case job != nil:
		return d.in.controllers.PodsOf(job)
	case d.describedQueue() != "":
		return d.in.controllers.PlanFor(d.described).FirstPods()
	}
	return nil
}

// addRefused adds a cause for each class, LimitRange and quota that refuses some of pods.
func (d *diagnosis) addRefused(pods []*cluster.Pod, next bool) bool {
	var causes []Cause
	for _, alike := range byTemplate(pods) {
		refusals := d.in.controllers.Refusals(alike[0])
		for len(refusals) > 0 {
			by := refusals[0].By
			if by.Kind != cluster.KindLimitRange && by.Kind != cluster.KindResourceQuota && d.in.IsUnread(by.Kind) {
				refusals = refusals[1:]
				continue
			}
			at := slices.IndexFunc(causes, func(c Cause) bool { return c.Objects[0].Key() == by })
			if at < 0 {
				at, causes = len(causes), append(causes, d.refusedBy(by))
			}
			same := func(r admission.PodRefusal) bool { return r.By == by }
			causes[at].pods = append(causes[at].pods, alike...)
			causes[at].Refused = append(causes[at].Refused, RefusedPod{alike[0], lists.Filter(refusals, same)})
			refusals = slices.DeleteFunc(refusals, same)
		}
	}
	for _, c := range causes {
		// No wait at enqueue gets it past this.
		c.Next, c.permanent = next, next
		if d.synthesized && d.mustShrinkAnyway(&c) && !d.wasTried() {
			c.Next, c.permanent = true, false
		}
		if d.w.PodGroup == nil && !next {
			c.Stage = StagePodGroup
		}
		d.add(c)
	}
	return len(causes) > 0
}

// wasTried reports whether a real controller may have tried to create the job's pods.
func (d *diagnosis) wasTried() bool {
	owner := d.in.cluster.Get(d.w.Owner)
	foreseen := d.synthesized && !d.w.Admitted() || owner != nil && !simulation.Served(owner)
	return !foreseen || slices.ContainsFunc(d.in.EventsAbout(d.in.Owners(d.w)...), isCreationFailure)
}

// mustShrinkAnyway reports whether a LimitRange refuses nothing but requests that fit no node.
// Getting past it would then gain nothing, whereas a smaller pod may pass both.
func (d *diagnosis) mustShrinkAnyway(c *Cause) bool {
	return !d.in.IsUnread(cluster.KindNode) && !slices.ContainsFunc(c.Refused, func(refused RefusedPod) bool {
		return slices.ContainsFunc(refused.Refusals, func(r admission.PodRefusal) bool {
			return r.Rule != admission.AboveDefault && r.Rule != admission.AboveMaximum || r.Side != admission.Request ||
				cluster.ResourcesOf(refused.Pod.Spec.Requests).Of(r.Resource) <= d.shared.largest.get(r.Resource, d.in.largestNode)
		})
	})
}

func (d *diagnosis) refusedBy(by cluster.Key) Cause {
	if by.Kind == cluster.KindResourceQuota {
		return d.quotaRefusal(by, nil)
	}
	c := newCauseAt(AdmissionRefused, StagePods)
	c.Subject, c.Objects = by.String(), []Object{ObjectFor(by)}
	return c
}

// byTemplate groups pods that follow one another and are made alike.
func byTemplate(pods []*cluster.Pod) (groups [][]*cluster.Pod) {
	for i, pod := range pods {
		if i == 0 || pod.Spec != pods[i-1].Spec || pod.Role() != pods[i-1].Role() {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], pod)
	}
	return groups
}

func sayRefusedPods(d *diagnosis, c *Cause, w *wording) {
	var reasons []string
	for _, refused := range c.Refused {
		for _, refusal := range refused.Refusals {
			reasons = lists.AppendNew(reasons, refusal.String())
		}
	}
	verb, whom := "refuses", text.Agree(len(c.pods), "its pod", "its pods")
	if c.Next {
		verb = "will refuse"
	}
	if len(c.pods) < d.podsWanted() {
		whom = fmt.Sprint(len(c.pods), " of its pods")
	}
	w.say("the API server %s %s: %s", verb, whom, reasons[0])
	for _, reason := range lists.First(reasons[1:], maxNames) {
		w.say("%s", reason)
	}
	d.sayOtherClasses(c, w)
}

// sayOtherClasses says which classes there are, if the one that the pods name is missing.
func (d *diagnosis) sayOtherClasses(c *Cause, w *wording) {
	if len(c.Refused) == 0 || c.Refused[0].Refusals[0].Rule != admission.ClassMissing {
		return
	}
	missing := c.Refused[0].Refusals[0].By
	names := d.in.cluster.Classes(missing.Kind)
	if near := text.Near(missing.Name, names); len(near) > 0 {
		w.say("it may be a slip for %s", text.Either(near))
	} else if len(names) > 0 {
		w.say("the cluster has %s", text.List(names, maxLabelValues))
	}
}

// isPast reports whether the objects show that a refusal which an event tells of no longer
// holds: the class has been created, or the quota or every LimitRange deleted.
func (d *diagnosis) isPast(reported admission.PodRefusal) bool {
	by := reported.By
	switch {
	case reported.Rule == admission.ClassMissing:
		return d.in.cluster.Get(by) != nil
	case slices.Contains(d.in.session.Origin.Unread, by.Kind):
		return false
	}
	return !admission.AtHand(d.in.cluster, by)
}

// sayAdded says, right after the headline, where something came from that decides a
// cause and that the pod's template does not have.
func (d *diagnosis) sayAdded(c *Cause, w *wording) {
	var pod *cluster.Pod
	switch {
	case c.Pod != nil && len(c.Pod.Pods) > 0:
		pod = c.Pod.Pods[0]
	case (c.Code == OtherScheduler || c.Code == SchedulingGated) && len(c.pods) > 0:
		pod = c.pods[0]
	case c.Stage == StagePods && len(c.Limits) > 0 && d.synthesized:
		pod = d.waiting[0]
	default:
		return
	}
	steps := d.shared.steps.get(podShape{pod.Spec, d.w.Group, d.w.Owner}, func(podShape) []admission.Step { return d.in.controllers.Steps(pod) })
	if len(steps) < 2 {
		return
	}
	var added wording
	comes := func(what string, has func(*cluster.PodSpec) bool) {
		if at := slices.IndexFunc(steps, func(s admission.Step) bool { return has(s.Spec) }); at > 0 {
			added.say("%s is not in its template: it comes from %s", what, c.credit(steps[at].Source))
		}
	}
	switch c.Code {
	case NodeSelector:
		for _, label := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
			value := pod.Spec.NodeSelector[label]
			comes("the selector "+label+"="+value, func(spec *cluster.PodSpec) bool { return spec.NodeSelector[label] == value })
		}
		if requiredTerms(pod) != nil {
			comes("the node affinity", func(spec *cluster.PodSpec) bool { return len(requiredTerms(&cluster.Pod{Spec: spec})) > 0 })
		}
	case PodAffinity:
		comes("the rule", func(spec *cluster.PodSpec) bool { return len(admission.AffinityTerms(&spec.PodSpec)) > 0 })
	case TopologySpread:
		comes("the constraint", func(spec *cluster.PodSpec) bool { return len(spec.TopologySpreadConstraints) > 0 })
	case OtherScheduler:
		comes("that scheduler", func(spec *cluster.PodSpec) bool { return spec.SchedulerName == c.Subject })
	case SchedulingGated:
		comes("the gate", func(spec *cluster.PodSpec) bool {
			return slices.Contains(spec.SchedulingGates, corev1.PodSchedulingGate{Name: c.Subject})
		})
	default:
		c.sayParts(&added, pod, steps)
	}
	w.clauses = slices.Insert(w.clauses, 1, lists.First(added.clauses, maxSummaryFacts)...)
}

// sayParts divides what a pod requests of the resource that is short among its sources.
func (c *Cause) sayParts(w *wording, pod *cluster.Pod, steps []admission.Step) {
	name := cmp.Or(c.room.Resource, corev1.ResourceName(c.Subject))
	if len(c.Limits) > 0 {
		var side admission.Side
		if name, side = admission.Counted(c.Limits[0].Resource); side == admission.Limit {
			return
		}
	}
	request := func(spec *cluster.PodSpec) float64 { return cluster.ResourcesOf(spec.Requests).Of(name) }
	total, stated := request(pod.Spec), request(steps[0].Spec)
	if total <= stated || total != request(steps[len(steps)-1].Spec) {
		return
	}
	parts := []string{"none in its template"}
	if stated > 0 {
		parts[0] = text.Amount(name, stated) + " in its template"
	}
	for i, step := range steps[1:] {
		more := request(step.Spec) - request(steps[i].Spec)
		if more <= 0 {
			continue
		}
		var sidecars []string
		for container := range admission.Containers(&step.Spec.PodSpec) {
			if admission.ContainerNamed(&steps[i].Spec.PodSpec, container.Name) == nil && !new(container.Resources.Requests[name]).IsZero() {
				sidecars = append(sidecars, container.Name)
			}
		}
		part := text.Amount(name, more) + " from " + c.credit(step.Source)
		if len(sidecars) > 0 {
			part += ", which adds " + text.Agree(len(sidecars), "the container ", "the containers ") + text.List(sidecars, maxNames)
		}
		parts = append(parts, part)
	}
	w.say("a pod needs %s: %s", text.Quantity(name, total), text.List(parts, 0))
}

// credit names a source, and makes an object among them a party to the cause.
func (c *Cause) credit(source admission.Source) string {
	switch source.Kind {
	case admission.FromObject:
		c.Objects = distinct(append(c.Objects, ObjectFor(source.Key)))
		return kindAndName(source.Key)
	case admission.FromNamespace:
		return "admission (presumably, as for " + source.Key.Name + " and every pod like it in the namespace)"
	}
	return "admission"
}
