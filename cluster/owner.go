package cluster

import (
	"slices"
	"sort"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// OwnerReference returns o's reference to its controller or, failing that, to
// its only owner. Of several that do not control it none is its owner, since
// deleting one would leave it there.
func OwnerReference(o Object) *metav1.OwnerReference {
	if refs := o.GetOwnerReferences(); len(refs) == 1 {
		return &refs[0]
	}
	return metav1.GetControllerOfNoCopy(o)
}

// ReferencedKey returns the key that one of o's owner references names.
func ReferencedKey(o Object, ref metav1.OwnerReference) Key {
	key := Key{KindFor(ref.APIVersion, ref.Kind), o.GetNamespace(), ref.Name}
	if info, known := key.Kind.Info(); known && !info.Namespaced {
		key.Namespace = ""
	}
	return key
}

// NamedOwner returns the key in o's [OwnerReference], whatever a cluster holds under it.
func NamedOwner(o Object) (Key, bool) {
	if ref := OwnerReference(o); ref != nil {
		return ReferencedKey(o, *ref), true
	}
	return Key{}, false
}

// OwnerOf returns the workload that owns o, which c may lack. A static pod's
// node is no workload, and neither is a later object of the owner's name.
func (c *Cluster) OwnerOf(o Object) (Key, bool) {
	ref := OwnerReference(o)
	if ref == nil {
		// Volcano's controller takes a PodGroup of a Job's name for the Job's own.
		job := Key{KindVolcanoJob, o.GetNamespace(), o.GetName()}
		return job, KindOf(o) == KindPodGroup && c.Get(job) != nil
	}
	key := ReferencedKey(o, *ref)
	owner := c.Get(key)
	replaced := owner != nil && !HandWritten(owner) && ref.UID != "" && owner.GetUID() != ref.UID
	return key, !replaced && key.Kind != KindNode
}

// OwnerChain returns key, then its owners from the nearest to the top, each once.
func (c *Cluster) OwnerChain(key Key) []Key {
	var chain []Key
	for owned := true; owned && !slices.Contains(chain, key); {
		chain = append(chain, key)
		if o := c.Get(key); o != nil {
			key, owned = c.OwnerOf(o)
		} else {
			key, owned = c.bridge(key)
		}
	}
	return chain
}

// TopOwner returns the last of o's owners, or its own key. c need not hold o.
func (c *Cluster) TopOwner(o Object) Key {
	owner, owned := c.OwnerOf(o)
	if !owned {
		return KeyOf(o)
	}
	chain := c.OwnerChain(owner)
	return chain[len(chain)-1]
}

// bridge returns the owner of an object that was not read, if what was read tells it.
func (c *Cluster) bridge(unread Key) (owner Key, found bool) {
	named := func(meta metav1.TypeMeta, name string) bool {
		owner = KeyFor(meta, unread.Namespace, name)
		return c.Get(owner) != nil
	}
	switch unread.Kind {
	case KindReplicaSet:
		return c.deploymentOf(unread)
	case KindBatchJob:
		name := c.labelOfPods(unread, custom.JobSetLabel)
		found = name != "" && (named(custom.JobSet, name) || named(custom.TrainJob, name))
	case KindStatefulSet:
		name := c.labelOfPods(unread, custom.LeaderWorkerSetLabel)
		// A StatefulSet of workers belongs to their leader, and has its name.
		found = name != "" && (name != unread.Name && named(metav1.TypeMeta{Kind: string(KindPod)}, unread.Name) || named(custom.LeaderWorkerSet, name))
	case KindFor(custom.JobSet.APIVersion, custom.JobSet.Kind):
		found = named(custom.TrainJob, unread.Name)
	}
	return owner, found
}

// labelOfPods returns a label of the first pod that a Job or a StatefulSet owns, or "".
func (c *Cluster) labelOfPods(owner Key, label string) string {
	pods, prefix := c.Pods().In(owner.Namespace), owner.Name+"-"
	i := sort.Search(pods.Len(), func(i int) bool { return pods.At(i).Name >= prefix })
	for ; i < pods.Len() && strings.HasPrefix(pods.At(i).Name, prefix); i++ {
		if key, _ := NamedOwner(pods.At(i)); key == owner {
			return pods.At(i).Labels[label]
		}
	}
	return ""
}

// KeyFor returns the key of an object of a type.
func KeyFor(meta metav1.TypeMeta, namespace, name string) Key {
	return Key{KindFor(meta.APIVersion, meta.Kind), namespace, name}
}

// deploymentOf goes by a ReplicaSet's name.
func (c *Cluster) deploymentOf(set Key) (Key, bool) {
	hash := strings.LastIndexByte(set.Name, '-')
	if hash < 0 {
		return Key{}, false
	}
	key := Key{KindDeployment, set.Namespace, set.Name[:hash]}
	return key, c.Get(key) != nil
}
