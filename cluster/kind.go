package cluster

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// Kind is an API kind with its group, such as "Queue.scheduling.volcano.sh".
// Objects of a kind that has no constant here are held as [Owner].
type Kind string

// The kinds whose content scheduling or an explanation reads.
const (
	KindNode                  Kind = "Node"
	KindPod                   Kind = "Pod"
	KindNamespace             Kind = "Namespace"
	KindConfigMap             Kind = "ConfigMap"
	KindEvent                 Kind = "Event"
	KindService               Kind = "Service"
	KindReplicationController Kind = "ReplicationController"
	KindResourceQuota         Kind = "ResourceQuota"
	KindVolume                Kind = "PersistentVolume"
	KindClaim                 Kind = "PersistentVolumeClaim"
	KindStorageClass          Kind = "StorageClass.storage.k8s.io"
	KindCSINode               Kind = "CSINode.storage.k8s.io"
	KindAttachment            Kind = "VolumeAttachment.storage.k8s.io"
	KindPriorityClass         Kind = "PriorityClass.scheduling.k8s.io"
	KindDisruptionBudget      Kind = "PodDisruptionBudget.policy"
	KindDeployment            Kind = "Deployment.apps"
	KindReplicaSet            Kind = "ReplicaSet.apps"
	KindStatefulSet           Kind = "StatefulSet.apps"
	KindBatchJob              Kind = "Job.batch"
	KindVolcanoJob            Kind = "Job.batch.volcano.sh"
	KindPodGroup              Kind = "PodGroup.scheduling.volcano.sh"
	KindQueue                 Kind = "Queue.scheduling.volcano.sh"
	KindNodeMetrics           Kind = "NodeMetrics.metrics.k8s.io"
	KindScore                 Kind = "Score.arbiter.k8s.com.cn"
	KindIndicant              Kind = "ObservabilityIndicant.arbiter.k8s.com.cn"
)

// KindFor returns the Kind that a manifest's or an owner reference's
// apiVersion and kind name.
func KindFor(apiVersion, kind string) Kind {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		return Kind(kind)
	}
	return Kind(kind + "." + group)
}

// GroupKind splits k into its API group and its bare name.
func (k Kind) GroupKind() schema.GroupKind { return schema.ParseGroupKind(string(k)) }

// Name returns k without its group.
func (k Kind) Name() string { return k.GroupKind().Kind }

// Object is one object of a cluster: a pointer to the API type of one of the
// kinds above, or to [Pod], [NodeMetrics], [Score], [Indicant] or [Owner].
type Object = metav1.Object

// KindOf returns the kind of o, or "" if a cluster cannot hold its type.
func KindOf(o Object) Kind {
	switch o := o.(type) {
	case *Pod:
		return KindPod
	case *corev1.Node:
		return KindNode
	case *corev1.Namespace:
		return KindNamespace
	case *corev1.ConfigMap:
		return KindConfigMap
	case *corev1.Event:
		return KindEvent
	case *corev1.Service:
		return KindService
	case *corev1.ReplicationController:
		return KindReplicationController
	case *corev1.ResourceQuota:
		return KindResourceQuota
	case *corev1.PersistentVolume:
		return KindVolume
	case *corev1.PersistentVolumeClaim:
		return KindClaim
	case *storagev1.StorageClass:
		return KindStorageClass
	case *storagev1.CSINode:
		return KindCSINode
	case *storagev1.VolumeAttachment:
		return KindAttachment
	case *schedulingv1.PriorityClass:
		return KindPriorityClass
	case *policyv1.PodDisruptionBudget:
		return KindDisruptionBudget
	case *appsv1.Deployment:
		return KindDeployment
	case *appsv1.ReplicaSet:
		return KindReplicaSet
	case *appsv1.StatefulSet:
		return KindStatefulSet
	case *batchv1.Job:
		return KindBatchJob
	case *vcbatch.Job:
		return KindVolcanoJob
	case *vcscheduling.PodGroup:
		return KindPodGroup
	case *vcscheduling.Queue:
		return KindQueue
	case *NodeMetrics:
		return KindNodeMetrics
	case *Score:
		return KindScore
	case *Indicant:
		return KindIndicant
	case *Owner:
		return KindFor(o.APIVersion, o.Kind)
	}
	return ""
}

// Key identifies an object.
type Key struct {
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// KeyOf returns the key of o.
func KeyOf(o Object) Key { return Key{KindOf(o), o.GetNamespace(), o.GetName()} }

// Named returns the key of an object of this kind, by its name as [NameOf] gives it.
func (k Kind) Named(qualified string) Key {
	namespace, name := SplitName(qualified)
	return Key{k, namespace, name}
}

// String returns the kind and the qualified name, as in "Pod lab/train-0".
func (k Key) String() string { return k.Kind.Name() + " " + qualify(k.Namespace, k.Name) }

// NameOf returns "namespace/name", or the name alone outside a namespace.
// Traces and decisions refer to objects by it.
func NameOf(o Object) string { return qualify(o.GetNamespace(), o.GetName()) }

// SplitName is the inverse of [NameOf].
func SplitName(qualified string) (namespace, name string) {
	namespace, name, found := strings.Cut(qualified, "/")
	if !found {
		return "", qualified
	}
	return namespace, name
}

func qualify(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
