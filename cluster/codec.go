package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// typed is what embedding TypeMeta gives every object but a [Pod].
type typed interface{ GetObjectKind() schema.ObjectKind }

// APIVersionOf returns the apiVersion under which the API serves o. For a
// PodGroup or Queue of kube-batch, that is not the one of its [Kind].
func APIVersionOf(o Object) string {
	if t, ok := o.(typed); ok {
		if version := t.GetObjectKind().GroupVersionKind().GroupVersion(); !version.Empty() {
			return version.String()
		}
	}
	info, _ := KindOf(o).Info()
	return info.APIVersion
}

// Marshal returns o as the API would serve it: JSON with apiVersion and kind.
func Marshal(o Object) ([]byte, error) {
	if pod, ok := o.(*Pod); ok {
		return json.Marshal(pod.API())
	}
	kind := KindOf(o)
	if kind == "" {
		return nil, fmt.Errorf("a %T is not an object of a cluster", o)
	}
	labelled := shallowCopy(o)
	labelled.(typed).GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(APIVersionOf(o), kind.Name()))
	return json.Marshal(labelled)
}

// Unmarshal is the inverse of [Marshal]: it returns the trimmed object, with
// no defaults applied. An object of a kind that is not described becomes an [Owner].
func Unmarshal(data []byte) (Object, error) {
	var meta metav1.TypeMeta
	if err := json.Unmarshal(data, &meta); err != nil {
		return nil, err
	}
	if meta.APIVersion == "" || meta.Kind == "" {
		return nil, errors.New("an object needs an apiVersion and a kind")
	}
	o := blank(meta)
	var err error
	if _, unknown := o.(*Owner); unknown {
		o, err = BlankFor(data)
	}
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", meta.Kind, err)
	}
	return Trim(converted(o)), nil
}

// Same reports whether two trimmed objects agree in all but resourceVersion,
// so that a heartbeat need not count as a change.
func Same(a, b Object) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	// These are the commonest changes, and come last in the walk.
	p, isPod := a.(*Pod)
	if q, bothPods := b.(*Pod); isPod && bothPods && (p.Node != q.Node || p.Status.Phase != q.Status.Phase) {
		return false
	}
	a = shallowCopy(a)
	a.SetResourceVersion(b.GetResourceVersion())
	return equality.Semantic.DeepEqual(a, b)
}

func shallowCopy(o Object) Object {
	original := reflect.ValueOf(o).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	return copied.Interface().(Object)
}

const kindNewEvent Kind = "Event.events.k8s.io"

// heldAs returns the kind under which objects of the given type are held.
func heldAs(meta metav1.TypeMeta) Kind {
	kind := KindFor(meta.APIVersion, meta.Kind)
	switch {
	case kind == kindNewEvent:
		return KindEvent
	case kind == "Deployment.extensions" || kind == "ReplicaSet.extensions":
		return KindFor("apps/v1", meta.Kind)
	case meta.Kind == "PodGroup" && fromKubeBatch(meta):
		return KindPodGroup
	case meta.Kind == "Queue" && fromKubeBatch(meta):
		return KindQueue
	}
	return kind
}

func fromKubeBatch(meta metav1.TypeMeta) bool {
	group := meta.GroupVersionKind().Group
	return group == "scheduling.incubator.k8s.io" || group == "scheduling.sigs.dev"
}

// blank returns the value to decode an object of the given type into, for [converted].
func blank(meta metav1.TypeMeta) Object {
	kind := heldAs(meta)
	switch info, known := kind.Info(); {
	case KindFor(meta.APIVersion, meta.Kind) == kindNewEvent:
		return &eventsv1.Event{}
	case kind == KindPodGroup && fromKubeBatch(meta):
		return &kubeBatchGroup{TypeMeta: meta}
	case kind == KindQueue && fromKubeBatch(meta):
		// kube-batch's queues have no state: all are open.
		return &vcscheduling.Queue{TypeMeta: meta, Status: vcscheduling.QueueStatus{State: vcscheduling.QueueStateOpen}}
	case known:
		return info.New()
	}
	return &Owner{TypeMeta: meta}
}

// kubeBatchGroup is a PodGroup of kube-batch, whose fields Volcano kept. The
// first releases called minMember numMember.
type kubeBatchGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		vcscheduling.PodGroupSpec `json:",inline"`
		NumMember                 int32 `json:"numMember"`
	} `json:"spec"`
	Status vcscheduling.PodGroupStatus `json:"status"`
}

// converted returns a decoded object in the API type of the kind that it is held as.
func converted(o Object) Object {
	switch o := o.(type) {
	case *eventsv1.Event:
		return coreEvent(o)
	case *kubeBatchGroup:
		o.Spec.MinMember = cmp.Or(o.Spec.MinMember, o.Spec.NumMember)
		return &vcscheduling.PodGroup{TypeMeta: o.TypeMeta, ObjectMeta: o.ObjectMeta, Spec: o.Spec.PodGroupSpec, Status: o.Status}
	}
	return o
}

func coreEvent(e *eventsv1.Event) *corev1.Event {
	event := &corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding,
		Type: e.Type, Reason: e.Reason, Message: e.Note,
		Source: e.DeprecatedSource, ReportingController: e.ReportingController,
		FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
		EventTime: e.EventTime, Count: e.DeprecatedCount,
	}
	if e.Series != nil {
		event.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return event
}
