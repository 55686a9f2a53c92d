package inspect

import (
	"cmp"
	"fmt"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// foremost returns the rules that an answer names.
func foremost(all []Spared) []Spared {
	return lists.Filter(lists.First(all, maxNames), func(s Spared) bool { return s.Rule != trace.CodeNotRunning || all[0].Rule == s.Rule })
}

// queueVetoes are the rules that spare a pod for its queue's sake, with their
// words for that queue.
var queueVetoes = map[trace.Code]string{
	trace.CodeOtherQueue:     "it is in queue %s, and preempt stays within a queue",
	trace.CodeNotReclaimable: "its queue, %s, has reclaimable: false",
	trace.CodeWithinShare:    "its queue, %s, is within its share",
	trace.CodeGuarantee:      "its queue, %s, would fall below its guarantee",
}

// sparedObjects returns the spared pods, and what each rule rests on.
func (d *diagnosis) sparedObjects(all []Spared) (objects []Object) {
	for _, spared := range foremost(all) {
		objects = append(objects, spared.Examples...)
		switch pod, group := d.in.firstSpared(spared); {
		case group == nil:
		case queueVetoes[spared.Rule] != "":
			objects = append(objects, queueRef(d.in.queueOf(group)))
		case spared.Rule == trace.CodeDisruptionBudget:
			objects = append(objects, lists.Map(d.in.opening().Budgets(pod), ObjectFor)...)
		}
	}
	return objects
}

func (in *Inspector) firstSpared(spared Spared) (*cluster.Pod, *vcscheduling.PodGroup) {
	pod := in.cluster.Pods().Named(spared.Examples[0].String())
	if pod == nil {
		return nil, nil
	}
	return pod, in.cluster.PodGroups().Get(pod.Namespace, pod.Group())
}

// saySpared says which rules protect the pods that might have been evicted.
func saySpared(d *diagnosis, c *Cause, w *wording) {
	for _, spared := range foremost(c.Spared) {
		w.sayNamed("%s spares %s%s%s", cmp.Or(spared.Plugin, c.Subject), someOf(lists.Map(spared.Examples, Object.String), spared.Pods),
			text.Agree(spared.Pods, ": ", "; as for the first, "), sparedBecause(d, spared))
	}
	if !slices.ContainsFunc(c.Spared, func(s Spared) bool { return s.Rule == trace.CodePriority }) {
		return
	}
	if class := d.waiting[0].Spec.PriorityClassName; class != "" && d.w.PodGroup.Spec.PriorityClassName == "" {
		w.say("its pods have the priority class %s, but a job's priority comes from its PodGroup, which has none", class)
	}
}

// sparedBecause words a rule for its first pod.
func sparedBecause(d *diagnosis, spared Spared) string {
	pod, group := d.in.firstSpared(spared)
	if group == nil {
		return narrate.Code(spared.Rule, "")
	}
	switch queue := d.in.queueOf(group); spared.Rule {
	case trace.CodeWithinShare:
		return fmt.Sprintf(queueVetoes[spared.Rule], queue) + d.holdingOf(queue)
	case trace.CodeOtherQueue, trace.CodeNotReclaimable, trace.CodeGuarantee:
		return fmt.Sprintf(queueVetoes[spared.Rule], queue)
	case trace.CodeSameQueue:
		return "it is in the same queue, and reclaim takes only from others"
	case trace.CodeGangMinimum:
		pods := countPods(d.in.WorkloadOf(pod))
		return fmt.Sprintf("its job runs %s and needs %d (minMember)", text.Count(pods.Running+pods.Starting, "pod"), pods.Minimum)
	case trace.CodePriority:
		priority := d.in.scheduler.JobPriority
		return fmt.Sprintf("its job's priority, %d, is not below this job's %d", priority(cluster.NameOf(group)), priority(d.w.Group))
	case trace.CodeNotPreemptable:
		return "it has volcano.sh/preemptable set to false"
	case trace.CodeDisruptionBudget:
		if budgets := lists.Map(d.in.opening().Budgets(pod), ObjectFor); len(budgets) > 0 {
			return "its PodDisruptionBudget (" + nameList(lists.Map(budgets, Object.String)) + ") allows no further disruption"
		}
	default:
	}
	return narrate.Code(spared.Rule, "")
}
