package inspect

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// addSpared says which rules protect the pods that might have been evicted.
func (d *diagnosis) addSpared(c *Cause) {
	for i, spared := range lists.First(c.Spared, maxNames) {
		if i > 0 && spared.Rule == trace.CodeNotRunning {
			continue
		}
		why, parties := d.sparedBecause(spared)
		joint := ": "
		if spared.Pods > 1 {
			joint = "; as for the first, "
		}
		names := someOf(lists.Map(spared.Examples, Object.String), spared.Pods)
		c.Facts = append(c.Facts, fmt.Sprintf("%s spares %s%s%s", cmp.Or(spared.Plugin, c.Subject), names, joint, why))
		c.Objects = slices.Concat(c.Objects, spared.Examples, parties)
	}
	if slices.ContainsFunc(c.Spared, func(s Spared) bool { return s.Rule == trace.CodePriority }) {
		c.Facts = append(c.Facts, d.priorityFact())
	}
}

// sparedBecause words a rule for its first pod, and returns the objects that it rests on.
func (d *diagnosis) sparedBecause(spared Spared) (string, []Object) {
	generic := narrate.Code(spared.Rule, "")
	pod := d.in.cluster.Pods().Named(spared.Examples[0].String())
	if pod == nil || d.in.cluster.PodGroups().Get(pod.Namespace, pod.Group()) == nil {
		return generic, nil
	}
	victim := d.in.WorkloadOf(pod)
	queue := d.in.session.Input.Setup.QueueOr(victim.PodGroup.Spec.Queue)
	itsQueue := []Object{queueRef(queue)}
	switch spared.Rule {
	case trace.CodeOtherQueue:
		return fmt.Sprintf("it is in queue %s, and preempt stays within a queue", queue), itsQueue
	case trace.CodeSameQueue:
		return "it is in the same queue, and reclaim takes only from others", nil
	case trace.CodeNotReclaimable:
		return fmt.Sprintf("its queue, %s, has reclaimable: false", queue), itsQueue
	case trace.CodeWithinShare:
		return fmt.Sprintf("its queue, %s, is within its share%s", queue, d.holdingOf(queue)), itsQueue
	case trace.CodeGuarantee:
		return fmt.Sprintf("its queue, %s, would fall below its guarantee", queue), itsQueue
	case trace.CodeGangMinimum:
		pods := countPods(victim)
		return fmt.Sprintf("its job runs %s and needs %d (minMember)", text.Count(pods.Running+pods.Starting, "pod"), pods.Minimum), nil
	case trace.CodePriority:
		priority := d.in.scheduler.JobPriority
		return fmt.Sprintf("its job's priority, %d, is not below this job's %d", priority(victim.Group), priority(d.w.Group)), nil
	case trace.CodeNotPreemptable:
		return "it has volcano.sh/preemptable set to false", nil
	case trace.CodeDisruptionBudget:
		if budgets := d.in.budgetsOf(pod); len(budgets) > 0 {
			return "its PodDisruptionBudget (" + nameList(lists.Map(budgets, Object.String)) + ") allows no further disruption", budgets
		}
	default:
	}
	return generic, nil
}

func (in *Inspector) budgetsOf(pod *cluster.Pod) (budgets []Object) {
	for budget := range in.cluster.DisruptionBudgets().In(pod.Namespace).All() {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && !selector.Empty() && selector.Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, ObjectFor(cluster.KeyOf(budget)))
		}
	}
	return budgets
}

// priorityFact points out a priority that is on the pods, where it does not count.
func (d *diagnosis) priorityFact() string {
	class := d.waiting[0].Spec.PriorityClassName
	if class == "" || d.w.PodGroup.Spec.PriorityClassName != "" {
		return ""
	}
	return fmt.Sprintf("its pods have the priority class %s, but a job's priority comes from its PodGroup, which has none", class)
}
