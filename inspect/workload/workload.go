// Package workload finds a job as its owner knows it: by name, through its owners,
// with its gang, its pods and their events.
package workload

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// Workload is a job as its owner knows it: the top owner, with the one gang
// of it that an answer is about.
type Workload struct {
	// Owner is the top owner, which is the PodGroup or a pod if nothing owns
	// it. It may be known only from an owner reference.
	Owner cluster.Key
	// Job is the Volcano Job that the answer is about, if something owns that.
	Job *vcbatch.Job
	// Group is the gang's "namespace/name", or empty if nothing names one.
	Group string
	// PodGroup is nil if it does not exist.
	PodGroup *vcscheduling.PodGroup
	// Pods holds the gang's pods or, without a Group, the owner's; Waiting
	// those that still need a node. Both are sorted by name.
	Pods, Waiting []*cluster.Pod
	// ownersGroups holds the bare names of all the owner's gangs, which share it: a JobSet can have thousands.
	ownersGroups []string
}

// HasOtherGroups reports whether the owner has more gangs, as a Deployment does during a rollout.
func (w *Workload) HasOtherGroups() bool { return slices.ContainsFunc(w.ownersGroups, w.isOther) }

// OtherGroups returns the bare names of those.
func (w *Workload) OtherGroups() []string { return lists.Filter(w.ownersGroups, w.isOther) }

func (w *Workload) isOther(group string) bool {
	_, own := cluster.SplitName(w.Group)
	return group != own
}

// Group returns the workload of the gang "namespace/name", whether or not its
// PodGroup exists.
func (x *Index) Group(job string) *Workload {
	key := cluster.KindPodGroup.Named(job)
	ns := x.namespace(key.Namespace)
	w := newWorkload(x.Top(key), ns.grouped[key.Name])
	w.Group, w.PodGroup = job, x.cluster.PodGroups().Named(job)
	if w.Owner.Kind != cluster.KindVolcanoJob && x.cluster.VolcanoJobs().Len() > 0 {
		owner, _ := lists.Find(x.Owners(w), func(k cluster.Key) bool { return k.Kind == cluster.KindVolcanoJob })
		w.Job, _ = x.cluster.Get(owner).(*vcbatch.Job)
	}
	if owner := ns.members()[w.Owner]; owner != nil {
		w.ownersGroups = owner.groups
	}
	return w
}

// WorkloadOf returns the pod's gang or, if it names none, the pod alone.
func (x *Index) WorkloadOf(pod *cluster.Pod) *Workload {
	if pod.Job() != "" {
		return x.Group(pod.Job())
	}
	return newWorkload(x.Top(cluster.KeyOf(pod)), []*cluster.Pod{pod})
}

func newWorkload(owner cluster.Key, pods []*cluster.Pod) *Workload {
	return &Workload{Owner: owner, Pods: pods, Waiting: lists.Filter(pods, (*cluster.Pod).Waiting)}
}

// workloadFor picks, of all that key stands for, what most needs explaining.
func (x *Index) workloadFor(key cluster.Key, m *members) *Workload {
	var all []*Workload
	for _, group := range m.groups {
		w := x.Group(key.Namespace + "/" + group)
		if w.PodGroup == nil && len(w.Pods) == 0 {
			w.Owner = x.Top(key) // Only a template names the group, so nothing leads back from it.
		}
		all = append(all, w)
	}
	all = append(all, x.bareJobs(key, m)...)
	if len(m.loose) > 0 || len(all) == 0 {
		all = append(all, newWorkload(x.Top(key), m.loose))
	}
	// An operator's gangs all have to run, whereas those of a rollout replace one another.
	_, described := x.cluster.Get(x.Top(key)).(*custom.Object)
	held := func(w *Workload) int { return lists.OneIf(described && x.leavesWaiting(w)) }
	w := slices.MaxFunc(all, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), held(a)-held(b), a.Created().Compare(b.Created()))
	})
	if w.urgency() == podsEnded && x.owesChild(key) {
		return newWorkload(x.Top(key), nil)
	}
	return w
}

// leavesWaiting reports whether the session leaves a pod of w without a node, or does not admit a gang that has none.
func (x *Index) leavesWaiting(w *Workload) bool {
	if w.Group == "" {
		return len(w.Waiting) > 0
	}
	record := x.outline().Job(w.Group)
	return len(record.Bound) < len(w.Waiting) || w.AwaitsPods() && !w.Admitted() && !record.Admitted
}

// bareJobs returns the Volcano Jobs, of key or below it, that have an owner and have made nothing.
func (x *Index) bareJobs(key cluster.Key, m *members) (all []*Workload) {
	keys := m.below
	if m.bare() {
		keys = append(slices.Clip(keys), key)
	}
	for _, key := range keys {
		if job, ok := x.cluster.Get(key).(*vcbatch.Job); ok && x.Top(key) != key {
			all = append(all, &Workload{Owner: x.Top(key), Job: job})
		}
	}
	return all
}

