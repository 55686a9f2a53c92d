package cluster

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// Trim returns what scheduling and explanations read of an API object, in the
// type a [Cluster] holds. Fields are kept by name, so what may hold a secret
// or changes with every heartbeat stays out, also when the API gains more of
// it. Trim leaves o unchanged, and the result shares memory with it.
func Trim(o Object) Object {
	if info := byAPIType[reflect.TypeOf(o)]; info != nil {
		return info.trim(o)
	}
	switch o := o.(type) {
	case *Owner:
		return &Owner{TypeMeta: o.TypeMeta, ObjectMeta: trimMeta(o.ObjectMeta), Workload: o.Workload, Fault: o.Fault}
	case *custom.Object:
		return trimCustom(o)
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

// editEach returns edited copies of the items, or nil if there are none.
func editEach[T any](items []T, edit func(*T)) []T {
	copies := append([]T(nil), items...)
	for i := range copies {
		edit(&copies[i])
	}
	return copies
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
			Conditions: editEach(node.Status.Conditions, func(c *corev1.NodeCondition) { c.LastHeartbeatTime = metav1.Time{} }),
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
	status.Conditions = editEach(status.Conditions, func(c *vcscheduling.PodGroupCondition) { c.TransitionID = "" })
	return &vcscheduling.PodGroup{TypeMeta: trimType(group.TypeMeta), ObjectMeta: trimMeta(group.ObjectMeta), Spec: group.Spec, Status: status}
}

func trimQueue(o *vcscheduling.Queue) *vcscheduling.Queue {
	return &vcscheduling.Queue{TypeMeta: trimType(o.TypeMeta), ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
}

func trimNamespace(o *corev1.Namespace) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: trimMeta(o.ObjectMeta), Status: corev1.NamespaceStatus{Phase: o.Status.Phase}}
}

func trimService(o *corev1.Service) *corev1.Service {
	return &corev1.Service{ObjectMeta: trimMeta(o.ObjectMeta), Spec: corev1.ServiceSpec{Selector: o.Spec.Selector}}
}

func trimQuota(o *corev1.ResourceQuota) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
}

func trimLimitRange(o *corev1.LimitRange) *corev1.LimitRange {
	return &corev1.LimitRange{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec}
}

func trimRuntimeClass(o *nodev1.RuntimeClass) *nodev1.RuntimeClass {
	return &nodev1.RuntimeClass{ObjectMeta: trimMeta(o.ObjectMeta), Handler: o.Handler, Overhead: o.Overhead, Scheduling: o.Scheduling}
}

func trimPriorityClass(o *schedulingv1.PriorityClass) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		ObjectMeta: trimMeta(o.ObjectMeta), Value: o.Value, GlobalDefault: o.GlobalDefault, PreemptionPolicy: o.PreemptionPolicy,
	}
}

func trimBudget(o *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	budget.Status.Conditions = nil
	return budget
}

// trimNodeMetrics drops the node's labels, which metrics-server copies, and the time of the request.
func trimNodeMetrics(o *NodeMetrics) *NodeMetrics {
	return &NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: o.Name}, Timestamp: o.Timestamp, Window: o.Window, Usage: o.Usage}
}

func trimScore(o *Score) *Score { return &Score{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec} }

func trimIndicant(o *Indicant) *Indicant {
	return &Indicant{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
}
