package cluster

import (
	"bytes"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/manifest"
)

// replicas remembers recent pods by the JSON of their spec. In snapshots and
// generated clusters the pods of a job repeat it, and their status, to the byte.
type replicas struct {
	mu     sync.Mutex
	bySpec map[string]*replica
	size   int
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
	r.mu.Lock()
	like := r.bySpec[string(d.JSON("spec"))]
	r.mu.Unlock()
	var meta metav1.ObjectMeta
	if like == nil || !bytes.Equal(like.statusJSON, d.JSON("status")) || !d.DecodeMetadata(&meta) || meta.Name == "" {
		return nil, nil
	}
	return &Pod{ObjectMeta: trimMeta(meta), Spec: like.spec, Node: like.node, Status: like.status}, meta.Annotations
}

func (r *replicas) remember(d *manifest.Document, pod *Pod) {
	const mostBytes = 2 << 20
	spec, status := d.JSON("spec"), d.JSON("status")
	if spec == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySpec == nil || r.size > mostBytes {
		r.bySpec, r.size = map[string]*replica{}, 0
	}
	r.bySpec[string(spec)] = &replica{pod.Spec, pod.Node, pod.Status, bytes.Clone(status)}
	r.size += len(spec) + len(status)
}