// owesChild reports whether an operator's workload has yet to make another, or cannot.
func (x *Index) owesChild(key cluster.Key) bool {
	o, described := x.cluster.Get(key).(*custom.Object)
	if !described || o.Ended() {
		return false
	}
	plan := x.controllers.PlanFor(o)
	due := func(child operators.Child) bool {
		_, isJob := child.Object.(*vcbatch.Job)
		return isJob && !x.IsUnread(cluster.KindVolcanoJob) && !slices.ContainsFunc(child.After, func(w operators.Wait) bool {
			job, _ := x.cluster.Get(w.For).(*vcbatch.Job)
			return job == nil || job.Status.State.Phase != vcbatch.Completed
		})
	}
	return plan.Missing.Name != "" && !x.IsUnread(plan.Missing.Kind) || len(plan.Refusals) > 0 || slices.ContainsFunc(plan.Children, due)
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
	case slices.ContainsFunc(w.Pods, (*cluster.Pod).Waiting):
		return podsWait
	case w.AwaitsPods(), w.Job != nil && w.Group == "" && simulation.UnderWay(w.Job):
		return podsAwaited
	case slices.ContainsFunc(w.Pods, IsStarting):
		return podsStart
	case slices.ContainsFunc(w.Pods, (*cluster.Pod).Active):
		return podsRun
	}
	return podsEnded
}

// AwaitsPods reports whether the PodGroup has yet to run, and has no live pod.
func (w *Workload) AwaitsPods() bool {
	if w.PodGroup == nil || slices.ContainsFunc(w.Pods, (*cluster.Pod).Active) {
		return false
	}
	return !w.Admitted() || w.PodGroup.Status.Phase == vcscheduling.PodGroupInqueue
}

// Admitted reports whether the PodGroup had passed enqueue before the session.
func (w *Workload) Admitted() bool { return w.PodGroup != nil && IsAdmitted(w.PodGroup.Status.Phase) }

// IsAdmitted reports whether a PodGroup in this phase has passed enqueue.
func IsAdmitted(phase vcscheduling.PodGroupPhase) bool {
	return phase != "" && phase != vcscheduling.PodGroupPending
}

// Created returns when the gang was made, if that is known.
func (w *Workload) Created() time.Time {
	if w.PodGroup != nil {
		return w.PodGroup.CreationTimestamp.Time
	}
	if w.Job != nil {
		return w.Job.CreationTimestamp.Time
	}
	return Oldest(w.Pods)
}

// Incomplete returns the workloads that are this scheduler's to place and lack pods
// on nodes, by namespace and name. Of a gang in which no pod waits, it asks hindered
// whether pods fail to start or to be created.
func (x *Index) Incomplete(hindered func(*Workload) bool) []*Workload {
	var waiting []*Workload
	for _, name := range x.Namespaces("") {
		index := x.namespace(name).members()
		for _, key := range slices.SortedFunc(maps.Keys(index), CompareKeys) {
			if w := x.waitingFor(key, index[key], hindered); w != nil {
				waiting = append(waiting, w)
			}
		}
		for _, pod := range x.namespace(name).loose {
			if _, owned := x.cluster.OwnerOf(pod); !owned && x.waitsHere(pod) {
				waiting = append(waiting, x.WorkloadOf(pod))
			}
		}
	}
	return waiting
}

// waitingFor returns the waiting workload that key, rather than an owner or a
// gang of it, stands for.
func (x *Index) waitingFor(key cluster.Key, m *members, hindered func(*Workload) bool) *Workload {
	if key.Kind == cluster.KindPodGroup {
		ns := x.namespace(key.Namespace)
		// Most gangs run, and looking up their owners would be most of the work.
		gang := Workload{Pods: ns.grouped[key.Name], PodGroup: x.cluster.PodGroups().Get(key.Namespace, key.Name)}
		mayBeRefused := len(ns.warnings) > 0 || x.cluster.ResourceQuotas().In(key.Namespace).Len() > 0
		urgency := gang.urgency()
		if urgency == podsEnded || urgency == podsRun && !mayBeRefused {
			return nil
		}
		if w := x.Group(key.Namespace + "/" + key.Name); urgency >= podsAwaited || hindered(w) {
			return w
		}
		return nil
	}
	if key.Kind == cluster.KindVolcanoJob && m.bare() && x.Top(key) != key {
		w, _ := lists.Find(x.bareJobs(key, m), func(w *Workload) bool { return w.urgency() == podsAwaited })
		return w
	}
	bare := x.isBare(key, m) && (x.WantsPodsHere(x.cluster.Get(key)) || cluster.MayWantPods(x.cluster.Get(key)))
	// A pod with joint owners is listed by itself.
	waits := func(pod *cluster.Pod) bool { return x.waitsHere(pod) && cluster.OwnerReference(pod) != nil }
	if (bare || slices.ContainsFunc(m.loose, waits)) && x.Top(key) == key {
		return newWorkload(key, m.loose)
	}
	return nil
}

