package shadow

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// moves holds what Volcano did between two sessions: for each act, the objects
// as it left them. An eviction counts for the victim's job, as nothing says
// whom it served.
type moves map[act][]cluster.Object

func movesBetween(before *cluster.Cluster, now cluster.Input, delta cluster.Delta) moves {
	m, holding := moves{}, sync.OnceValue(func() map[string]bool { return jobsWithRoom(before) })
	bound := false
	for _, o := range delta.Put {
		old := before.Get(cluster.KeyOf(o))
		if old != nil && old.GetUID() != o.GetUID() {
			old = nil
		}
		switch o := o.(type) {
		case *vcscheduling.PodGroup:
			was, _ := old.(*vcscheduling.PodGroup)
			// Volcano binds before it writes the admission, and the binds are judged instead.
			if o.Status.Phase == vcscheduling.PodGroupInqueue && (was == nil || cluster.Unadmitted(was) && !holding()[cluster.NameOf(o)]) {
				m.add(trace.TopicAdmit, cluster.NameOf(o), o)
			}
		case *cluster.Pod:
			was, _ := old.(*cluster.Pod)
			switch {
			case !now.Setup.Schedules(o.Spec.SchedulerName) || o.Group() == "" || o.Node == "":
			case was == nil && cluster.PodCondition(&o.Status, corev1.PodScheduled) == nil: // It was made with its node.
			case was == nil || was.Node == "":
				bound = true
				m.add(trace.TopicBind, o.Job(), asBound(o, was))
			case evicted(o) && !evicted(was):
				m.add(trace.TopicEvict, o.Job(), o)
			}
		}
	}
	// One session cannot both evict a pod and bind another in its room.
	if !bound {
		m.addVanished(before, now.Cluster, delta.Remove)
	}
	return m
}

func (m moves) add(decision trace.Topic, job string, o cluster.Object) {
	m[act{decision, job}] = append(m[act{decision, job}], o)
}

// addVanished adds the victims that were gone before they were seen to terminate.
// Volcano leaves an event on each (cache/cache.go, Evict).
func (m moves) addVanished(before, now *cluster.Cluster, removed []cluster.Key) {
	gone := map[types.UID]*cluster.Pod{}
	for _, key := range removed {
		if pod, isPod := before.Get(key).(*cluster.Pod); isPod && pod.Placed() && pod.Group() != "" && !evicted(pod) {
			gone[pod.UID] = pod
		}
	}
	if len(gone) == 0 {
		return
	}
	for event := range now.Events().All() {
		if pod := gone[event.InvolvedObject.UID]; pod != nil && event.Reason == "Evict" {
			m.add(trace.TopicEvict, pod.Job(), pod)
			delete(gone, pod.UID)
		}
	}
}

// asBound keeps the nomination that a pod waited with, as that decided its node.
func asBound(pod, was *cluster.Pod) *cluster.Pod {
	if was == nil || was.Status.NominatedNodeName != pod.Node {
		return pod
	}
	nominated := *pod
	nominated.Status.NominatedNodeName = pod.Node
	return &nominated
}

func jobsWithRoom(c *cluster.Cluster) map[string]bool {
	jobs := map[string]bool{}
	for pod := range c.Pods().All() {
		if pod.Node != "" && !pod.Finished() {
			jobs[pod.Job()] = true
		}
	}
	return jobs
}

// pods returns those that the acts of one kind moved, job by job.
func (m moves) pods(decision trace.Topic, acts []act) (pods []*cluster.Pod) {
	for _, a := range acts {
		for _, o := range m[a] {
			if a.decision == decision {
				pods = append(pods, o.(*cluster.Pod))
			}
		}
	}
	return pods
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
	if slices.ContainsFunc(acts, func(a act) bool { return a.decision == trace.TopicEvict }) {
		// A pod with a nominated node waits for it, and evicts no more.
		for pod := range c.Pods().All() {
			if pod.Waiting() && pod.Status.NominatedNodeName != "" {
				delta.Put = append(delta.Put, unbound(pod))
			}
		}
	}
	for _, a := range acts {
		group := c.PodGroups().Named(a.job)
		if a.decision == trace.TopicBind && group != nil && group.Status.Phase != vcscheduling.PodGroupInqueue && m[act{trace.TopicAdmit, a.job}] == nil {
			// Volcano binds before it writes the admission.
			delta.Put = append(delta.Put, cluster.InPhase(group, vcscheduling.PodGroupInqueue))
		}
		for _, o := range m[a] {
			delta.Put = append(delta.Put, undone(a.decision, o))
		}
	}
	return c.Apply(delta)
}

func undone(decision trace.Topic, o cluster.Object) cluster.Object {
	switch decision {
	case trace.TopicAdmit:
		return cluster.InPhase(o.(*vcscheduling.PodGroup), vcscheduling.PodGroupPending)
	case trace.TopicBind:
		pod, waiting := o.(*cluster.Pod), unbound(o.(*cluster.Pod))
		if pod.Status.NominatedNodeName == pod.Node {
			waiting.Status.NominatedNodeName = pod.Node
		}
		return waiting
	}
	return unevicted(o.(*cluster.Pod))
}

func unbound(pod *cluster.Pod) *cluster.Pod {
	waiting := *pod
	waiting.Node, waiting.Status = "", corev1.PodStatus{Phase: corev1.PodPending, QOSClass: pod.Status.QOSClass}
	waiting.DeletionTimestamp = nil
	return &waiting
}

func unevicted(victim *cluster.Pod) *cluster.Pod {
	pod := *victim
	pod.DeletionTimestamp, pod.Status.Conditions = nil, nil
	return &pod
}
