package cluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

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

// blank returns the value to decode an object of the given type into, and a
// function that afterwards gives it in the API type of the kind it is held as.
func blank(meta metav1.TypeMeta) (target Object, finish func() Object) {
	kind := heldAs(meta)
	switch {
	case KindFor(meta.APIVersion, meta.Kind) == kindNewEvent:
		event := &eventsv1.Event{}
		return event, func() Object { return coreEvent(event) }
	case kind == KindPodGroup && fromKubeBatch(meta):
		group := &kubeBatchGroup{TypeMeta: meta}
		return group, group.converted
	case kind == KindQueue && fromKubeBatch(meta):
		// kube-batch's queues have no state: all are open.
		target = &vcscheduling.Queue{TypeMeta: meta, Status: vcscheduling.QueueStatus{State: vcscheduling.QueueStateOpen}}
	default:
		target = &Owner{TypeMeta: meta}
		if info, known := kind.Info(); known {
			target = info.New()
		}
	}
	return target, func() Object { return target }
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

func (g *kubeBatchGroup) converted() Object {
	group := &vcscheduling.PodGroup{TypeMeta: g.TypeMeta, ObjectMeta: g.ObjectMeta, Spec: g.Spec.PodGroupSpec, Status: g.Status}
	group.Spec.MinMember = cmp.Or(g.Spec.MinMember, g.Spec.NumMember)
	return group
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
