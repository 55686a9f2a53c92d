package inspect

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// doubtAdmission sets aside the causes that admission may spare pods which are yet
// to be made. If nothing else is in their way, it is not known whether they wait at all.
func (d *diagnosis) doubtAdmission() {
	a := d.answer
	doubtful := func(c Cause) bool { return d.mayTolerate(c) || d.mayBeFilledIn(c) }
	if !slices.ContainsFunc(a.Causes, doubtful) {
		return
	}
	certain := slices.ContainsFunc(a.Causes, func(c Cause) bool { return !doubtful(c) && !c.Incidental() })
	if taint, found := lists.Find(a.Causes, d.mayTolerate); found {
		// A fix that works without the toleration works with it too.
		a.DoubtSparesFixes = a.Doubt == ""
		d.doubt("no pod shows whether the API server adds a toleration of the taint " + taint.Subject)
		if !certain {
			d.note("That taint would keep its pods off %s. The API server adds the toleration if it runs ExtendedResourceToleration, as "+
				"on GKE. To be sure, put it in the template: {key: %s, operator: Exists, effect: NoSchedule}.", taint.taintedNodes(), cluster.ParseTaint(taint.Subject).Key)
		}
	}
	if quota, found := lists.Find(a.Causes, d.mayBeFilledIn); found && !certain {
		d.note("%s, so its pods are refused unless a LimitRange fills that in.", quota.Refused[0].Refusals[0].String())
	}
	for i := range a.Causes {
		if c := &a.Causes[i]; doubtful(*c) {
			c.aside, c.permanent, c.Outlook, c.def.words = true, false, uncertain, sayDoubtful
		}
	}
	if !certain {
		a.Doubtful, a.Causes, a.State = a.Causes, []Cause{}, Unknown
	}
}

// doubtWrittenPods speaks of a pod's own manifest that the API server would refuse, and that a session takes all the same.
func (d *diagnosis) doubtWrittenPods() {
	d.doubtWrittenOwner()
	for _, alike := range byTemplate(lists.Filter(d.w.Waiting, func(pod *cluster.Pod) bool { return cluster.HandWritten(pod) })) {
		pod := alike[0]
		switch refusals := d.in.controllers.Refusals(pod); {
		case len(refusals) == 0:
			continue
		case d.in.controllers.Unmade(pod):
			d.doubt("the API server would refuse pod " + pod.Name + ": " + refusals[0].String())
		case refusals[0].By.Kind != cluster.KindPriorityClass: // That has had a warning.
			d.note("If pod %s has yet to be created, the API server will refuse it: %s.", pod.Name, refusals[0].String())
		}
		return
	}
}

// doubtWrittenOwner does the same for the manifest of one of Kubernetes' own workloads.
func (d *diagnosis) doubtWrittenOwner() {
	owner := d.in.cluster.Get(d.w.Owner)
	if len(d.unmade()) == 0 || d.w.Owner.Kind == cluster.KindVolcanoJob || d.described != nil || cluster.TemplatesOf(owner) == nil || !cluster.HandWritten(owner) {
		return
	}
	switch refusal := admission.Create(d.in.cluster, owner); {
	case refusal == nil:
	case d.in.controllers.Real():
		d.doubt("the API server would refuse " + kindAndName(d.w.Owner) + ": " + refusal.Error())
	default:
		d.note("If %s has yet to be created, the API server will refuse it: %s.", kindAndName(d.w.Owner), refusal.Error())
	}
}

func (d *diagnosis) mayTolerate(c Cause) bool {
	return c.Code == NodeTaint && c.Pod != nil && d.in.controllers.MayTolerate(c.Pod.Pods[0], c.Subject)
}

// mayBeFilledIn reports whether a quota misses amounts in pods that no controller has tried
// to create. Such a quota mostly comes with a LimitRange, and none was read.
func (d *diagnosis) mayBeFilledIn(c Cause) bool {
	if len(c.Refused) == 0 || c.Refused[0].Refusals[0].Rule != admission.Unstated || !d.in.IsUnread(cluster.KindLimitRange) || d.wasTried() {
		return false
	}
	return !slices.ContainsFunc(c.Refused[0].Refusals[0].Unstated, func(counted corev1.ResourceName) bool {
		name, side := admission.Counted(counted)
		return !d.in.controllers.MayFillIn(c.Refused[0].Pod, side, name)
	})
}

func sayDoubtful(_ *diagnosis, c *Cause, w *wording) {
	if c.Code != NodeTaint {
		w.say("the API server will refuse its pods, unless a LimitRange fills in what they leave out")
		w.say("%s", c.Refused[0].Refusals[0].String())
		return
	}
	w.say("the taint %s keeps its pods off %s, unless the API server adds their toleration", c.Subject, c.taintedNodes())
	w.say("it does if it runs ExtendedResourceToleration, as on GKE; no pod here shows whether it does")
}

func (c *Cause) taintedNodes() string {
	return someOf(lists.First(c.refusing.Examples, c.refused), c.refused)
}

// unmade returns one of each kind of the job's waiting pods that no API server has seen.
func (d *diagnosis) unmade() []*cluster.Pod {
	return lists.Map(byTemplate(lists.Filter(d.waiting, d.in.controllers.Unmade)), func(alike []*cluster.Pod) *cluster.Pod { return alike[0] })
}

// unreadRuntime reports whether pods that are yet to be made name a RuntimeClass of which nothing is known.
func (d *diagnosis) unreadRuntime() bool {
	return slices.ContainsFunc(d.unmade(), func(pod *cluster.Pod) bool {
		return pod.Spec.RuntimeClassName != nil && !d.in.controllers.Foreshown(pod)
	})
}

// mayGetDefaults reports whether a LimitRange, if there is one, would add to what pods that are yet to be made request.
func (d *diagnosis) mayGetDefaults() bool {
	return slices.ContainsFunc(d.unmade(), func(pod *cluster.Pod) bool {
		return d.in.controllers.MayFillIn(pod, admission.Request, corev1.ResourceCPU) ||
			d.in.controllers.MayFillIn(pod, admission.Request, corev1.ResourceMemory)
	})
}
