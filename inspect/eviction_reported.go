package inspect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// evictedBecause comes before the action in the event that Volcano leaves on a
// victim. That on its PodGroup is the action alone (cache/cache.go, Evict).
const evictedBecause = "Pod is evicted, because of "

func evictionIn(event *corev1.Event) *Eviction {
	action, _, _ := strings.Cut(strings.TrimPrefix(messageOf(event), evictedBecause), ":")
	return &Eviction{Evidence: Reported, Moment: Moment{Time: workload.LastSeen(event), Event: NoEvent}, Happened: true, Action: quote(action)}
}

// lastEviction returns the latest Evict event about a name, or nil.
func (in *Inspector) lastEviction(key cluster.Key) *corev1.Event {
	events := in.Evictions(key)
	if len(events) == 0 {
		return nil
	}
	return slices.MaxFunc(events, func(a, b *corev1.Event) int { return workload.LastSeen(a).Compare(workload.LastSeen(b)) })
}

// reportedEviction returns what events say of the last eviction of a pod of this name.
func (in *Inspector) reportedEviction(pod cluster.Key) *Eviction {
	event := in.lastEviction(pod)
	if event == nil {
		return nil
	}
	e := evictionIn(event)
	e.Victims = []Victim{{Pod: ObjectFor(pod).String()}}
	return e
}

// reportedEvictionOf also reads the condition that an eviction leaves on a pod.
func (in *Inspector) reportedEvictionOf(pod *cluster.Pod) *Eviction {
	e := in.reportedEviction(cluster.KeyOf(pod))
	if e != nil {
		uid := in.lastEviction(cluster.KeyOf(pod)).InvolvedObject.UID
		e.Earlier = uid != "" && uid != pod.UID || pod.Node == ""
	}
	c := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue)
	if (e == nil || e.Earlier) && c != nil && c.Reason == corev1.PodReasonPreemptionByScheduler {
		e = &Eviction{Evidence: Reported, Moment: Moment{Time: c.LastTransitionTime.Time, Event: NoEvent}, Happened: true}
	}
	if e != nil && !e.Earlier {
		e.Node, e.Victims = pod.Node, []Victim{{Pod: cluster.NameOf(pod), Node: pod.Node}}
	}
	return e
}

// findReportedEviction returns what the cluster says of the job's last eviction.
// A pod that came back under another name leaves only its PodGroup's event.
func (d *diagnosis) findReportedEviction() *Eviction {
	reports := lists.Map(d.w.Pods, d.in.reportedEvictionOf)
	if event := d.in.lastEviction(cluster.KindPodGroup.Named(d.w.Group)); event != nil {
		reports = append(reports, evictionIn(event))
	}
	born := d.born()
	reports = lists.Filter(reports, func(e *Eviction) bool { return e != nil && !e.Time.Before(born) })
	if len(reports) == 0 {
		return nil
	}
	latest := slices.MaxFunc(reports, func(a, b *Eviction) int { return a.Time.Compare(b.Time) })
	e := &Eviction{Evidence: Reported, Moment: latest.Moment, Happened: true, Action: latest.Action, Queue: d.answer.Queue}
	for _, report := range reports {
		if latest.Time.Sub(report.Time) <= skew {
			e.Action, e.Victims = cmp.Or(e.Action, report.Action), append(e.Victims, report.Victims...)
		}
	}
	if len(e.Victims) > 0 {
		e.Node = e.Victims[0].Node
	}
	return e
}

// born returns when the job was submitted. What is older happened to a namesake.
// A restart makes its PodGroup anew, so that counts only if the owner was not read.
func (d *diagnosis) born() time.Time {
	if owner := d.in.cluster.Get(d.w.Owner); owner != nil {
		return owner.GetCreationTimestamp().Time
	}
	return d.w.Created()
}

// lastPlaced returns a time at which the gang is known to have had nodes, or zero.
// Volcano leaves the condition Scheduled true when a gang loses them.
func (d *diagnosis) lastPlaced() time.Time {
	if e := d.reportedEviction(); e != nil {
		return e.Time
	}
	if d.w.PodGroup != nil {
		for _, c := range d.w.PodGroup.Status.Conditions {
			if c.Type == vcscheduling.PodGroupScheduled && c.Status == corev1.ConditionTrue {
				return c.LastTransitionTime.Time
			}
		}
	}
	return time.Time{}
}

// waitingSince returns when the present wait began, or zero if that is not known.
func (d *diagnosis) waitingSince() time.Time {
	since := workload.Oldest(d.asked())
	switch placed := d.lastPlaced(); {
	case d.only != nil && !since.IsZero():
	case !since.IsZero() && d.hasPlacedPods():
	case !placed.IsZero():
		since = slices.MaxFunc([]time.Time{since, placed, d.w.Created()}, time.Time.Compare)
	case !slices.ContainsFunc(d.w.Pods, func(p *cluster.Pod) bool { return p.Node != "" }):
		since = cmp.Or(d.w.Created(), since)
	}
	return cmp.Or(since, d.born())
}
