package shadow

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// moves holds what Volcano did between two sessions: for each act, the objects
// as it left them. An eviction counts for the victim's job, as nothing says
// whom it served.
type moves map[act][]cluster.Object

func movesBetween(before *cluster.Cluster, now cluster.Input, changed []cluster.Object) moves {
	m := moves{}
	add := func(decision Decision, job string, o cluster.Object) {
		m[act{decision, job}] = append(m[act{decision, job}], o)
	}
	for _, o := range changed {
		old := before.Get(cluster.KeyOf(o))
		if old != nil && old.GetUID() != o.GetUID() {
			old = nil
		}
		switch o := o.(type) {
		case *vcscheduling.PodGroup:
			was, _ := old.(*vcscheduling.PodGroup)
			// Volcano binds before it writes the admission, and the binds have been judged.
			if o.Status.Phase == vcscheduling.PodGroupInqueue && (was == nil || cluster.Unadmitted(was) && !holdsRoom(before, was)) {
				add(Admit, cluster.NameOf(o), o)
			}
		case *cluster.Pod:
			was, _ := old.(*cluster.Pod)
			switch {
			case !now.Setup.Schedules(o.Spec.SchedulerName) || now.Cluster.PodGroups().Get(o.Namespace, o.Group()) == nil:
			case evicted(o) && was != nil && !evicted(was):
				add(Evict, o.Job(), o)
			case o.Node != "" && o.DeletionTimestamp == nil && (was == nil || was.Node == ""):
				add(Bind, o.Job(), o)
			}
		}
	}
	return m
}

func holdsRoom(c *cluster.Cluster, group *vcscheduling.PodGroup) bool {
	for pod := range c.Pods().In(group.Namespace).All() {
		if pod.Node != "" && !pod.Finished() && pod.Group() == group.Name {
			return true
		}
	}
	return false
}

// evicted knows Volcano's evictions, unlike kube-scheduler's, by their message.
func evicted(pod *cluster.Pod) bool {
	mark := cluster.PodCondition(&pod.Status, corev1.DisruptionTarget)
	return mark != nil && mark.Status == corev1.ConditionTrue && mark.Reason == corev1.PodReasonPreemptionByScheduler &&
		strings.HasPrefix(mark.Message, pod.Spec.SchedulerName+":")
}

// undo returns c as it would be without the given acts.
func (m moves) undo(c *cluster.Cluster, acts []act) *cluster.Cluster {
	var delta cluster.Delta
	if slices.ContainsFunc(acts, func(a act) bool { return a.decision == Evict }) {
		// A pod with a nominated node waits for it, and evicts no more.
		for pod := range c.Pods().All() {
			if pod.Waiting() && pod.Status.NominatedNodeName != "" {
				delta.Put = append(delta.Put, unbound(pod))
			}
		}
	}
	for _, a := range acts {
		group := c.PodGroups().Named(a.job)
		if a.decision == Bind && group.Status.Phase != vcscheduling.PodGroupInqueue && m[act{Admit, a.job}] == nil {
			// Volcano binds before it writes the admission.
			delta.Put = append(delta.Put, cluster.InPhase(group, vcscheduling.PodGroupInqueue))
		}
		for _, o := range m[a] {
			delta.Put = append(delta.Put, undone(a.decision, o))
		}
	}
	return c.Apply(delta)
}

func undone(decision Decision, o cluster.Object) cluster.Object {
	switch decision {
	case Admit:
		return cluster.InPhase(o.(*vcscheduling.PodGroup), vcscheduling.PodGroupPending)
	case Bind:
		return unbound(o.(*cluster.Pod))
	}
	return unevicted(o.(*cluster.Pod))
}

func unbound(pod *cluster.Pod) *cluster.Pod {
	waiting := *pod
	waiting.Node, waiting.Status = "", corev1.PodStatus{Phase: corev1.PodPending, QOSClass: pod.Status.QOSClass}
	return &waiting
}

func unevicted(victim *cluster.Pod) *cluster.Pod {
	pod := *victim
	pod.DeletionTimestamp, pod.Status.Conditions = nil, nil
	return &pod
}
