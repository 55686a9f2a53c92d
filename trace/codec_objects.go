package trace

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// A storedObject keeps what sets an object apart from its body, which
// replicas have in common: a body is written and decoded once.
type storedObject struct {
	identity
	body body
	// The rest is for pods, whose body is their metadata.
	spec, status, node string
	binding            bool
}

type identity struct {
	namespace, name, version string
	uid                      types.UID
	created                  time.Time
}

type body struct {
	kind cluster.Kind
	// protobuf says that content is not JSON. It omits apiVersion and kind,
	// which typeMeta then holds.
	protobuf bool
	typeMeta metav1.TypeMeta
	content  string
}

type protoMessage interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func (s *storedObject) code(c *wire.Coder) {
	wire.Word(c, &s.body.kind)
	wire.Word(c, &s.namespace)
	wire.Text(c, &s.name)
	wire.Text(c, &s.uid)
	wire.Text(c, &s.version)
	wire.Time(c, &s.created)
	wire.Name(c, &s.body.content)
	if s.body.kind == cluster.KindPod {
		wire.Word(c, &s.spec)
		wire.Word(c, &s.status)
		wire.Word(c, &s.node)
		wire.Bool(c, &s.binding)
		return
	}
	wire.Bool(c, &s.body.protobuf)
	if s.body.protobuf {
		wire.Word(c, &s.body.typeMeta.APIVersion)
		wire.Word(c, &s.body.typeMeta.Kind)
	}
}

func identityOf(o cluster.Object) identity {
	return identity{o.GetNamespace(), o.GetName(), o.GetResourceVersion(), o.GetUID(), o.GetCreationTimestamp().Time}
}

func (id identity) stamp(o cluster.Object) {
	o.SetNamespace(id.namespace)
	o.SetName(id.name)
	o.SetResourceVersion(id.version)
	o.SetUID(id.uid)
	if !id.created.IsZero() {
		id.created = id.created.Local() // As the API machinery decodes times.
	}
	o.SetCreationTimestamp(metav1.NewTime(id.created))
}

// copyWith returns a shallow copy of o under another identity.
func copyWith(o cluster.Object, id identity) cluster.Object {
	original := reflect.ValueOf(o).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	o = copied.Interface().(cluster.Object)
	id.stamp(o)
	return o
}

type objectEncoder struct{ specs map[*cluster.PodSpec]string }

func (e objectEncoder) encode(c *wire.Coder, o *cluster.Object) {
	stored := storedObject{identity: identityOf(*o), body: body{kind: cluster.KindOf(*o)}}
	if pod, ok := (*o).(*cluster.Pod); ok {
		e.storePod(c, pod, &stored)
	} else {
		storeBody(c, copyWith(*o, identity{}), &stored.body)
	}
	stored.code(c)
}

func (e objectEncoder) storePod(c *wire.Coder, pod *cluster.Pod, stored *storedObject) {
	spec, known := e.specs[pod.Spec]
	if !known {
		spec = marshal(c, &pod.Spec.PodSpec)
		e.specs[pod.Spec] = spec
	}
	meta := pod.ObjectMeta
	identity{}.stamp(&meta)
	stored.body.content, stored.spec, stored.status = marshal(c, &meta), spec, marshal(c, &pod.Status)
	stored.node, stored.binding = pod.Node, pod.Binding
}

func storeBody(c *wire.Coder, o cluster.Object, b *body) {
	// A type that merely embeds ObjectMeta inherits a Marshal that drops the rest.
	if message, ok := o.(protoMessage); ok && hasProtobuf(b.kind) {
		b.protobuf, b.content, b.typeMeta = true, marshal(c, message), *typeMetaOf(o)
		return
	}
	encoded, err := json.Marshal(o)
	c.Fail(err)
	b.content = string(encoded)
}

// hasProtobuf reports whether the kind is one of Kubernetes' own.
func hasProtobuf(kind cluster.Kind) bool {
	if _, known := kind.Info(); !known {
		return false
	}
	switch kind.GroupKind().Group {
	case "", "apps", "batch", "policy", "scheduling.k8s.io", "storage.k8s.io":
		return true
	}
	return false
}

