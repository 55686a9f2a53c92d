package cluster

import (
	"runtime"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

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
