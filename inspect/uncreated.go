package inspect

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// noteUncreated says what the session cannot show of pods that do not exist yet.
func (d *diagnosis) noteUncreated() {
	d.noteLaterOrdinals()
	if !d.synthesized {
		return
	}
	for _, pod := range lists.First(lists.Filter(d.waiting, func(pod *cluster.Pod) bool { return pod.Node != "" }), 1) {
		// Such a pod counts as held, so its queue seems to refuse it.
		d.withdraw(fmt.Sprintf("its template sets nodeName to %s, so pod %s would bypass the scheduler", pod.Node, pod.Name),
			func(c Cause) bool { return c.Code == QueueOverused })
	}
	if at := slices.IndexFunc(d.waiting, d.lacksClass); at >= 0 && !d.has(AdmissionRefused) {
		d.note(fmt.Sprintf("The input has no PriorityClass %q. Unless the cluster has it, the API server will refuse the pods.",
			d.waiting[at].Spec.PriorityClassName))
	}
}

func (d *diagnosis) lacksClass(pod *cluster.Pod) bool {
	class := pod.Spec.PriorityClassName
	return class != "" && !strings.HasPrefix(class, "system-") && d.in.cluster.PriorityClasses().Get("", class) == nil &&
		!d.in.isUnread(cluster.KindPriorityClass)
}

func (d *diagnosis) noteLaterOrdinals() {
	set, ok := d.in.cluster.Get(d.w.Owner).(*appsv1.StatefulSet)
	if !ok || d.only != nil || d.answer.State != Schedulable || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return
	}
	if judged, wanted := max(d.podsExisting(), len(d.waiting)), int(ptr.Deref(set.Spec.Replicas, 1)); judged < wanted {
		d.note(fmt.Sprintf(`The StatefulSet creates its pods one at a time, so this covers only %d of its %d; "simulate" tries the rest.`, judged, wanted))
	}
}
