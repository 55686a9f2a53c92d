package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// EventsAbout returns the warning events of the objects, the latest first.
// Those of an earlier object of the same name are left out.
func (x *Index) EventsAbout(keys ...cluster.Key) []*corev1.Event {
	var events []*corev1.Event
	for _, key := range keys {
		for _, event := range x.AllWarnings(key) {
			o, uid := x.cluster.Get(key), event.InvolvedObject.UID
			if o == nil || cluster.HandWritten(o) || uid == "" || uid == o.GetUID() {
				events = append(events, event)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return LastSeen(b).Compare(LastSeen(a)) })
	return events
}

// AllWarnings returns the warning events about an object, or an earlier one of its name.
func (x *Index) AllWarnings(key cluster.Key) []*corev1.Event {
	return x.namespace(key.Namespace).warnings[key]
}

// LastRefusal returns the latest event that says why a PodGroup is not admitted, or nil.
func (x *Index) LastRefusal(group cluster.Key) *corev1.Event {
	return x.namespace(group.Namespace).refusals[group.Name]
}

// LastSeen returns when an event last happened.
func LastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}

// TimesSeen returns how often an event has happened.
func TimesSeen(e *corev1.Event) int {
	if e.Series != nil {
		return int(e.Series.Count)
	}
	return max(int(e.Count), 1)
}

// SubjectOf returns the object that an event is about.
func SubjectOf(e *corev1.Event) cluster.Key {
	about := e.InvolvedObject
	return cluster.Key{Kind: cluster.KindFor(about.APIVersion, about.Kind), Namespace: e.Namespace, Name: about.Name}
}
