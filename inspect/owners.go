package inspect

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Ref returns the reference to key, with its top owner.
func (in *Inspector) Ref(key cluster.Key) Object {
	object := ObjectFor(key)
	if top := in.top(key); top != key {
		object.Owner = new(ObjectFor(top))
	}
	return object
}

func (in *Inspector) top(key cluster.Key) cluster.Key {
	chain := in.cluster.OwnerChain(key)
	top := chain[len(chain)-1]
	if top == key && key.Kind == cluster.KindPodGroup {
		return in.commonOwner(key)
	}
	return top
}

// commonOwner returns the top owner of all the pods of a PodGroup that nothing
// owns, or else the PodGroup.
func (in *Inspector) commonOwner(group cluster.Key) cluster.Key {
	common := group
	for _, pod := range in.namespace(group.Namespace).grouped[group.Name] {
		owner, owned := in.cluster.OwnerOf(pod)
		if !owned {
			return group
		}
		chain := in.cluster.OwnerChain(owner)
		top := chain[len(chain)-1]
		if common != group && top != common {
			return group
		}
		common = top
	}
	return common
}

// templatesOf returns the pod templates of a workload whose kind is modelled.
func templatesOf(o cluster.Object) []*corev1.PodTemplateSpec {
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

func groupKey(job string) cluster.Key {
	namespace, name := cluster.SplitName(job)
	return cluster.Key{Kind: cluster.KindPodGroup, Namespace: namespace, Name: name}
}

func podKey(pod string) cluster.Key {
	namespace, name := cluster.SplitName(pod)
	return cluster.Key{Kind: cluster.KindPod, Namespace: namespace, Name: name}
}

func queueRef(name string) Object { return ObjectFor(cluster.Key{Kind: cluster.KindQueue, Name: name}) }

func nodeRef(name string) Object { return ObjectFor(cluster.Key{Kind: cluster.KindNode, Name: name}) }
