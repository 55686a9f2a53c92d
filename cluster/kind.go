package cluster

import (
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// Kind is an API kind with its group, such as "Queue.scheduling.volcano.sh".
// Objects of a kind that has no constant here are held as [custom.Object] if it
// is described, and otherwise as [Owner].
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
	KindLimitRange            Kind = "LimitRange"
	KindVolume                Kind = "PersistentVolume"
	KindClaim                 Kind = "PersistentVolumeClaim"
	KindStorageClass          Kind = "StorageClass.storage.k8s.io"
	KindCSINode               Kind = "CSINode.storage.k8s.io"
	KindAttachment            Kind = "VolumeAttachment.storage.k8s.io"
	KindPriorityClass         Kind = "PriorityClass.scheduling.k8s.io"
	KindRuntimeClass          Kind = "RuntimeClass.node.k8s.io"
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
// kinds above, or to [Pod], [NodeMetrics], [Score], [Indicant], [custom.Object] or [Owner].
type Object = metav1.Object

// KindOf returns the kind of o, or "" if a cluster cannot hold its type.
func KindOf(o Object) Kind {
	switch o := o.(type) {
	case *Pod: // Most objects are, so they are spared the lookup.
		return KindPod
	case *Owner:
		return KindFor(o.APIVersion, o.Kind)
	case *custom.Object:
		return KindFor(o.APIVersion, o.Kind)
	}
	if info := byHeldType[reflect.TypeOf(o)]; info != nil {
		return info.Kind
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
