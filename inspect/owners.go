package inspect

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
)

// maxOwners ends a walk along owner references that form a cycle.
const maxOwners = 8

// Ref returns the reference to key, with its top owner.
func (in *Inspector) Ref(key cluster.Key) Object {
	object := ObjectFor(key)
	if top := in.top(key); top != key {
		object.Owner = new(ObjectFor(top))
	}
	return object
}

func (in *Inspector) top(key cluster.Key) cluster.Key {
	chain := in.chain(key)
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
		owner, owned := in.ownerOf(pod)
		if !owned {
			return group
		}
		chain := in.chain(owner)
		top := chain[len(chain)-1]
		if common != group && top != common {
			return group
		}
		common = top
	}
	return common
}

// chain returns key, then its owners from the nearest to the top.
func (in *Inspector) chain(key cluster.Key) []cluster.Key {
	chain := []cluster.Key{key}
	for len(chain) < maxOwners {
		var owned bool
		if o := in.cluster.Get(key); o != nil {
			key, owned = in.ownerOf(o)
		} else {
			key, owned = in.deploymentOf(key)
		}
		if !owned {
			break
		}
		chain = append(chain, key)
	}
	return chain
}

func (in *Inspector) ownerOf(o cluster.Object) (cluster.Key, bool) {
	ref := metav1.GetControllerOfNoCopy(o)
	if refs := o.GetOwnerReferences(); ref == nil && len(refs) > 0 {
		ref = &refs[0]
	}
	if ref == nil {
		return in.volcanoJobOf(o)
	}
	key := cluster.Key{Kind: cluster.KindFor(ref.APIVersion, ref.Kind), Namespace: o.GetNamespace(), Name: ref.Name}
	owner := in.cluster.Get(key)
	replaced := owner != nil && !cluster.HandWritten(owner) && ref.UID != "" && owner.GetUID() != ref.UID
	return key, !replaced && key.Kind != cluster.KindNode
}

// volcanoJobOf finds the Job that Volcano's controller would take a PodGroup
// of this name to belong to.
func (in *Inspector) volcanoJobOf(o cluster.Object) (cluster.Key, bool) {
	if cluster.KindOf(o) != cluster.KindPodGroup {
		return cluster.Key{}, false
	}
	key := cluster.Key{Kind: cluster.KindVolcanoJob, Namespace: o.GetNamespace(), Name: o.GetName()}
	return key, in.cluster.Get(key) != nil
}

// deploymentOf bridges a ReplicaSet that was not read, by its name.
func (in *Inspector) deploymentOf(set cluster.Key) (cluster.Key, bool) {
	hash := strings.LastIndexByte(set.Name, '-')
	if set.Kind != cluster.KindReplicaSet || hash < 0 {
		return cluster.Key{}, false
	}
	key := cluster.Key{Kind: cluster.KindDeployment, Namespace: set.Namespace, Name: set.Name[:hash]}
	return key, in.cluster.Get(key) != nil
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
