package cluster

import (
	"iter"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// Set is a read-only view of a cluster's objects of one kind, sorted by
// namespace and name.
type Set[T Object] struct{ objects []Object }

// Len returns the number of objects.
func (s Set[T]) Len() int { return len(s.objects) }

// At returns the i-th object.
func (s Set[T]) At(i int) T { return s.objects[i].(T) }

// Get returns the named object, or nil. Outside a namespace, pass "".
func (s Set[T]) Get(namespace, name string) T {
	if at, found := search(s.objects, namespace, name); found {
		return s.At(at)
	}
	var none T
	return none
}

// Named is Get for a name as [NameOf] gives it.
func (s Set[T]) Named(qualified string) T { return s.Get(SplitName(qualified)) }

// In narrows s to one namespace.
func (s Set[T]) In(namespace string) Set[T] {
	first, _ := search(s.objects, namespace, "")
	end, _ := search(s.objects, namespace+"\x00", "")
	return Set[T]{s.objects[first:end]}
}

// All yields the objects in order.
func (s Set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, o := range s.objects {
			if !yield(o.(T)) {
				return
			}
		}
	}
}

func setOf[T Object](c *Cluster, kind Kind) Set[T] { return Set[T]{c.list(kind)} }

// Nodes returns the nodes.
func (c *Cluster) Nodes() Set[*corev1.Node] {
	return setOf[*corev1.Node](c, KindNode)
}

// Pods returns the pods.
func (c *Cluster) Pods() Set[*Pod] {
	return setOf[*Pod](c, KindPod)
}

// Namespaces returns the namespaces.
func (c *Cluster) Namespaces() Set[*corev1.Namespace] {
	return setOf[*corev1.Namespace](c, KindNamespace)
}

// ConfigMaps returns the ConfigMaps that hold a scheduler configuration.
func (c *Cluster) ConfigMaps() Set[*corev1.ConfigMap] {
	return setOf[*corev1.ConfigMap](c, KindConfigMap)
}

// Events returns the events.
func (c *Cluster) Events() Set[*corev1.Event] {
	return setOf[*corev1.Event](c, KindEvent)
}

// Services returns the Services.
func (c *Cluster) Services() Set[*corev1.Service] {
	return setOf[*corev1.Service](c, KindService)
}

// ReplicationControllers returns the ReplicationControllers.
func (c *Cluster) ReplicationControllers() Set[*corev1.ReplicationController] {
	return setOf[*corev1.ReplicationController](c, KindReplicationController)
}

// ResourceQuotas returns the ResourceQuotas.
func (c *Cluster) ResourceQuotas() Set[*corev1.ResourceQuota] {
	return setOf[*corev1.ResourceQuota](c, KindResourceQuota)
}

// LimitRanges returns the LimitRanges.
func (c *Cluster) LimitRanges() Set[*corev1.LimitRange] {
	return setOf[*corev1.LimitRange](c, KindLimitRange)
}

// RuntimeClasses returns the RuntimeClasses.
func (c *Cluster) RuntimeClasses() Set[*nodev1.RuntimeClass] {
	return setOf[*nodev1.RuntimeClass](c, KindRuntimeClass)
}

// Volumes returns the PersistentVolumes.
func (c *Cluster) Volumes() Set[*corev1.PersistentVolume] {
	return setOf[*corev1.PersistentVolume](c, KindVolume)
}

// Claims returns the PersistentVolumeClaims.
func (c *Cluster) Claims() Set[*corev1.PersistentVolumeClaim] {
	return setOf[*corev1.PersistentVolumeClaim](c, KindClaim)
}

// StorageClasses returns the StorageClasses.
func (c *Cluster) StorageClasses() Set[*storagev1.StorageClass] {
	return setOf[*storagev1.StorageClass](c, KindStorageClass)
}

// CSINodes returns the CSINodes.
func (c *Cluster) CSINodes() Set[*storagev1.CSINode] {
	return setOf[*storagev1.CSINode](c, KindCSINode)
}

// Attachments returns the VolumeAttachments.
func (c *Cluster) Attachments() Set[*storagev1.VolumeAttachment] {
	return setOf[*storagev1.VolumeAttachment](c, KindAttachment)
}

// PriorityClasses returns the PriorityClasses.
func (c *Cluster) PriorityClasses() Set[*schedulingv1.PriorityClass] {
	return setOf[*schedulingv1.PriorityClass](c, KindPriorityClass)
}

// DisruptionBudgets returns the PodDisruptionBudgets.
func (c *Cluster) DisruptionBudgets() Set[*policyv1.PodDisruptionBudget] {
	return setOf[*policyv1.PodDisruptionBudget](c, KindDisruptionBudget)
}

// Deployments returns the Deployments.
func (c *Cluster) Deployments() Set[*appsv1.Deployment] {
	return setOf[*appsv1.Deployment](c, KindDeployment)
}

// ReplicaSets returns the ReplicaSets.
func (c *Cluster) ReplicaSets() Set[*appsv1.ReplicaSet] {
	return setOf[*appsv1.ReplicaSet](c, KindReplicaSet)
}

// StatefulSets returns the StatefulSets.
func (c *Cluster) StatefulSets() Set[*appsv1.StatefulSet] {
	return setOf[*appsv1.StatefulSet](c, KindStatefulSet)
}

// BatchJobs returns the batch/v1 Jobs.
func (c *Cluster) BatchJobs() Set[*batchv1.Job] {
	return setOf[*batchv1.Job](c, KindBatchJob)
}

// VolcanoJobs returns the Volcano Jobs.
func (c *Cluster) VolcanoJobs() Set[*vcbatch.Job] {
	return setOf[*vcbatch.Job](c, KindVolcanoJob)
}

// PodGroups returns the PodGroups.
func (c *Cluster) PodGroups() Set[*vcscheduling.PodGroup] {
	return setOf[*vcscheduling.PodGroup](c, KindPodGroup)
}

// Queues returns the queues.
func (c *Cluster) Queues() Set[*vcscheduling.Queue] {
	return setOf[*vcscheduling.Queue](c, KindQueue)
}

// NodeMetrics returns the nodes' measured load.
func (c *Cluster) NodeMetrics() Set[*NodeMetrics] {
	return setOf[*NodeMetrics](c, KindNodeMetrics)
}

// Scores returns the Arbiter scoring scripts.
func (c *Cluster) Scores() Set[*Score] {
	return setOf[*Score](c, KindScore)
}

// Indicants returns the Arbiter metric series.
func (c *Cluster) Indicants() Set[*Indicant] {
	return setOf[*Indicant](c, KindIndicant)
}
