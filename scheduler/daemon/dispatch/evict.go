package dispatch

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// EvictionMessage begins as Volcano's does, and says whom the eviction serves.
func (o Outcome) EvictionMessage() string {
	return fmt.Sprintf("Pod is evicted, because of %s: its room goes to %s", o.Action, o.For)
}

func (d *Dispatcher) evictOrder(eviction scheduler.Eviction) *order {
	now := metav1.Now().Rfc3339Copy()
	assumed := live.Assume(d.Cache, eviction.Pod, func(pod *cluster.Pod) (*cluster.Pod, bool) {
		leaving := *pod
		leaving.DeletionTimestamp = &now
		return &leaving, pod.DeletionTimestamp == nil
	})
	outcome := Outcome{
		Result:  trace.Result{Kind: trace.KindEvict, Node: eviction.Pod.Node},
		Subject: eviction.Pod, Action: eviction.Action, For: cluster.NameOf(eviction.For),
	}
	if eviction.For.Namespace != eviction.Pod.Namespace {
		outcome.For = "a pod of another namespace"
	}
	return &order{
		outcome: outcome,
		try: func(ctx context.Context, _ bool) error {
			if err := d.evict(ctx, outcome); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		},
		assumptions: []*live.Assumption{assumed},
	}
}

// evict marks the pod, so that its controller can tell an eviction from a
// failure, and deletes it. Like Volcano, it does not use the Eviction API.
func (d *Dispatcher) evict(ctx context.Context, eviction Outcome) error {
	pods := d.Client.Pods(eviction.Subject.Namespace)
	pod, err := pods.Get(ctx, eviction.Subject.Name, metav1.GetOptions{})
	if err != nil || pod.UID != eviction.Subject.UID || pod.DeletionTimestamp != nil {
		return err
	}
	unready := cluster.SetPodCondition(&pod.Status, corev1.PodCondition{
		Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "Evict",
		Message: eviction.EvictionMessage(),
	})
	targeted := cluster.SetPodCondition(&pod.Status, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler,
		Message: fmt.Sprintf("%s: %s for %s", pod.Spec.SchedulerName, eviction.Action, eviction.For),
	})
	if unready || targeted {
		if _, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
}