func typeMetaOf(o cluster.Object) *metav1.TypeMeta {
	return o.(interface{ GetObjectKind() schema.ObjectKind }).GetObjectKind().(*metav1.TypeMeta)
}

func marshal(c *wire.Coder, message protoMessage) string {
	encoded, err := message.Marshal()
	c.Fail(err)
	return string(encoded)
}

// An objectDecoder decodes each body once. Objects share what they have in
// common, which a cluster allows because it never changes them.
type objectDecoder struct {
	bodies   map[body]cluster.Object
	metas    map[string]*metav1.ObjectMeta
	specs    map[string]*cluster.PodSpec
	statuses map[string]*corev1.PodStatus
	// skipped names what only a later release knows.
	skipped map[string]bool
}

func newObjectDecoder() objectDecoder {
	return objectDecoder{
		map[body]cluster.Object{}, map[string]*metav1.ObjectMeta{},
		map[string]*cluster.PodSpec{}, map[string]*corev1.PodStatus{}, map[string]bool{},
	}
}

// objectSize is roughly what an object takes besides its shared parts.
const objectSize = 1 << 10

// decode leaves o nil if its kind is unknown and it is no owner.
func (d objectDecoder) decode(c *wire.Coder, o *cluster.Object) {
	var stored storedObject
	stored.code(c)
	if !c.Spend(objectSize) {
		return
	}
	if stored.body.kind == cluster.KindPod {
		*o = d.pod(c, &stored)
		return
	}
	shared, known := d.bodies[stored.body]
	if !known {
		var err error
		if shared, err = d.object(stored.body); err != nil {
			c.Fail(fmt.Errorf("%s %q: %w", stored.body.kind, stored.name, err))
		}
		d.bodies[stored.body] = shared
	}
	if shared != nil {
		*o = copyWith(shared, stored.identity)
	}
}

func (d objectDecoder) pod(c *wire.Coder, stored *storedObject) *cluster.Pod {
	spec, known := d.specs[stored.spec]
	if !known {
		var plain corev1.PodSpec
		c.Fail(plain.Unmarshal([]byte(stored.spec)))
		spec = cluster.NewPodSpec(&plain)
		d.specs[stored.spec] = spec
	}
	pod := &cluster.Pod{
		ObjectMeta: *unmarshalOnce(c, d.metas, stored.body.content),
		Status:     *unmarshalOnce(c, d.statuses, stored.status),
		Spec:       spec, Node: stored.node, Binding: stored.binding,
	}
	stored.stamp(pod)
	return pod
}

func unmarshalOnce[T any, P interface {
	*T
	protoMessage
}](c *wire.Coder, decoded map[string]P, encoded string) P {
	message, known := decoded[encoded]
	if !known {
		message = new(T)
		c.Fail(message.Unmarshal([]byte(encoded)))
		decoded[encoded] = message
	}
	return message
}

// object returns nil for a kind that this release does not know, unless it can
// serve as an owner. Nothing is then skipped if its writer took it for no more.
func (d objectDecoder) object(b body) (cluster.Object, error) {
	var o cluster.Object = new(cluster.Owner)
	info, known := b.kind.Info()
	if known {
		o = info.New()
	} else if blank, err := cluster.BlankFor([]byte(b.content)); err == nil {
		o = blank
	}
	if message, ok := o.(protoMessage); ok && known && b.protobuf {
		*typeMetaOf(o) = b.typeMeta
		return o, message.Unmarshal([]byte(b.content))
	}
	unknownFields, err := strictjson.UnmarshalStrict([]byte(b.content), o, strictjson.DisallowUnknownFields)
	if !known && (err != nil || b.kind == "" || cluster.KindOf(o) != b.kind) {
		d.skipped["objects of the kind "+string(b.kind)] = true
		return nil, nil
	}
	if len(unknownFields) > 0 {
		d.skipped["fields of the kind "+string(b.kind)] = true
	}
	return o, err
}
