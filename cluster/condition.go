package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodCondition returns the condition of one type, or nil.
func PodCondition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}

// HasPodCondition reports whether status shows the condition, times aside.
func HasPodCondition(status *corev1.PodStatus, condition corev1.PodCondition) bool {
	old := PodCondition(status, condition.Type)
	return old != nil && old.Status == condition.Status && old.Reason == condition.Reason && old.Message == condition.Message
}

// SetPodCondition puts in the condition and reports whether that changed anything. The
// transition time moves only with the condition's status.
func SetPodCondition(status *corev1.PodStatus, condition corev1.PodCondition) bool {
	if HasPodCondition(status, condition) {
		return false
	}
	condition.LastTransitionTime = metav1.Now()
	old := PodCondition(status, condition.Type)
	if old == nil {
		status.Conditions = append(status.Conditions, condition)
		return true
	}
	if old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	*old = condition
	return true
}
