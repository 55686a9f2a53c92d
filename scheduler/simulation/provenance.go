package simulation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// The resource versions that mark a simulation's work: an object that it
// made, and a hand-written quota whose usage it counted.
const (
	simulatedVersion = "simulated"
	countedVersion   = "counted"
)

// workloadKinds are the owners whose controllers a simulation plays.
var workloadKinds = []cluster.Kind{
	cluster.KindVolcanoJob, cluster.KindDeployment, cluster.KindReplicaSet, cluster.KindStatefulSet, cluster.KindBatchJob,
}

// Modelled reports whether a simulation plays the controller of a workload of c.
func Modelled(c *cluster.Cluster, owner cluster.Key) bool {
	_, described := c.Get(owner).(*custom.Object)
	return described || slices.Contains(workloadKinds, owner.Kind)
}

// Simulated reports whether a simulation made o, which was therefore never read.
func Simulated(o cluster.Object) bool { return o.GetResourceVersion() == simulatedVersion }

// Served reports whether o came from an API server, and not from a person or a simulation.
func Served(o cluster.Object) bool {
	return !cluster.HandWritten(o) && !Simulated(o) && o.GetResourceVersion() != countedVersion
}

// Real reports whether some node of c is an API server's, so that what is hand-written has
// yet to be submitted. Among hand-written nodes, an object may stand for one that exists.
func Real(c *cluster.Cluster) bool {
	for node := range c.Nodes().All() {
		if Served(node) {
			return true
		}
	}
	return false
}

// AsRead undoes [Reconcile]: it returns c without the objects that the controllers
// made. If sessions have acted on those, there is no going back, and it returns c.
func AsRead(c *cluster.Cluster) *cluster.Cluster {
	s := newMemory().pass(cluster.Input{Cluster: c})
	for o := range c.All() {
		if !Simulated(o) {
			continue
		}
		if actedOn(o) {
			return c
		}
		s.remove(cluster.KeyOf(o))
	}
	forgetAutomaticGroups(s)
	for quota := range c.ResourceQuotas().All() {
		if quota.ResourceVersion == countedVersion {
			quota = quota.DeepCopy()
			quota.ResourceVersion, quota.Status.Used = "", nil
			s.put(quota)
		}
	}
	return s.Fold()
}

func actedOn(o cluster.Object) bool {
	switch o := o.(type) {
	case *cluster.Pod:
		return o.Status.StartTime != nil
	case *vcscheduling.PodGroup:
		return !cluster.Unadmitted(o)
	}
	return false
}

// ownedMeta returns the metadata of an object that owner's controller makes.
func (c *pass) ownedMeta(owner cluster.Object, kind cluster.Kind, name string) metav1.ObjectMeta {
	controller := true
	meta := c.newMeta(owner, kind, name)
	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: cluster.APIVersionOf(owner), Kind: cluster.KindOf(owner).Name(),
		Name: owner.GetName(), UID: owner.GetUID(), Controller: &controller,
	}}
	return meta
}

// newMeta returns the metadata of an object made because of another. What a
// hand-written object implies is as old as it is.
func (c *pass) newMeta(cause cluster.Object, kind cluster.Kind, name string) metav1.ObjectMeta {
	created := metav1.NewTime(c.input.Now)
	if c.first && !Served(cause) {
		created = cause.GetCreationTimestamp()
	}
	return metav1.ObjectMeta{
		Namespace: cause.GetNamespace(), Name: name, ResourceVersion: simulatedVersion, CreationTimestamp: created,
		UID: cluster.UIDFor(cluster.Key{Kind: kind, Namespace: cause.GetNamespace(), Name: name}),
	}
}

func hasWorkloads(c *cluster.Cluster, namespace string) bool {
	return slices.ContainsFunc(slices.Concat(workloadKinds, c.CustomKinds()), func(kind cluster.Kind) bool { return c.Of(kind).In(namespace).Len() > 0 })
}

// namespacesOf returns those that hold work for a controller.
func namespacesOf(c *cluster.Cluster) map[string]bool {
	found := map[string]bool{}
	for _, kind := range append(slices.Concat(workloadKinds, c.CustomKinds()), cluster.KindPod, cluster.KindResourceQuota) {
		objects := c.Of(kind)
		for i := 0; i < objects.Len(); {
			namespace := objects.At(i).GetNamespace()
			found[namespace] = true
			i += objects.In(namespace).Len()
		}
	}
	delete(found, "")
	return found
}
