package cluster

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
			key, owned = c.deploymentOf(key)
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

// deploymentOf bridges a ReplicaSet that was not read, by its name.
func (c *Cluster) deploymentOf(set Key) (Key, bool) {
	hash := strings.LastIndexByte(set.Name, '-')
	if set.Kind != KindReplicaSet || hash < 0 {
		return Key{}, false
	}
	key := Key{KindDeployment, set.Namespace, set.Name[:hash]}
	return key, c.Get(key) != nil
}
