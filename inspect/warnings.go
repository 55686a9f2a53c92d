package inspect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// schedulerReasons holds the reasons of the events that only repeat what
// [JobAnswer.Reported] has.
var schedulerReasons = []string{"Unschedulable", "FailedScheduling", "PodGroupPending"}

// maxMessage bounds a message quoted from the cluster.
const maxMessage = 400

// quote returns what an answer may repeat of an event's or a status's message.
func quote(message string) string { return text.Clip(cluster.TrimMessage(message), maxMessage) }

// quoteRefusal is [quote] for a policy's reason, which is in words of its own and
// is the whole answer. Whoever has read it from the cluster or a file sees it as
// it is. A scheduler, whose answers are stored, does not repeat it, nor does a trace,
// unless its reader has the cluster's events too, and so a context.
func (in *Inspector) quoteRefusal(message string) string {
	firstHand := in.isRerun() && in.session.ID == 0 || in.session.Origin.Context != ""
	if !firstHand || cluster.MentionsSettings(message) {
		return quote(message)
	}
	return text.Clip(message, maxMessage)
}

// messageOf returns an event's message without what controllers wrap it in.
func messageOf(e *corev1.Event) string {
	return strings.TrimPrefix(cluster.UnwrapStatus(e.Message), "(combined from similar events): ")
}

func podKeys(pods []*cluster.Pod) []cluster.Key {
	return lists.Map(pods, func(pod *cluster.Pod) cluster.Key { return cluster.KeyOf(pod) })
}

// warnings groups the warning events of the job's owners, PodGroup and pods.
func (d *diagnosis) warnings() []Warning {
	if d.in.cluster.Events().Len() == 0 {
		return nil
	}
	pods := d.w.Pods
	if d.only != nil {
		pods = d.asked()
	}
	keys := append(d.in.Owners(d.w), podKeys(pods)...)
	if d.w.Group != "" {
		keys = append(keys, cluster.KindPodGroup.Named(d.w.Group))
	}
	slices.SortFunc(keys, workload.CompareKeys)
	var warnings []Warning
	for _, event := range d.in.EventsAbout(slices.Compact(keys)...) {
		if slices.Contains(schedulerReasons, event.Reason) {
			continue
		}
		about := ObjectFor(workload.SubjectOf(event))
		at := slices.IndexFunc(warnings, func(w Warning) bool { return w.Reason == event.Reason && w.Object.Kind == about.Kind })
		if at < 0 {
			at = len(warnings)
			message := quote(event.Message)
			warnings = append(warnings, Warning{Object: about, Reason: event.Reason, Message: message, Last: workload.LastSeen(event)})
		}
		warnings[at].Count += workload.TimesSeen(event)
	}
	return warnings
}

// reported returns the cluster's scheduler's last complaint about the job.
func (d *diagnosis) reported() *Report {
	if d.w.PodGroup != nil && d.only == nil {
		for _, c := range d.w.PodGroup.Status.Conditions {
			if c.Type == vcscheduling.PodGroupUnschedulableType && c.Status == corev1.ConditionTrue && !d.hasPlacedPods() {
				return &Report{Reason: c.Reason, Message: quote(c.Message), Time: c.LastTransitionTime.Time}
			}
		}
	}
	for _, pod := range d.asked() {
		if c := podCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); c != nil {
			return &Report{Reason: c.Reason, Message: quote(c.Message), Time: c.LastTransitionTime.Time}
		}
	}
	// A job without pods gets no condition. Volcano gives the vote that refused it as a Normal event.
	latest := d.in.LastRefusal(cluster.KindPodGroup.Named(d.w.Group))
	if latest == nil || d.w.PodGroup == nil || d.w.Admitted() {
		return nil
	}
	return &Report{Reason: latest.Reason, Message: quote(latest.Message), Time: workload.LastSeen(latest)}
}

// podCondition returns one of the pod's conditions, if it has that status.
func podCondition(pod *cluster.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) *corev1.PodCondition {
	if c := cluster.PodCondition(&pod.Status, kind); c != nil && c.Status == status {
		return c
	}
	return nil
}

// asked returns the existing waiting pods that the question is about.
func (d *diagnosis) asked() []*cluster.Pod {
	if d.only != nil {
		return []*cluster.Pod{d.only}
	}
	return d.w.Waiting
}

// asksForeignPod reports whether the question is about one pod of another scheduler.
func (d *diagnosis) asksForeignPod() bool { return d.only != nil && d.in.isForeign(d.only) }

func (d *diagnosis) hasPlacedPods() bool { return slices.ContainsFunc(d.w.Pods, (*cluster.Pod).Placed) }