// isBare reports whether an answer about key would be about nothing that it has made.
func (x *Index) isBare(key cluster.Key, m *members) bool {
	if _, described := x.cluster.Get(key).(*custom.Object); !described {
		return m.bare() && (key.Kind == cluster.KindVolcanoJob || len(x.bareJobs(key, m)) == 0)
	}
	w := x.workloadFor(key, m)
	return w.PodGroup == nil && w.Job == nil && len(w.Pods) == 0
}

func (x *Index) waitsHere(pod *cluster.Pod) bool { return pod.Waiting() && x.Schedules(pod) }

// Schedules reports whether the pod is this scheduler's to place.
func (x *Index) Schedules(pod *cluster.Pod) bool {
	return x.session.Input.Setup.Schedules(pod.Spec.SchedulerName)
}

// WantsPodsHere reports whether an owner's pods would be this scheduler's to place.
func (x *Index) WantsPodsHere(owner cluster.Object) bool {
	return owner != nil && x.controllers.ForVolcano(owner)
}

// CompareKeys orders keys by namespace, name and kind.
func CompareKeys(a, b cluster.Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// IsStarting reports whether the pod has a node, but does not run yet.
func IsStarting(pod *cluster.Pod) bool {
	if !pod.Placed() {
		return false
	}
	_, fault := ContainerFault(pod)
	return pod.Status.Phase != corev1.PodRunning || fault != nil
}

// Oldest returns when the first of the pods was made.
func Oldest(pods []*cluster.Pod) time.Time {
	var first time.Time
	for _, pod := range pods {
		if created := pod.CreationTimestamp.Time; first.IsZero() || !created.IsZero() && created.Before(first) {
			first = created
		}
	}
	return first
}

// ContainerFault returns a container that waits for more than its turn.
func ContainerFault(pod *cluster.Pod) (container string, fault *corev1.ContainerStateWaiting) {
	for _, statuses := range [...][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			w := statuses[i].State.Waiting
			if w != nil && w.Reason != "" && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
				return statuses[i].Name, w
			}
		}
	}
	return "", nil
}

// Top returns the top owner of an object, or the object. A PodGroup that nothing
// owns has the owner of its pods.
func (x *Index) Top(key cluster.Key) cluster.Key {
	chain := x.cluster.OwnerChain(key)
	top := chain[len(chain)-1]
	if top == key && key.Kind == cluster.KindPodGroup {
		return x.commonOwner(key)
	}
	return top
}

// commonOwner returns the top owner of all the pods of a PodGroup that nothing
// owns, or else the PodGroup.
func (x *Index) commonOwner(group cluster.Key) cluster.Key {
	common := group
	for _, pod := range x.namespace(group.Namespace).grouped[group.Name] {
		top := x.cluster.TopOwner(pod)
		if top == cluster.KeyOf(pod) || common != group && top != common {
			return group
		}
		common = top
	}
	return common
}

// Owners returns the keys of all that owns the workload's PodGroup or pods,
// the nearest first.
func (x *Index) Owners(w *Workload) []cluster.Key {
	var keys []cluster.Key
	if w.PodGroup != nil {
		keys = x.cluster.OwnerChain(cluster.KindPodGroup.Named(w.Group))[1:]
	} else if w.Job != nil {
		keys = x.cluster.OwnerChain(cluster.KeyOf(w.Job))
	}
	for _, pod := range w.Pods {
		if owner, owned := x.cluster.OwnerOf(pod); owned && !slices.Contains(keys, owner) {
			keys = append(keys, lists.Filter(x.cluster.OwnerChain(owner), func(k cluster.Key) bool { return !slices.Contains(keys, k) })...)
		}
	}
	if !slices.Contains(keys, w.Owner) {
		keys = append(keys, w.Owner)
	}
	if m := x.namespace(w.Owner.Namespace).members()[w.Owner]; len(w.Pods) == 0 && w.Job == nil && m != nil {
		keys = append(keys, lists.Filter(m.below, func(k cluster.Key) bool { return k.Kind != cluster.KindVolcanoJob && !slices.Contains(keys, k) })...)
	}
	if len(w.Pods) == 0 && w.Owner.Kind == cluster.KindDeployment {
		for set := range x.cluster.ReplicaSets().In(w.Owner.Namespace).All() {
			if key := cluster.KeyOf(set); x.Top(key) == w.Owner && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
