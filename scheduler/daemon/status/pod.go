package status

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

// reasonSchedulable keeps the cluster autoscaler from adding a node for a pod
// that only waits for the rest of its gang.
const reasonSchedulable = "Schedulable"

func unscheduled(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: reason, Message: printable(message)}
}

// waitingCondition names no node for a pod that only waits for its gang: on a
// busy cluster that would be another one, and another write, in every session.
func waitingCondition(waiting scheduler.WaitingPod, cause string) corev1.PodCondition {
	possible := "Pod " + cluster.NameOf(waiting.Pod) + " can possibly be assigned to "
	switch {
	case waiting.Pipelined:
		return unscheduled(corev1.PodReasonUnschedulable, possible+waiting.Node+", once resource is released and minAvailable is satisfied")
	case waiting.Node != "" && cause != "":
		return unscheduled(reasonSchedulable, possible+"a node, once minAvailable is satisfied. Its gang waits: "+cause)
	case waiting.Node != "":
		return unscheduled(reasonSchedulable, possible+"a node, once minAvailable is satisfied")
	case cause == "":
		return unscheduled(corev1.PodReasonUnschedulable, "pod group is not ready")
	}
	return unscheduled(corev1.PodReasonUnschedulable, cause)
}

func (p *Publisher) reportPod(waiting scheduler.WaitingPod, cause string) {
	if len(waiting.Pod.Spec.SchedulingGates) > 0 {
		return
	}
	nominated := waiting.Pod.Status.NominatedNodeName
	if waiting.Nominate {
		nominated = waiting.Node
	}
	p.markPod(waiting.Pod, waitingCondition(waiting, cause), nominated)
}

// markPod gives a pod that has no node a PodScheduled condition and, if one is
// named, a nominated node.
func (p *Publisher) markPod(subject *cluster.Pod, condition corev1.PodCondition, nominated string) {
	key, uid := cluster.KeyOf(subject), subject.UID
	shown := func(status *corev1.PodStatus) bool {
		return cluster.HasPodCondition(status, condition) && (nominated == "" || status.NominatedNodeName == nominated)
	}
	if pod, _ := p.Cache.Get(key).(*cluster.Pod); pod == nil || pod.UID != uid || pod.Node != "" || shown(&pod.Status) {
		p.pods.cancel(key)
		return
	}
	p.pods.set(key, func(ctx context.Context) error {
		pods := p.Core.Pods(key.Namespace)
		pod, err := pods.Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil || pod.UID != uid || pod.Spec.NodeName != "" || shown(&pod.Status) {
			return err
		}
		cluster.SetPodCondition(&pod.Status, condition)
		if nominated != "" {
			pod.Status.NominatedNodeName = nominated
		}
		if _, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
			return err
		}
		p.event(podReference(pod), corev1.EventTypeWarning, "FailedScheduling", condition.Message)
		return nil
	})
}
