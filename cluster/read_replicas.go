package cluster

import (
	"bytes"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/manifest"
)

// replicas remembers the parts of recent pods by their JSON. In snapshots and
// generated clusters the pods of a job repeat all but their names, to the byte.
type replicas struct {
	bySpec recent[*replica]
	// maps are labels and annotations.
	maps recent[map[string]string]
}

type replica struct {
	spec       *PodSpec
	node       string
	status     corev1.PodStatus
	statusJSON []byte
}

// decode returns a pod that differs from a remembered one only in its
// metadata, with its untrimmed annotations, or else nil.
func (r *replicas) decode(d *manifest.Document) (*Pod, map[string]string) {
	like, found := r.bySpec.get(d.JSON("spec"))
	if !found || !bytes.Equal(like.statusJSON, d.JSON("status")) || !d.HasOnly("apiVersion", "kind", "metadata", "spec", "status") {
		return nil, nil
	}
	pod := &Pod{Spec: like.spec, Node: like.node, Status: like.status}
	meta := struct {
		*metav1.ObjectMeta
		Labels      jsontext.Value `json:"labels"`
		Annotations jsontext.Value `json:"annotations"`
		// A [metav1.Time] takes as long as all the rest.
		Created time.Time `json:"creationTimestamp"`
	}{ObjectMeta: &pod.ObjectMeta}
	if !manifest.DecodeJSON(d.JSON("metadata"), &meta) || pod.Name == "" ||
		!r.decodeMap(meta.Labels, &pod.Labels) || !r.decodeMap(meta.Annotations, &pod.Annotations) {
		return nil, nil
	}
	if !meta.Created.IsZero() {
		pod.CreationTimestamp.Time = meta.Created.Local()
	}
	annotations := pod.Annotations
	pod.ObjectMeta = trimMeta(pod.ObjectMeta)
	return pod, annotations
}

func (r *replicas) decodeMap(text []byte, into *map[string]string) (ok bool) {
	if *into, ok = r.maps.get(text); ok || text == nil {
		return true
	}
	if ok = manifest.DecodeJSON(text, into); ok {
		r.maps.put(text, *into, 0)
	}
	return ok
}

func (r *replicas) remember(d *manifest.Document, pod *Pod) {
	if spec, status := d.JSON("spec"), d.JSON("status"); spec != nil {
		r.bySpec.put(spec, &replica{pod.Spec, pod.Node, pod.Status, bytes.Clone(status)}, len(status))
	}
}

// recent holds values by their text, and forgets all when that has grown large.
type recent[T any] struct {
	mu     sync.Mutex
	byText map[string]T
	size   int
}

func (r *recent[T]) get(text []byte) (value T, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	value, found = r.byText[string(text)]
	return value, found
}

// put takes the size of any further text that the value holds.
func (r *recent[T]) put(text []byte, value T, more int) {
	const mostBytes = 2 << 20
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byText == nil || r.size > mostBytes {
		r.byText, r.size = map[string]T{}, 0
	}
	r.byText[string(text)] = value
	r.size += len(text) + more
}
