package simulation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// syncChild makes a child that the workload lacks and gives its controller a turn, or updates one that it has.
func (t *turn) syncChild(child operators.Child) {
	planned := child.Object
	if existing := t.existing(planned); existing != nil {
		if t.changed && t.plan.UpdateChild != nil {
			if updated := t.plan.UpdateChild(existing, planned); updated != existing {
				t.put(updated)
				if set, scaled := updated.(*appsv1.StatefulSet); scaled {
					t.dropSurplusLeaders(set)
				}
			}
		}
		return
	}
	owner := t.maker(child.By, child.After)
	if group, isGroup := planned.(*vcscheduling.PodGroup); isGroup && owner != nil {
		t.createGroup(owner, group)
		return
	}
	if owner == nil || !t.creates() {
		return
	}
	for planned.GetGenerateName() != "" && t.Get(t.keyFor(planned)) != nil {
		planned.SetName(planned.GetName() + "x")
	}
	t.adopt(owner, planned)
	t.put(planned)
	switch planned := planned.(type) {
	case *custom.Object:
		t.syncCustom(planned)
	case *batchv1.Job:
		t.syncBatchJob(planned)
	case *appsv1.StatefulSet:
		t.syncStatefulSet(planned)
	case *vcbatch.Job:
		t.syncVolcanoJob(planned, nil)
	}
}

func (t *turn) keyFor(planned cluster.Object) cluster.Key {
	return cluster.Key{Kind: cluster.KindOf(planned), Namespace: t.namespace, Name: planned.GetName()}
}

// existing returns the object that a planned child stands for, or nil.
func (t *turn) existing(planned cluster.Object) cluster.Object {
	if planned.GetGenerateName() != "" {
		return t.owned(cluster.KindOf(planned))
	}
	return t.Get(t.keyFor(planned))
}

// owned returns the workload's child of a kind, or nil.
func (t *turn) owned(kind cluster.Kind) cluster.Object {
	key, _ := lists.Find(t.childrenOf(t.key), func(child cluster.Key) bool { return child.Kind == kind })
	return t.Get(key)
}

// childrenOf returns the workloads that an object owned when the pass began.
func (s *scope) childrenOf(owner cluster.Key) []cluster.Key {
	if s.children == nil {
		s.children = map[cluster.Key][]cluster.Key{}
		for _, kind := range slices.Concat(workloadKinds, s.Base.CustomKinds()) {
			for child := range s.Base.Of(kind).In(s.namespace).All() {
				if key, owned := cluster.NamedOwner(child); owned {
					s.children[key] = append(s.children[key], cluster.KeyOf(child))
				}
			}
		}
	}
	return s.children[owner]
}

func (t *turn) dropSurplusChildren() {
	wanted := map[cluster.Key]bool{}
	for _, child := range t.plan.Children {
		if existing := t.existing(child.Object); existing != nil {
			wanted[cluster.KeyOf(existing)] = true
		}
	}
	for _, child := range t.childrenOf(t.key) {
		if !wanted[child] {
			t.removeWhole(child)
		}
	}
}

// removeWhole deletes an object, and collects its garbage.
func (s *scope) removeWhole(key cluster.Key) {
	o := s.Get(key)
	if o == nil || o.GetDeletionTimestamp() != nil {
		return
	}
	s.remove(key)
	s.dropAutomaticGroup(o)
	s.removePodsOf(key)
	for _, child := range s.childrenOf(key) {
		s.removeWhole(child)
	}
}

func (s *scope) removePodsOf(owner cluster.Key) {
	for _, pod := range s.pods[owner] {
		s.removeWhole(cluster.KeyOf(pod))
	}
}

// maker returns the owner of what a plan has, or nil while that has to wait.
func (t *turn) maker(by cluster.Key, after []operators.Wait) cluster.Object {
	switch {
	case slices.ContainsFunc(after, func(w operators.Wait) bool { return !t.reached(w) }):
		return nil
	case by == cluster.Key{}:
		return t.o
	}
	return t.Get(by)
}

func (t *turn) reached(w operators.Wait) bool {
	awaited := t.Get(w.For)
	if w.For.Name == "" {
		awaited = t.owned(w.For.Kind)
	}
	if awaited == nil || w.Until == operators.Created {
		return awaited != nil
	}
	pods := t.podsNow(cluster.KeyOf(awaited))
	hasReached := func(pod *cluster.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || w.Until == operators.Ready && ready(pod) || w.Until == operators.Placed && pod.Node != ""
	}
	var wanted int32
	switch awaited := awaited.(type) {
	case *cluster.Pod:
		return hasReached(awaited)
	case *batchv1.Job:
		if done := hasCondition(awaited, batchv1.JobComplete); done || w.Until == operators.Completed {
			return done
		}
		wanted = ptr.Deref(awaited.Spec.Parallelism, 1)
		wanted = min(wanted, ptr.Deref(awaited.Spec.Completions, wanted))
	case *vcbatch.Job: // Only its end is ever waited for.
		return awaited.Status.State.Phase == vcbatch.Completed
	case *custom.Object:
		for _, role := range t.planFor(awaited).Pods {
			wanted += min(role.Replicas, maxReplicas)
		}
	}
	return count(pods, hasReached) >= wanted
}
