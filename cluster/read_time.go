package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// timeless is the time of a cluster that mentions none.
var timeless = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// presentOf returns the time at which files are re-run. It depends on the files
// alone, so that an answer does not change from one day to the next.
//
// A dump was taken soon after the last thing it reports. Manifests report
// nothing; they are taken to have stood for a day, so that short waiting times
// and cool-downs have passed.
func presentOf(c *Cluster) time.Time {
	var reported latest
	for o := range c.All() {
		reported.seeReportsOf(o)
	}
	switch created := lastCreation(c); {
	case !reported.IsZero():
		reported.see(created)
		return reported.UTC()
	case !created.IsZero():
		return created.Add(24 * time.Hour).UTC()
	}
	return timeless
}

// lastCreation returns when the newest object was created, or zero if none says.
func lastCreation(c *Cluster) time.Time {
	var created latest
	for o := range c.All() {
		created.see(o.GetCreationTimestamp().Time)
	}
	return created.Time
}

type latest struct{ time.Time }

func (l *latest) see(t time.Time) {
	if t.After(l.Time) {
		l.Time = t
	}
}

func (l *latest) seeReportsOf(o Object) {
	switch o := o.(type) {
	case *Pod:
		for i := range o.Status.Conditions {
			l.see(o.Status.Conditions[i].LastTransitionTime.Time)
		}
	case *vcscheduling.PodGroup:
		for _, condition := range o.Status.Conditions {
			l.see(condition.LastTransitionTime.Time)
		}
	case *vcbatch.Job:
		l.see(o.Status.State.LastTransitionTime.Time)
	case *corev1.Event:
		l.see(o.LastTimestamp.Time)
		l.see(o.EventTime.Time)
		if o.Series != nil {
			l.see(o.Series.LastObservedTime.Time)
		}
	case *NodeMetrics:
		l.see(o.Timestamp.Time)
	case *Indicant:
		l.seeSamplesOf(o)
	}
}

func (l *latest) seeSamplesOf(indicant *Indicant) {
	for _, metric := range indicant.Status.Metrics {
		for _, series := range metric {
			for _, sample := range series.Records {
				if sample.Timestamp > 0 {
					l.see(time.UnixMilli(sample.Timestamp))
				}
			}
		}
	}
}
