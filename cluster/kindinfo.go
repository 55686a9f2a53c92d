package cluster

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// KindInfo says how the API serves a kind.
type KindInfo struct {
	Kind       Kind
	APIVersion string
	// Resource is the plural name in URLs, such as "podgroups".
	Resource   string
	Namespaced bool
	// New returns an empty API object to decode into and then [Trim].
	New func() Object
}

// GroupVersionResource returns the address that a dynamic client takes.
func (i KindInfo) GroupVersionResource() schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(i.APIVersion, "").GroupVersion().WithResource(i.Resource)
}

const (
	namespaced  = true
	clusterWide = false
)

var knownKinds = []KindInfo{
	describe[corev1.Node](KindNode, "v1", "nodes", clusterWide),
	describe[corev1.Pod](KindPod, "v1", "pods", namespaced),
	describe[vcscheduling.Queue](KindQueue, "v1beta1", "queues", clusterWide),
	describe[vcscheduling.PodGroup](KindPodGroup, "v1beta1", "podgroups", namespaced),
	describe[vcbatch.Job](KindVolcanoJob, "v1alpha1", "jobs", namespaced),
	describe[corev1.ConfigMap](KindConfigMap, "v1", "configmaps", namespaced),
	describe[schedulingv1.PriorityClass](KindPriorityClass, "v1", "priorityclasses", clusterWide),
	describe[corev1.Namespace](KindNamespace, "v1", "namespaces", clusterWide),
	describe[corev1.ResourceQuota](KindResourceQuota, "v1", "resourcequotas", namespaced),
	describe[corev1.Event](KindEvent, "v1", "events", namespaced),
	describe[corev1.PersistentVolume](KindVolume, "v1", "persistentvolumes", clusterWide),
	describe[corev1.PersistentVolumeClaim](KindClaim, "v1", "persistentvolumeclaims", namespaced),
	describe[storagev1.StorageClass](KindStorageClass, "v1", "storageclasses", clusterWide),
	describe[storagev1.CSINode](KindCSINode, "v1", "csinodes", clusterWide),
	describe[storagev1.VolumeAttachment](KindAttachment, "v1", "volumeattachments", clusterWide),
	describe[policyv1.PodDisruptionBudget](KindDisruptionBudget, "v1", "poddisruptionbudgets", namespaced),
	describe[appsv1.Deployment](KindDeployment, "v1", "deployments", namespaced),
	describe[appsv1.ReplicaSet](KindReplicaSet, "v1", "replicasets", namespaced),
	describe[appsv1.StatefulSet](KindStatefulSet, "v1", "statefulsets", namespaced),
	describe[batchv1.Job](KindBatchJob, "v1", "jobs", namespaced),
	describe[corev1.Service](KindService, "v1", "services", namespaced),
	describe[corev1.ReplicationController](KindReplicationController, "v1", "replicationcontrollers", namespaced),
	describe[NodeMetrics](KindNodeMetrics, "v1beta1", "nodes", clusterWide),
	describe[Score](KindScore, "v1alpha1", "scores", namespaced),
	describe[Indicant](KindIndicant, "v1alpha1", "observabilityindicants", namespaced),
}

func describe[T any, P interface {
	*T
	Object
}](kind Kind, version, resource string, scope bool) KindInfo {
	apiVersion := schema.GroupVersion{Group: kind.GroupKind().Group, Version: version}.String()
	return KindInfo{kind, apiVersion, resource, scope, func() Object { return P(new(T)) }}
}

// KnownKinds returns the kinds whose content is read, the most needed first.
func KnownKinds() []KindInfo { return slices.Clone(knownKinds) }

// Info describes k, unless it is held only as an [Owner].
func (k Kind) Info() (KindInfo, bool) {
	for i := range knownKinds {
		if knownKinds[i].Kind == k {
			return knownKinds[i], true
		}
	}
	return KindInfo{}, false
}

// addOn reports whether k is served only where something besides Kubernetes
// and Volcano is installed.
func (k Kind) addOn() bool { return k == KindNodeMetrics || k == KindScore || k == KindIndicant }
