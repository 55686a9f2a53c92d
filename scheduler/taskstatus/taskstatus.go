// Package taskstatus says where a pod stands with the scheduler.
package taskstatus

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Status is what Volcano calls a TaskStatus.
type Status uint8

// The statuses, in the order a pod goes through them. Allocated and Pipelined
// occur only within a session.
const (
	Unknown Status = iota
	Pending
	Allocated
	Pipelined
	Binding
	Bound
	Running
	Releasing
	Succeeded
	Failed
	// Count is the number of statuses.
	Count
)

// Of returns a pod's status before any session.
func Of(pod *cluster.Pod) Status {
	switch phase := pod.Status.Phase; {
	case phase == corev1.PodSucceeded:
		return Succeeded
	case phase == corev1.PodFailed:
		return Failed
	case phase != corev1.PodRunning && phase != corev1.PodPending:
		return Unknown
	case pod.DeletionTimestamp != nil:
		return Releasing
	case phase == corev1.PodRunning:
		return Running
	case pod.Node == "":
		return Pending
	case pod.Binding:
		return Binding
	}
	return Bound
}

// Holding reports whether a pod of this status counts against its job and queue.
func (s Status) Holding() bool { return s == Allocated || s == Binding || s == Bound || s == Running }

func (s Status) String() string {
	return [Count]string{"unknown", "pending", "allocated", "pipelined", "binding", "bound", "running", "releasing", "succeeded", "failed"}[s]
}
