package cluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations that tie a pod to its job.
const (
	GroupAnnotation = "scheduling.k8s.io/group-name"
	RoleAnnotation  = "volcano.sh/task-spec"
)

// Pod is a pod as scheduling sees it. Replicas share one Spec, which is what
// lets a hundred thousand pods fit in memory.
type Pod struct {
	metav1.ObjectMeta
	Spec *PodSpec
	// Node is spec.nodeName.
	Node   string
	Status corev1.PodStatus
	// Binding marks a pod sent to Node that the API server has yet to confirm.
	Binding bool
}

// NewPod returns what scheduling reads of pod, which it leaves unchanged.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		ObjectMeta: trimMeta(pod.ObjectMeta),
		Spec:       NewPodSpec(&pod.Spec),
		Node:       pod.Spec.NodeName,
		Status:     trimPodStatus(&pod.Status, &pod.Spec),
	}
	p.totalResize()
	return p
}

// API returns p as an API object. It shares memory with p: deep-copy it
// before changing more than its top-level fields.
func (p *Pod) API() *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: p.ObjectMeta,
		Spec:       p.Spec.PodSpec,
		Status:     p.Status,
	}
	pod.Spec.NodeName = p.Node
	return pod
}

// Group returns the name of the PodGroup that p names in its namespace, or "".
func (p *Pod) Group() string { return p.Annotations[GroupAnnotation] }

// Job returns the "namespace/name" of the PodGroup that p names, or "".
func (p *Pod) Job() string {
	if p.Group() == "" {
		return ""
	}
	return p.Namespace + "/" + p.Group()
}

// Role returns the name of p's task within its job, or "".
func (p *Pod) Role() string { return cmp.Or(p.Annotations[RoleAnnotation], p.Labels[RoleAnnotation]) }

// Finished reports whether p has succeeded or failed.
func (p *Pod) Finished() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// Waiting reports whether p still needs a node.
func (p *Pod) Waiting() bool {
	return p.Node == "" && p.Status.Phase == corev1.PodPending && p.DeletionTimestamp == nil
}

// Active reports whether the pod waits, starts or runs.
func (p *Pod) Active() bool { return !p.Finished() && p.DeletionTimestamp == nil }

// Placed reports whether the pod is active, and has a node.
func (p *Pod) Placed() bool { return p.Active() && p.Node != "" }
