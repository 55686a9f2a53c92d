package cluster

import (
	"cmp"
	"runtime"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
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

// PodCondition returns the condition of one type, or nil.
func PodCondition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}

// HasPodCondition reports whether status shows the condition, times aside.
func HasPodCondition(status *corev1.PodStatus, condition corev1.PodCondition) bool {
	old := PodCondition(status, condition.Type)
	return old != nil && old.Status == condition.Status && old.Reason == condition.Reason && old.Message == condition.Message
}

// SetPodCondition puts in the condition and reports whether that changed anything. The
// transition time moves only with the condition's status.
func SetPodCondition(status *corev1.PodStatus, condition corev1.PodCondition) bool {
	if HasPodCondition(status, condition) {
		return false
	}
	condition.LastTransitionTime = metav1.Now()
	old := PodCondition(status, condition.Type)
	if old == nil {
		status.Conditions = append(status.Conditions, condition)
		return true
	}
	if old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	*old = condition
	return true
}

// PodSpec is the part of a pod's spec that scheduling reads, without the
// node name. Equal specs are one *PodSpec, so pointers compare as content does.
type PodSpec struct {
	corev1.PodSpec
	// Requests totals the containers, sidecars, pod-level requests and overhead.
	Requests corev1.ResourceList
}

// specs interns pod specs by their protobuf encoding for as long as a pod
// refers to them.
var specs = struct {
	sync.Mutex
	byContent map[string]weak.Pointer[PodSpec]
}{byContent: map[string]weak.Pointer[PodSpec]{}}

// NewPodSpec returns the shared form of spec, which it leaves unchanged.
func NewPodSpec(spec *corev1.PodSpec) *PodSpec {
	trimmed := trimPodSpec(spec)
	encoded, err := trimmed.Marshal()
	if err != nil {
		panic(err) // The generated marshaller has no failing case for a PodSpec.
	}
	specs.Lock()
	defer specs.Unlock()
	if shared := specs.byContent[string(encoded)].Value(); shared != nil {
		return shared
	}
	shared := &PodSpec{PodSpec: *trimmed.DeepCopy()}
	shared.Requests = resourcehelper.PodRequests(&corev1.Pod{Spec: shared.PodSpec}, resourcehelper.PodResourcesOptions{})
	content := string(encoded)
	specs.byContent[content] = weak.Make(shared)
	runtime.AddCleanup(shared, forgetSpec, content)
	return shared
}

func forgetSpec(content string) {
	specs.Lock()
	defer specs.Unlock()
	if specs.byContent[content].Value() == nil {
		delete(specs.byContent, content)
	}
}
