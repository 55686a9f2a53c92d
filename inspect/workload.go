package inspect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Workload is a job as its owner knows it: the top owner, with the one gang
// of it that an answer is about.
type Workload struct {
	// Owner is the top owner, which is the PodGroup or a pod if nothing owns
	// it. It may be known only from an owner reference.
	Owner cluster.Key
	// Group is the gang's "namespace/name", or empty if nothing names one.
	Group string
	// PodGroup is nil if it does not exist.
	PodGroup *vcscheduling.PodGroup
	// Pods holds the gang's pods or, without a Group, the owner's; Waiting
	// those that still need a node. Both are sorted by name.
	Pods, Waiting []*cluster.Pod
	// OtherGroups names the owner's other gangs, such as a Deployment's during
	// a rollout.
	OtherGroups []string
}

// Group returns the workload of the gang "namespace/name", whether or not its
// PodGroup exists.
func (in *Inspector) Group(job string) *Workload {
	key := groupKey(job)
	ns := in.namespace(key.Namespace)
	w := newWorkload(in.top(key), ns.grouped[key.Name])
	w.Group, w.PodGroup = job, in.cluster.PodGroups().Named(job)
	if owner := ns.members()[w.Owner]; owner != nil {
		for _, other := range owner.groups {
			if other != key.Name {
				w.OtherGroups = append(w.OtherGroups, key.Namespace+"/"+other)
			}
		}
	}
	return w
}

// WorkloadOf returns the pod's gang or, if it names none, the pod alone.
func (in *Inspector) WorkloadOf(pod *cluster.Pod) *Workload {
	if group := pod.Group(); group != "" {
		return in.Group(pod.Namespace + "/" + group)
	}
	return newWorkload(in.top(cluster.KeyOf(pod)), []*cluster.Pod{pod})
}

func newWorkload(owner cluster.Key, pods []*cluster.Pod) *Workload {
	return &Workload{Owner: owner, Pods: pods, Waiting: lists.Filter(pods, (*cluster.Pod).Waiting)}
}

// workloadFor picks, of all that key stands for, what most needs explaining.
func (in *Inspector) workloadFor(key cluster.Key, m *members) *Workload {
	var all []*Workload
	for _, group := range m.groups {
		all = append(all, in.Group(key.Namespace+"/"+group))
	}
	if len(m.loose) > 0 || len(all) == 0 {
		all = append(all, newWorkload(in.top(key), m.loose))
	}
	return slices.MaxFunc(all, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), a.created().Compare(b.created()))
	})
}

// An urgency says how much a workload needs explaining.
type urgency int

const (
	podsEnded urgency = iota
	podsRun
	podsStart
	podsAwaited
	podsWait
)

func (w *Workload) urgency() urgency {
	switch {
	case len(w.Waiting) > 0:
		return podsWait
	case w.awaitsPods():
		return podsAwaited
	case slices.ContainsFunc(w.Pods, isStarting):
		return podsStart
	case slices.ContainsFunc(w.Pods, isActive):
		return podsRun
	}
	return podsEnded
}

// awaitsPods reports whether the PodGroup has yet to run, and has no live pod.
func (w *Workload) awaitsPods() bool {
	if w.PodGroup == nil || slices.ContainsFunc(w.Pods, isActive) {
		return false
	}
	return !w.admitted() || w.PodGroup.Status.Phase == vcscheduling.PodGroupInqueue
}

// admitted reports whether the PodGroup had passed enqueue before the session.
func (w *Workload) admitted() bool { return w.PodGroup != nil && isAdmitted(w.PodGroup.Status.Phase) }

func isAdmitted(phase vcscheduling.PodGroupPhase) bool {
	return phase != "" && phase != vcscheduling.PodGroupPending
}

func (w *Workload) created() time.Time {
	if w.PodGroup != nil {
		return w.PodGroup.CreationTimestamp.Time
	}
	return oldest(w.Pods)
}

// Waiting returns the workloads that are this scheduler's to place and are not
// running in full, by namespace and name.
func (in *Inspector) Waiting() []*Workload {
	var waiting []*Workload
	for _, name := range in.namespaceNames() {
		index := in.namespace(name).members()
		for _, key := range slices.SortedFunc(maps.Keys(index), compareKeys) {
			if w := in.waitingFor(key, index[key]); w != nil {
				waiting = append(waiting, w)
			}
		}
		for _, pod := range in.namespace(name).loose {
			if _, owned := in.cluster.OwnerOf(pod); !owned && in.waitsHere(pod) {
				waiting = append(waiting, in.WorkloadOf(pod))
			}
		}
	}
	return slices.DeleteFunc(waiting, func(w *Workload) bool {
		state, _ := in.ownerState(w)
		return state != ""
	})
}

// waitingFor returns the waiting workload that key, rather than an owner or a
// gang of it, stands for.
func (in *Inspector) waitingFor(key cluster.Key, m *members) *Workload {
	if key.Kind == cluster.KindPodGroup {
		w := newWorkload(key, in.namespace(key.Namespace).grouped[key.Name])
		w.PodGroup = in.cluster.PodGroups().Get(key.Namespace, key.Name)
		w.Group = key.Namespace + "/" + key.Name
		if w.urgency() < podsAwaited && !in.isHindered(w) {
			return nil
		}
		return in.Group(w.Group)
	}
	bare := len(m.groups) == 0 && len(m.loose) == 0 && in.wantsPodsHere(in.cluster.Get(key))
	if (bare || slices.ContainsFunc(m.loose, in.waitsHere)) && in.top(key) == key {
		return newWorkload(key, m.loose)
	}
	return nil
}

// isHindered reports whether a gang in which no pod waits has pods that do not
// start, or that are not created.
func (in *Inspector) isHindered(w *Workload) bool {
	ns := in.namespace(w.Owner.Namespace)
	mayBeRefused := len(ns.warnings) > 0 || in.cluster.ResourceQuotas().In(w.Owner.Namespace).Len() > 0
	if urgency := w.urgency(); urgency == podsEnded || urgency == podsRun && !mayBeRefused {
		return false
	}
	return in.diagnose(depthCauses, in.Group(w.Group))[0].answer.Root() != nil
}

func (in *Inspector) waitsHere(pod *cluster.Pod) bool { return pod.Waiting() && in.schedules(pod) }

func (in *Inspector) schedules(pod *cluster.Pod) bool {
	return in.session.Input.Setup.Schedules(pod.Spec.SchedulerName)
}

func (in *Inspector) wantsPodsHere(owner cluster.Object) bool {
	return owner != nil && (cluster.KindOf(owner) == cluster.KindVolcanoJob ||
		slices.ContainsFunc(templatesOf(owner), func(t *corev1.PodTemplateSpec) bool {
			return in.session.Input.Setup.Schedules(t.Spec.SchedulerName)
		}))
}

func compareKeys(a, b cluster.Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// isActive reports whether the pod waits, starts or runs.
func isActive(pod *cluster.Pod) bool { return !pod.Finished() && pod.DeletionTimestamp == nil }

func isPlaced(pod *cluster.Pod) bool { return isActive(pod) && pod.Node != "" }

func isStarting(pod *cluster.Pod) bool {
	if !isPlaced(pod) {
		return false
	}
	_, fault := containerFault(pod)
	return pod.Status.Phase != corev1.PodRunning || fault != nil
}

func oldest(pods []*cluster.Pod) time.Time {
	var first time.Time
	for _, pod := range pods {
		if created := pod.CreationTimestamp.Time; first.IsZero() || !created.IsZero() && created.Before(first) {
			first = created
		}
	}
	return first
}
