package inspect

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

func (d *diagnosis) note(format string, args ...any) {
	d.answer.Notes = append(d.answer.Notes, fmt.Sprintf(format, args...))
}

// noteScope says which queue, and which of the job's pods, the answer is not about.
func (d *diagnosis) noteScope() {
	if d.intended != "" {
		d.note("The job may be in the wrong queue: it asks for %q, and its PodGroup is in %q. "+
			"If an operator made it, check that its Volcano integration is on.", d.intended, d.answer.Queue)
	}
	foreign := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return pod.Placed() && d.in.isForeign(pod) })
	switch bound := len(d.outcome.Bound); {
	case d.w.Group != "" && len(foreign) > 0 && !d.waits():
		d.note("%s, not Volcano, placed %s, so no gang or queue rule applied.", schedulerOf(foreign[0]), podsPhrase(foreign))
	case bound == 0 || !d.triesPods() || d.has(WaitingForRelease):
	case d.synthesized:
		d.note("Once created, %d of its %d pods can be placed, which completes its gang; this is about the others.", bound, len(d.waiting))
	default:
		d.note("The session places %d of its %d waiting pods, which completes its gang; this is about the others.", bound, len(d.waiting))
	}
}

func (d *diagnosis) noteOtherGroups() {
	if len(d.w.OtherGroups) == 0 || d.only != nil {
		return
	}
	others := lists.Map(d.w.OtherGroups, func(group string) string { return cluster.KindPodGroup.Named(group).Name })
	d.note("This is about the PodGroup %s. %s also has %s; ask for podgroup/NAME to see %s.",
		d.answer.PodGroup, kindAndName(d.w.Owner), text.List(others, maxNames), text.Agree(len(others), "that", "one of those"))
}

// noteUncreated says what the session cannot show of pods that do not exist yet.
func (d *diagnosis) noteUncreated() {
	d.noteLaterOrdinals()
	if !d.synthesized {
		return
	}
	if pod, found := lists.Find(d.waiting, func(pod *cluster.Pod) bool { return pod.Node != "" }); found {
		// Such a pod counts as held, so its queue seems to refuse it.
		d.withdraw(fmt.Sprintf("its template sets nodeName to %s, so pod %s would bypass the scheduler", pod.Node, pod.Name),
			func(c Cause) bool { return c.Code == QueueOverused })
	}
	if at := slices.IndexFunc(d.waiting, d.lacksClass); at >= 0 && !d.has(AdmissionRefused) {
		d.note("The input has no PriorityClass %q. Unless the cluster has it, the API server will refuse the pods.",
			d.waiting[at].Spec.PriorityClassName)
	}
}

func (d *diagnosis) lacksClass(pod *cluster.Pod) bool {
	class := pod.Spec.PriorityClassName
	return class != "" && !strings.HasPrefix(class, "system-") && d.in.cluster.PriorityClasses().Get("", class) == nil &&
		!d.in.IsUnread(cluster.KindPriorityClass)
}

func (d *diagnosis) noteLaterOrdinals() {
	set, ok := d.in.cluster.Get(d.w.Owner).(*appsv1.StatefulSet)
	if !ok || d.only != nil || d.answer.State != Schedulable || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return
	}
	if judged, wanted := max(d.podsExisting(), len(d.waiting)), int(ptr.Deref(set.Spec.Replicas, 1)); judged < wanted {
		d.note(`The StatefulSet creates its pods one at a time, so this covers only %d of its %d; "simulate" tries the rest.`,
			judged, wanted)
	}
}
