package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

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
	}
	for _, pod := range w.Pods {
		if owner, owned := x.cluster.OwnerOf(pod); owned && !slices.Contains(keys, owner) {
			keys = append(keys, lists.Filter(x.cluster.OwnerChain(owner), func(k cluster.Key) bool { return !slices.Contains(keys, k) })...)
		}
	}
	if !slices.Contains(keys, w.Owner) {
		keys = append(keys, w.Owner)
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

// TemplatesOf returns the pod templates of a workload whose kind is modelled.
func TemplatesOf(o cluster.Object) []*corev1.PodTemplateSpec {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *appsv1.ReplicaSet:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *appsv1.StatefulSet:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *batchv1.Job:
		return []*corev1.PodTemplateSpec{&o.Spec.Template}
	case *vcbatch.Job:
		templates := make([]*corev1.PodTemplateSpec, len(o.Spec.Tasks))
		for i := range o.Spec.Tasks {
			templates[i] = &o.Spec.Tasks[i].Template
		}
		return templates
	}
	return nil
}
