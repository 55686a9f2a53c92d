package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// Trim returns what scheduling and explanations read of an API object, in the
// type a [Cluster] holds. Fields are kept by name, so what may hold a secret
// or changes with every heartbeat stays out, also when the API gains more of
// it. Trim leaves o unchanged, and the result shares memory with it.
func Trim(o Object) Object {
	switch o := o.(type) {
	case *corev1.Pod:
		return NewPod(o)
	case *corev1.Node:
		return trimNode(o)
	case *corev1.Namespace:
		return &corev1.Namespace{ObjectMeta: trimMeta(o.ObjectMeta), Status: corev1.NamespaceStatus{Phase: o.Status.Phase}}
	case *corev1.ConfigMap:
		return trimConfigMap(o)
	case *corev1.Event:
		return trimEvent(o)
	case *corev1.Service:
		return &corev1.Service{ObjectMeta: trimMeta(o.ObjectMeta), Spec: corev1.ServiceSpec{Selector: o.Spec.Selector}}
	case *corev1.ResourceQuota:
		return &corev1.ResourceQuota{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	case *corev1.PersistentVolume:
		return trimVolume(o)
	case *corev1.PersistentVolumeClaim:
		return trimClaim(o)
	case *storagev1.StorageClass:
		return trimStorageClass(o)
	case *storagev1.CSINode:
		return &storagev1.CSINode{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec}
	case *storagev1.VolumeAttachment:
		return trimAttachment(o)
	case *schedulingv1.PriorityClass:
		return &schedulingv1.PriorityClass{
			ObjectMeta: trimMeta(o.ObjectMeta), Value: o.Value, GlobalDefault: o.GlobalDefault, PreemptionPolicy: o.PreemptionPolicy,
		}
	case *policyv1.PodDisruptionBudget:
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
		budget.Status.Conditions = nil
		return budget
	case *corev1.ReplicationController:
		return trimReplicationController(o)
	case *appsv1.Deployment:
		return trimDeployment(o)
	case *appsv1.ReplicaSet:
		return trimReplicaSet(o)
	case *appsv1.StatefulSet:
		return trimStatefulSet(o)
	case *batchv1.Job:
		return trimBatchJob(o)
	case *vcbatch.Job:
		return trimVolcanoJob(o)
	case *vcscheduling.PodGroup:
		return trimPodGroup(o)
	case *vcscheduling.Queue:
		return &vcscheduling.Queue{TypeMeta: trimType(o.TypeMeta), ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	case *NodeMetrics:
		// metrics-server copies the node's labels and stamps the time of each request.
		meta := metav1.ObjectMeta{Name: o.Name}
		return &NodeMetrics{ObjectMeta: meta, Timestamp: o.Timestamp, Window: o.Window, Usage: o.Usage}
	case *Score:
		return &Score{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec}
	case *Indicant:
		return &Indicant{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	case *Owner:
		return &Owner{TypeMeta: o.TypeMeta, ObjectMeta: trimMeta(o.ObjectMeta)}
	}
	return o
}

// trimType keeps an apiVersion only where the Go type does not imply it.
func trimType(meta metav1.TypeMeta) metav1.TypeMeta {
	if fromKubeBatch(meta) {
		return meta
	}
	return metav1.TypeMeta{}
}

func trimMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
		Generation: meta.Generation, CreationTimestamp: meta.CreationTimestamp, DeletionTimestamp: meta.DeletionTimestamp,
		DeletionGracePeriodSeconds: meta.DeletionGracePeriodSeconds, Finalizers: meta.Finalizers,
		Labels: meta.Labels, Annotations: trimAnnotations(meta.Annotations), OwnerReferences: meta.OwnerReferences,
	}
}

// trimEach returns the trimmed items that trim keeps, or nil if there are none.
func trimEach[T any](items []T, trim func(*T) (T, bool)) []T {
	var kept []T
	for i := range items {
		if item, keep := trim(&items[i]); keep {
			kept = append(kept, item)
		}
	}
	return kept
}

// trimIfSet returns a pointer to the trimmed value, or nil for nil.
func trimIfSet[T any](value *T, trim func(*T) T) *T {
	if value == nil {
		return nil
	}
	return new(trim(value))
}

func trimNode(node *corev1.Node) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: trimMeta(node.ObjectMeta),
		Spec:       corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: corev1.NodeStatus{
			Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable, Images: node.Status.Images,
			Conditions: trimEach(node.Status.Conditions, func(c *corev1.NodeCondition) (corev1.NodeCondition, bool) {
				condition := *c
				condition.LastHeartbeatTime = metav1.Time{}
				return condition, true
			}),
		},
	}
}

func trimConfigMap(configMap *corev1.ConfigMap) *corev1.ConfigMap {
	trimmed := &corev1.ConfigMap{ObjectMeta: trimMeta(configMap.ObjectMeta)}
	if config, found := configMap.Data[ConfigKey]; found {
		trimmed.Data = map[string]string{ConfigKey: config}
	}
	return trimmed
}

func trimEvent(e *corev1.Event) *corev1.Event {
	about := e.InvolvedObject
	about.ResourceVersion = ""
	return &corev1.Event{
		ObjectMeta: trimMeta(e.ObjectMeta), InvolvedObject: about,
		Type: e.Type, Reason: e.Reason, Message: e.Message,
		Source: corev1.EventSource{Component: e.Source.Component}, ReportingController: e.ReportingController,
		FirstTimestamp: e.FirstTimestamp, LastTimestamp: e.LastTimestamp, EventTime: e.EventTime,
		Count: e.Count, Series: e.Series,
	}
}

func trimPodGroup(group *vcscheduling.PodGroup) *vcscheduling.PodGroup {
	status := group.Status
	status.Conditions = trimEach(status.Conditions, func(c *vcscheduling.PodGroupCondition) (vcscheduling.PodGroupCondition, bool) {
		condition := *c
		condition.TransitionID = ""
		return condition, true
	})
	return &vcscheduling.PodGroup{TypeMeta: trimType(group.TypeMeta), ObjectMeta: trimMeta(group.ObjectMeta), Spec: group.Spec, Status: status}
}
